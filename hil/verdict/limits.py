"""The `[criteria]` table. It is apart from the judging so that the loop need not load numpy."""

from collections.abc import Iterator

from hil.base.bridge import MODES, ModeName, is_state
from hil.base.settings import NotNegative, Positive, Settings
from hil.base.state import TARGETS

MARGIN_MEASURES = {
    "phase_margin_deg": "Further lag at the crossover that would make the loop unstable",
    "gain_margin_db": "Rise in gain that would make the loop unstable",
    "downward_gain_margin_db": "Fall in gain that would make the loop unstable",
    "crossover_rad_s": "Frequency at which the loop's gain is 1",
    "delay_margin_s": "Further delay that would make the loop unstable",
    "peak_sensitivity": "Most that the loop amplifies a disturbance",
}
"""Those that only a trial with a probe has, with their descriptions."""
MARGINS = tuple(MARGIN_MEASURES)

RECOVERY_MEASURES = {"recovery_s": "Until the heading is back on course, and stays there"}
ALARM_MEASURES = {
    "reaction_s": "Until the autopilot reacts",
    "clear_s": "Until what the autopilot reported has ended",
    "alarm_count": "Alarms from the autopilot",
}

TWIN_MEASURES = ("twin_difference_deg", "twin_order_difference_deg")

FINAL_MEASURES = {kind.measure: target for target, kind in TARGETS.items()}


class Limit(Settings, kw_only=True, omit_defaults=True):
    """A criterion, under the name of a measure or of a signal. A list gives several windows, and
    `false` removes one that an earlier layer set."""

    max: float | None = None
    """The largest value that passes."""
    min: float | None = None
    """The smallest value that passes."""
    from_s: NotNegative | None = None
    """Start of the window that is judged."""
    to_s: Positive | None = None
    """End of that window."""
    settled: bool | None = None
    """For a final error of the whole trial: the vessel must also have settled within `max`, and
    not just be swinging through. True if not given."""
    while_steering: bool = False
    """For a largest value: leave out the time in which the autopilot has an alarm or reports
    standby, and the whole window if its order rests at midships."""
    band_deg: Positive | None = None
    """For `recovery_s`: the heading error that counts as back on course; 2 if not given."""
    sentence: str | None = None
    """For `reaction_s` and `alarm_count`: text to find in a line from the autopilot.
    `*` stands for anything."""
    signal: str | None = None
    """For those and `clear_s`: a state or a named signal from the autopilot."""
    value: float | bool | ModeName | None = None
    """The value that the signal must take, or the name of a mode; 1 if not given."""
    when: str | None = None
    """Start the window when this passes `above` or `below`: a column of the log, or a measure of
    a largest value such as `heading_max_deg`."""
    above: float | None = None
    """For `when`."""
    below: float | None = None
    """For `when`."""

    def __post_init__(self) -> None:
        self.signal = self.signal and self.signal.lower()
        self.when = self.when and self.when.lower()

    @property
    def awaited_value(self) -> float:
        if isinstance(self.value, str):
            return MODES.index(self.value)
        return 1 if self.value is None else self.value

    @property
    def condition(self) -> str:
        side, level = ("above", self.above) if self.below is None else ("below", self.below)
        return f"{self.when} {side} {level:g}" if self.when else ""

    @property
    def subject(self) -> str:
        """What tells it from other limits on the same measure and window."""
        value = "" if self.awaited_value == 1 else f" = {self.awaited_value:g}"
        value = f" = {self.value}" if isinstance(self.value, str) else value
        awaited = self.sentence or (self.signal or "") + value
        return f"{awaited or 'the time'} after {self.condition}" if self.when else awaited

    @property
    def has_window(self) -> bool:
        return (self.from_s, self.to_s, self.when) != (None, None, None)


Criteria = dict[str, Limit | list[Limit] | bool]


def each_limit(criteria: Criteria) -> Iterator[tuple[str, str, Limit]]:
    """Each one's measure, its key in the config, and the limit."""
    for name, given in criteria.items():
        if isinstance(given, Limit):
            yield name, f"criteria.{name}", given
        elif isinstance(given, list):
            yield from ((name, f"criteria.{name}[{i}]", limit) for i, limit in enumerate(given))


def judged_states(criteria: Criteria) -> set[str]:
    named = (n for name, _, one in each_limit(criteria) for n in (name, one.signal, one.when))
    return {name for name in named if name and is_state(name)}


def awaited_sentences(criteria: Criteria) -> tuple[str, ...]:
    """In the order of their `heard_` columns."""
    return tuple(dict.fromkeys(one.sentence for _, _, one in each_limit(criteria) if one.sentence))
