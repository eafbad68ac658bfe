"""What device sides share when the state comes as separate messages, each at its own rate."""

import math
from abc import abstractmethod
from collections.abc import Mapping

from hil.base.state import SENSORS, Order, Sensor, State
from hil.link.protocols.interface import Autopilot, DeviceSide
from hil.link.protocols.quantities import leg_of

MIN_TIMEOUT_S = 1.0
MISSED_MESSAGES = 3


class SteeringDevice(DeviceSide):
    """Fills a state with what is heard, and steers once for each heading.

    If the bench's tick (its sequence and ship time) comes as often as the heading, it waits for
    that. Otherwise it steers at once, with no ship time.
    """

    def __init__(
        self, autopilot: Autopilot, rates_hz: Mapping[Sensor, float], tick_hz: float
    ) -> None:
        self.state = State(time=math.nan, setpoint=math.nan, off=frozenset(SENSORS))
        self.fresh: set[Sensor] = set()
        self.clock = 0.0
        self._timeout_s = {
            sensor: max(MISSED_MESSAGES / (rates_hz.get(sensor) or math.inf), MIN_TIMEOUT_S)
            for sensor in SENSORS
        }
        self._heard_at = dict.fromkeys(SENSORS, -math.inf)
        self._steady: set[Sensor] | None = None
        self._autopilot = autopilot
        self._expects_ticks = tick_hz > 0 and tick_hz >= rates_hz.get("heading", 0)
        self._waits_for_tick = self._expects_ticks
        self._ticked = False

    @abstractmethod
    def answer(self, order: Order | None, echo: bool) -> bytes:
        """The order, if there is one, and then the echo of `state.sequence` if that is due."""

    @property
    def heading_lost(self) -> bool:
        return "heading" in self.state.off or "heading" in self.state.invalid

    def heading_came(self, now: float) -> bytes:
        if not self._waits_for_tick:
            return self.wake(now)
        self._waits_for_tick = self._ticked  # a bench with other settings may send no ticks
        return b""

    def tick_came(self, sequence: int, time: float, now: float) -> bytes:
        state, order = self.state, None
        state.sequence = sequence
        if self._expects_ticks:
            self._ticked = self._waits_for_tick = True
            self.wake_at, state.time = math.inf, time
            new_heading = "heading" in self.fresh
            self._note_silences(now if math.isnan(time) else time)
            if new_heading or "heading" in state.off:
                order = self._steer()
        return self.answer(order, True)

    def wake(self, now: float) -> bytes:
        """Steer on wall time. If the compass falls silent, this tells the autopilot so."""
        self._note_silences(now)
        self.wake_at = now + self._timeout_s["heading"] + 1e-3
        return self.answer(self._steer(), False)

    def _heard(self, sensor: Sensor, valid: bool) -> None:
        self.fresh.add(sensor)
        if valid == (sensor in self.state.invalid):
            self.state.invalid ^= {sensor}

    def take(self, name: str, value: float) -> bool:
        """Set a field of the state, unless the value is no number."""
        if finite := math.isfinite(value):
            setattr(self.state, name, value)
        return finite

    def sense(self, sensor: Sensor, value: float, valid: bool = True) -> None:
        """A reading for the field of the sensor's name."""
        if finite := math.isfinite(value):
            setattr(self.state, sensor, value)
        self._heard(sensor, finite and valid)

    def fix(
        self, north: float, east: float, valid: bool = True, sensor: Sensor = "position"
    ) -> None:
        to_north, to_east = SENSORS[sensor].readings
        self._heard(sensor, self.take(to_north.name, north) & self.take(to_east.name, east) & valid)

    def cross_track(self, metres: float, valid: bool = True) -> bool:
        self._heard("position", valid := valid and math.isfinite(metres))
        if valid:
            leg_of(self.state).cross_track = metres
        return valid

    def _note_silences(self, clock: float) -> None:
        """Stamp the fresh sensors with this time, and put those long silent in `State.off`."""
        fresh, self.fresh = self.fresh, set()
        if fresh != self._steady:  # otherwise nothing changes, which is the usual case
            self._heard_at.update(dict.fromkeys(self._steady or (), self.clock))
            self._heard_at.update(dict.fromkeys(fresh, clock))
            live = {s for s, at in self._heard_at.items() if abs(clock - at) < self._timeout_s[s]}
            self.state.off = frozenset(SENSORS) - live
            self._steady = fresh if fresh == live else None
        self.clock = clock

    def _steer(self) -> Order | None:
        if math.isnan(self.state.setpoint):
            if self.heading_lost:
                return None
            self.state.setpoint = self.state.heading  # as an autopilot does when it is engaged
        return self._autopilot(self.state)
