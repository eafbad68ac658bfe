"""The faults in force, and what each part of the simulation makes of them."""

from collections.abc import Iterable

from hil.base.state import SENSORS, Sensor
from hil.sim.events import Event, Part

STALE_S = 0.5  # an autopilot may well refuse to steer by data this old


def _column(event: Event) -> str:
    return f"fault_{event.subject}_{event.fault}".replace("-", "_")


class Faults:
    def __init__(self, planned: Iterable[Event]) -> None:
        self.in_force: list[Event] = []
        self._planned = tuple(dict.fromkeys(_column(event) for event in planned if event.fault))
        self.columns = ("faults", *self._planned)
        self._row: tuple[float, ...] = (0.0,) * len(self.columns)
        self._row_is_for: list[Event] = []

    def on(self, part: Part, *subjects: str) -> dict[str, float]:
        """The size of each."""
        found = (e for e in self.in_force if e.part == part and e.subject in subjects)
        return {str(event.fault): event.size for event in found}

    def sensors_with(self, fault: str) -> frozenset[Sensor]:
        return frozenset(sensor for sensor in SENSORS if fault in self.on("sensor", sensor))

    def on_link(self, direction: str) -> dict[str, float]:
        return self.on("link", "link", direction)

    def silence_weight(self, timeout_s: float) -> float:
        """How much a tick with no order counts against the autopilot: 0 if it may rightly stop."""
        weight = 1.0
        for event in self.in_force:
            if event.part == "sensor" and not SENSORS[event.subject].optional:
                return 0.0
            if event.fault == "delay" and event.size >= min(STALE_S, timeout_s / 4):
                return 0.0
            if event.fault in ("drop", "corrupt"):
                # An order must get through both ways, and losses come in runs.
                weight *= (1 - event.size) ** (4 if event.subject == "link" else 2)
        return weight

    def row(self) -> tuple[float, ...]:
        if self.in_force != self._row_is_for:
            active, self._row_is_for = set(map(_column, self.in_force)), list(self.in_force)
            self._row = len(self.in_force), *(column in active for column in self._planned)
        return self._row
