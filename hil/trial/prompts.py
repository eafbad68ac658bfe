"""The person at the bench: prompts for set-points and keys, and Enter to start."""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from hil.config.model import Config
from hil.record.samples import Array
from hil.record.summary import LinkFigures
from hil.trial.build import link_context
from hil.trial.control import Control, Watcher
from hil.trial.goals import setpoints
from hil.trial.operator import for_a_person


def _to_stderr(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Prompter(Watcher):
    """It says nothing in a trial that needs no person. With `has_page`, Start does as Enter."""

    def __init__(
        self, control: Control, say: Callable[[str], None] = _to_stderr, has_page: bool = False
    ) -> None:
        self._control, self._say, self._has_page = control, say, has_page
        self._actions: list[tuple[float, str]] = []
        self._setpoints: list[tuple[float, float]] = []

    def begin(self, config: Config, folder: Path, columns: Sequence[str]) -> None:
        link = config.link
        self._by_the_log = link.setpoint == "person"  # it knows where hand steering has left off
        if link.needs_person:
            actions = for_a_person(config, link_context(config))
            self._actions = sorted(((e.at_s, words) for e, words in actions), key=lambda a: a[0])
            self._setpoints = setpoints(config)
            self._say(f"The ship starts on {config.ship.heading_deg % 360:05.1f}°.")
        if link.start == "engaged" and not link.commands_in_use.engage:
            self._say("Engage the autopilot to start the trial.")
        if link.start == "enter":
            keys = "Enter, or Start on the live page," if self._has_page else "Enter"
            self._say(f"Engage the autopilot, then press {keys} to start the trial.")
            threading.Thread(target=self._await_enter, daemon=True).start()

    def rows(self, rows: Array, wire: Sequence[str], link: LinkFigures) -> None:
        while len(rows) and self._actions and self._actions[0][0] <= rows[-1, 0]:
            self._say(f"{self._actions.pop(0)[1]} now.")
        while len(rows) and self._setpoints and self._setpoints[0][0] <= rows[-1, 0]:
            planned = self._setpoints.pop(0)[1]
            heading = rows[-1, 1] if self._by_the_log else planned
            self._say(f"Set the autopilot to {heading:05.1f}° now.")

    def prompt(self, text: str) -> None:
        self._say(text)

    def _await_enter(self) -> None:
        if _read_line():
            self._control.go()
        elif not self._has_page:
            self._say("Standard input is closed, so Enter cannot be pressed.")
            self._control.end()


def _read_line() -> bytes:
    """Unbuffered, so that a thread still waiting here holds no lock when Python exits."""
    if sys.__stdin__:  # if not, descriptor 0 may be some other file by now
        with suppress(OSError), open(0, "rb", buffering=0, closefd=False) as keyboard:
            return keyboard.readline()
    return b""
