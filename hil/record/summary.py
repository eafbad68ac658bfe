"""The contents of `trial.json`."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct, field

FORMAT = 1
TIME_COLUMNS = ("late_us", "reply_us")
FRAME_COLUMNS = ("frame_late_us", "write_us", "lead_us")  # only in real time, and from 0.3.0

Verdict = Literal["PASS", "FAIL", "INVALID"]
EXIT_CODES: dict[Verdict, int] = {"PASS": 0, "FAIL": 1, "INVALID": 3}
EXIT_INTERRUPTED = 130


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """INVALID outranks FAIL, and FAIL outranks PASS. No verdicts at all say nothing."""
    return max(verdicts, key=EXIT_CODES.__getitem__, default="INVALID")


class Cause(Struct, frozen=True, omit_defaults=True):
    """One reason for a verdict, or one note on it."""

    code: str
    figures: dict[str, Any] = {}
    text: str = ""  # from a port, a protocol or a study, which words its own causes


class Ending(Struct, frozen=True):
    """How the loop ended, before any criterion or timing is judged."""

    kind: Literal["unfinished", "completed", "failed", "invalid", "interrupted"]
    reasons: tuple[str, ...] = ()
    final: bool = False  # INVALID, but by the autopilot's own doing: another try could only hide it
    code: str = ""
    figures: dict[str, float] = {}

    def causes(self) -> list[Cause]:
        """What follows the first reason is advice."""
        first, *advice = self.reasons or ("",)
        cause = Cause(self.code or self.kind, self.figures, first or f"The trial was {self.kind}.")
        return [cause, *(Cause("advice", text=text) for text in advice)]


COMPLETED = Ending("completed")


class Percentiles(Struct):
    p50: float | None = None
    p99: float | None = None
    p999: float | None = None
    max: float | None = None


class Grant(Struct):
    """A request to the scheduler, and its outcome."""

    asked: int | None = None
    granted: bool = False
    refusal: str = ""


class Timing(Struct, kw_only=True):
    overruns: int = 0
    frame_late_us: Percentiles = field(default_factory=Percentiles)
    write_us: Percentiles = field(default_factory=Percentiles)
    lead_us: Percentiles = field(default_factory=Percentiles)
    late_us: Percentiles = field(default_factory=Percentiles)
    reply_us: Percentiles = field(default_factory=Percentiles)
    wall_s: float = 0.0
    cpu_pct: float = 0.0  # of one core, by the loop's process
    priority: Grant = field(default_factory=Grant)
    cpu: Grant = field(default_factory=Grant)


class LinkFigures(Struct, kw_only=True):
    orders: int = 0
    fresh_ticks: int = 0  # ticks that had a new order
    longest_gap_s: float = 0.0  # of ship time with no new order
    silent_at_end_s: float = 0.0
    clipped: int = 0
    lost_frames: int = 0
    rejected: dict[str, int] = {}
    advice: dict[str, str] = {}  # by cause of rejection
    hints: list[str] = []  # what might explain a FAIL
    notes: list[Cause] = []  # what a reader must know, whatever the verdict
    injected: dict[str, int] = {}
    device: dict[str, str] = {}  # what identifies it: usb_id, usb_serial_number, version
    restarts_s: list[float] = []  # the ship times at which restarts showed
    bytes_sent: int = 0
    bytes_received: int = 0
    bench_fault: str = ""  # why the bench cannot judge the autopilot
    bench_fault_code: str = "misinformed"
    state_changes: int | None = None  # rows in states.csv; None before 0.3.0, and after a kill
    closed_in_order: bool = True  # false if `link.at_end` may not have reached the autopilot


class Check(Struct, kw_only=True):
    """One limit of one criterion."""

    measure: str
    bound: Literal["max", "min"]
    limit: float
    value: float | None
    met: bool
    from_s: float | None = None
    to_s: float | None = None
    subject: str = ""  # the signal or sentence that a reaction is timed on
    known_to_be: str = ""  # of a margin that has only bounds and no value: "at least 19.4"

    @property
    def margin(self) -> float | None:
        """How far inside the limit the value is; negative when it is missed."""
        if self.value is None:
            return None
        return self.limit - self.value if self.bound == "max" else self.value - self.limit

    def allows(self, value: float) -> bool:
        return value <= self.limit if self.bound == "max" else value >= self.limit

    @property
    def name(self) -> str:
        """The measure, with its subject and window."""
        name = f"{self.measure} of {self.subject}" if self.subject else self.measure
        if self.from_s is not None:
            name += f" from {self.from_s:g} s"
        return name if self.to_s is None else f"{name} to {self.to_s:g} s"


class TwinRun(Struct):
    """How the second run of a trial with a `[twin]` came out. Its folder has the rest."""

    verdict: Verdict
    cause: Cause
    reason: str


class Summary(Struct, kw_only=True):
    format: int = FORMAT
    verdict: Verdict
    reasons: list[str]
    causes: list[Cause] = []  # a code for each reason; a trial from 0.1.0 has none
    ending: Ending
    started: str  # ISO 8601, with the offset from UTC
    ticks: int = 0  # rows in samples.csv
    measures: dict[str, float | None] = {}
    criteria: list[Check] = []
    timing: Timing = field(default_factory=Timing)
    link: LinkFigures = field(default_factory=LinkFigures)
    twin: TwinRun | None = None
    setup: dict[str, str] = {}  # ship, gear, link and clock, each in a few words
    labels: dict[str, str] = {}
    versions: dict[str, str] = {}
    programs: dict[str, str] = {}  # each file that `link.command` names → its SHA-256
    host: dict[str, str] = {}
    config: dict[str, Any]

    def __post_init__(self) -> None:
        for check in self.criteria:  # earlier releases stored a margin's bound as its value
            whole = check.name == check.measure
            if whole and check.value is not None and self.measures.get(check.measure, 0) is None:
                side = "least" if check.bound == "min" else "most"
                check.known_to_be, check.value = f"at {side} {check.value:.3g}", None

    @property
    def passed(self) -> bool:
        return self.verdict == "PASS"

    @property
    def codes(self) -> list[str]:
        return [cause.code for cause in self.causes]

    @property
    def exit_code(self) -> int:
        return EXIT_INTERRUPTED if self.ending.kind == "interrupted" else EXIT_CODES[self.verdict]
