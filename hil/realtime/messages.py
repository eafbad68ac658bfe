"""What the loop's process and its parent tell each other."""

from typing import Literal

from msgspec import Struct

from hil.link.tap import Entry
from hil.record.summary import Ending, LinkFigures, Timing
from hil.sim.events import Event

ClockFinding = Literal["ship", "own", "vouched", "no answer", "no response", "too slow", "erratic"]
"""Whose time the autopilot keeps, or why that could not be told."""

# From the loop. It also sends back, as an `Event`, each one that it added while it ran.


class Status(Struct):
    """What the loop is waiting for, before tick 0."""

    text: str


class RowBatch(Struct):
    rows: bytes  # float64, row after row
    wire: list[Entry]
    link: LinkFigures


class MayEnd(Struct):
    """The rows so far reach a possible end. The parent answers with `RunOn` or `Stop`."""


class MayCheckClock(Struct):
    """The rows are complete. The parent answers with `CheckClock`."""


class ClockChecked(Struct):
    finding: ClockFinding


class Ended(Struct):
    ending: Ending
    timing: Timing  # without what the rows tell


# To the loop. An `Event` takes effect at the next tick, whatever its `at_s`.


class Go(Struct):
    """A person pressed Enter."""


class RunOn(Struct):
    """The vessel is still closing on its target."""


class CheckClock(Struct):
    wanted: bool


class Stop(Struct):
    ending: Ending


Command = Go | RunOn | CheckClock | Stop | Event
