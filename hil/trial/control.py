"""How the outside follows a running trial, and acts on it."""

import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hil.base.bridge import StateChange
from hil.base.system import STOP_SIGNALS
from hil.config.model import Config
from hil.realtime.parent import Go
from hil.record.samples import Array
from hil.record.summary import Ending, LinkFigures
from hil.sim.events import Event


class Watcher:
    """Is told what happens, on the thread that runs the trial. Each call must return quickly."""

    def begin(self, config: Config, folder: Path, columns: Sequence[str]) -> None:
        pass

    def status(self, text: str) -> None:
        """What the bench is waiting for, before tick 0. A live trial also says when it ends."""

    def prompt(self, text: str) -> None:
        """Something that the person at the bench must know now."""

    def rows(self, rows: Array, wire: Sequence[str], link: LinkFigures) -> None:
        """New rows as they are stored (maybe none), new lines of the wire log, and the totals."""

    def states(self, changes: Sequence[StateChange]) -> None:
        """What the autopilot has newly said of itself."""

    def event(self, event: Event) -> None:
        """An event that was added while the trial ran, with the time of its tick."""


class Control:
    """Any thread may call it. Trials that run side by side may share one, to stop together."""

    def __init__(self) -> None:
        self.commands: deque[Go | Event] = deque()
        self.ended = False
        self.ending: Ending | None = None  # set by a study that has seen enough
        self.signal: int | None = None

    def add(self, event: Event) -> None:
        """It takes effect at the next tick, and is stored with that time. Needs `live`."""
        self.commands.append(event)

    def go(self) -> None:
        """For `link.start = "enter"`."""
        self.commands.append(Go())

    def end(self) -> None:
        """A trial with no duration is judged on what it ran; any other is INVALID."""
        self.ended = True

    @contextmanager
    def taking_signals(self) -> Iterator[None]:
        """Within this, Ctrl-C and SIGTERM end the trial in good order. Only the main thread can."""

        def note(number: int, _: object) -> None:
            self.signal = number

        main = threading.current_thread() is threading.main_thread()
        wanted = [n for n in STOP_SIGNALS if n == signal.SIGINT or not _ignored(n)] if main else []
        previous = {number: signal.signal(number, note) for number in wanted}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)


def _ignored(number: int) -> bool:
    return signal.getsignal(number) == signal.SIG_IGN  # as under nohup
