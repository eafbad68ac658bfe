"""One drawn scenario, what is in it, and the ways to make it simpler."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from hil.sim.events import LINE_FAULTS

FIRST_TURN_S = 10.0
PLAIN_TURN_DEG = 20
LATE_S = 300.0
ENGAGING, OWN_HEADING = "engaging after steering by hand", "engaging with no set-point"
OVERRIDE, LIMITS = "the release of an override", "limits that the operator has set"
BY_HAND_DEG = 40
BY_HAND = {
    ENGAGING: ("standby", "engage"),
    OWN_HEADING: ("standby", "engage"),
    OVERRIDE: ("override", "release"),
}
"""What the operator does before and after a person brings the ship to its heading."""

CLOCK_WRAPS: dict[str, Callable[[float], float]] = {
    "2¹⁵ ms": lambda rate_hz: 2**15 / 1e3,
    "2¹⁶ ms": lambda rate_hz: 2**16 / 1e3,
    "2¹⁵ ticks": lambda rate_hz: 2**15 / rate_hz,
    "2³¹ µs": lambda rate_hz: 2**31 / 1e6,
    "2¹⁶ ticks": lambda rate_hz: 2**16 / rate_hz,
    "2³² µs": lambda rate_hz: 2**32 / 1e6,
    "2¹⁵ s": lambda rate_hz: 2**15,
    "2¹⁶ s": lambda rate_hz: 2**16,
    "24 h": lambda rate_hz: 24 * 3600,
    "2³¹ ms": lambda rate_hz: 2**31 / 1e3,
    "2³² ms": lambda rate_hz: 2**32 / 1e3,
}
"""The ship time at which each count wraps. 2¹⁶ s is also a multiple of 2¹⁶ tenths or hundredths."""


class Fault(Struct, frozen=True):
    kind: str
    target: str
    after_s: float  # from the first turn
    for_s: float
    times: int = 1
    is_over_first: bool = False  # it comes on a steady course, and the turn waits for its end
    also: str = ""  # a second sensor that has the same fault


class Case(Struct, frozen=True, kw_only=True):
    """Times are those of the default ship, and stretch with the ship that is hunted on."""

    turns: tuple[tuple[float, int], ...] = ((FIRST_TURN_S, PLAIN_TURN_DEG),)  # time and size
    edge_deg: int | None = None  # a heading that the first turn meets
    edge_share: float = 0.5  # how far through that turn
    fraction_deg: float = 0.0  # is added to every heading, which is otherwise a whole number
    mirrored: bool = False  # its twin is
    speed_share: float = 1.0
    helm_deg: float = 0.0
    helm_ends: bool = False
    weather: str = ""  # "waves" or "wind"
    weather_from_deg: int = 0  # off the first heading
    sensor_error: str = ""
    true_sensors: bool = False  # the errors that the user gave the sensors are taken away
    operator: str = ""  # what a person does before the turn
    fault: Fault | None = None
    wrong_value: bool = False  # an invalid reading is not 0
    line: tuple[str, ...] = ()  # faults of the link, throughout
    clock_wrap: str = ""
    seed: int = 0

    @property
    def heading_deg(self) -> int:
        """With no edge, the turns keep as far from the cardinal points as they can."""
        if self.edge_deg is not None:
            return round(self.edge_deg - self.edge_share * self.turns[0][1]) % 360
        middle = 45 if self.span_deg <= 60 else 90
        return round(middle - min(self._offsets_deg) - self.span_deg / 2) % 360

    @property
    def span_deg(self) -> int:
        """Between the set-points that are farthest apart."""
        return max(self._offsets_deg) - min(self._offsets_deg)

    @property
    def _offsets_deg(self) -> list[int]:
        return [0, *accumulate(size for _, size in self.turns)]

    @property
    def features(self) -> frozenset[str]:
        """What sets it apart from a plain turn."""
        return frozenset(name for name, remove in self._removals() if remove(self) != self)

    @property
    def choices(self) -> dict[str, str]:
        """For each feature that comes in several kinds, which kind."""
        speed = f"{100 * self.speed_share:.0f} % of the speed" * (self.speed_share != 1)
        kinds = {"clock": self.clock_wrap, "weather": self.weather, "speed": speed}
        kinds |= {"sensor error": self.sensor_error, "operator": self.operator}
        return {name: kind for name, kind in kinds.items() if kind}

    def without(self, *features: str) -> "Case":
        case = self
        for name, remove in self._removals():
            case = remove(case) if name in features else case
        return case

    @property
    def is_long(self) -> bool:
        return self.turns[-1][0] > LATE_S

    @property
    def is_by_hand(self) -> bool:
        return self.operator in BY_HAND

    @property
    def has_twin(self) -> bool:
        """Either way round half a circle is right."""
        return not self.is_long and abs(self.turns[0][1]) < 180

    def until(self, time_s: float) -> "Case":
        turns = tuple(turn for turn in self.turns if turn[0] < time_s)
        return replace(self, turns=turns or self.turns[:1])

    def flipped(self) -> "Case":
        return replace(
            self,
            turns=tuple((at_s, -size) for at_s, size in self.turns),
            helm_deg=-self.helm_deg + 0.0,
            weather_from_deg=-self.weather_from_deg,
        )

    def twin(self) -> "Case":
        """Its twin run, as a case of its own."""
        plain = self.without("heading", "clock", "wrong value", "mirror", *LINE_FAULTS)
        if self.fault and self.fault.is_over_first:
            plain = replace(plain, fault=None)
        return plain.flipped() if self.mirrored else plain

    def simpler(self, rate_hz: float) -> Iterator["Case"]:
        """The largest steps come first."""
        if self.is_long:  # each try is slow
            yield self.without(*self.line)
        yield from (self.without(name) for name, _ in self._removals())
        if self.is_by_hand:
            yield self._as_steered_by_hand()
        wraps = sorted(CLOCK_WRAPS, key=lambda name: CLOCK_WRAPS[name](rate_hz))
        for wrap in wraps[: wraps.index(self.clock_wrap) if self.clock_wrap else 0]:
            yield replace(self, clock_wrap=wrap)
        (first_s, first), *later = self.turns
        if later:
            if self.is_long:
                yield replace(self, turns=in_quick_succession(size for _, size in self.turns))
            half = len(self.turns) // 2
            parts = self.turns[:half], self.turns[-1:], self.turns[half:], self.turns[:-1]
            yield from (replace(self, turns=part) for part in parts)
        if first_s > LATE_S:
            yield _starting_at(self, round(first_s / 2))
        for size in (size for size in (PLAIN_TURN_DEG, 40, 90, 140) if size < abs(first)):
            yield replace(self, turns=((first_s, size if first > 0 else -size), *later))
        if self.edge_deg is not None:
            yield from (replace(self, edge_share=0.5) for _ in range(self.edge_share != 0.5))
        for for_s in (s for s in (5, 20, 60) if self.fault and s < self.fault.for_s):
            yield _with_fault(self, for_s=for_s)

    def _as_steered_by_hand(self) -> "Case":
        """The autopilot makes the turn that the person made, which may be what shows the bug."""
        edge_deg = None if self.edge_deg is None else (self.heading_deg + BY_HAND_DEG) % 360
        turns = ((FIRST_TURN_S, -BY_HAND_DEG),)
        return replace(self, operator="", turns=turns, edge_deg=edge_deg, edge_share=0)

    def _removals(self) -> Iterator[tuple[str, Callable[["Case"], "Case"]]]:
        for kind in self.line:
            yield kind, lambda c, k=kind: replace(c, line=tuple(x for x in c.line if x != k))  # type: ignore[misc]
        if self.fault:
            name = f"{self.fault.target} {self.fault.kind}"
            yield name, lambda c: replace(c, fault=None, wrong_value=False)
        yield from _REMOVALS.items()


def in_quick_succession(sizes: Iterable[int], gap_s: float = 8) -> tuple[tuple[float, int], ...]:
    """Each new set-point comes while the ship is still turning."""
    return tuple((FIRST_TURN_S + gap_s * n, size) for n, size in enumerate(sizes))


def _with_fault(case: Case, **changes: float | str) -> Case:
    return replace(case, fault=replace(case.fault, **changes)) if case.fault else case


def _starting_at(case: Case, first_s: float) -> Case:
    shift_s = case.turns[0][0] - first_s
    return replace(case, turns=tuple((at_s - shift_s, size) for at_s, size in case.turns))


def _with_plain_turn(case: Case) -> Case:
    (at_s, size), *later = case.turns
    return replace(case, turns=((at_s, PLAIN_TURN_DEG * (1 if size > 0 else -1)), *later))


_REMOVALS: dict[str, Callable[[Case], Case]] = {
    "more turns": lambda c: replace(c, turns=c.turns[:1]),
    "late": lambda c: _starting_at(c, FIRST_TURN_S),
    "weather": lambda c: replace(c, weather="", weather_from_deg=0),
    "helm": lambda c: replace(c, helm_deg=0.0, helm_ends=False),
    "helm that ends": lambda c: replace(c, helm_ends=False),
    "sensor error": lambda c: replace(c, sensor_error=""),
    "operator": lambda c: replace(c, operator=""),
    "second fault": lambda c: _with_fault(c, also=""),
    "speed": lambda c: replace(c, speed_share=1.0),
    "repeated fault": lambda c: _with_fault(c, times=1),
    "wrong value": lambda c: replace(c, wrong_value=False),
    "clock": lambda c: replace(c, clock_wrap=""),
    "heading": lambda c: replace(c, edge_deg=None) if c.edge_deg is not None else c,
    "fraction": lambda c: replace(c, fraction_deg=0.0),
    "mirror": lambda c: replace(c, mirrored=False),
    "turn size": _with_plain_turn,
    "port": lambda c: c.flipped() if c.turns[0][1] < 0 else c,
}
