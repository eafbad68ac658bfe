"""The person at the bench: prompts for set-points and keys, and Enter to start."""

import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from hil.config.model import Config
from hil.record.samples import Array
from hil.record.summary import LinkFigures
from hil.report.trial_events import describe
from hil.sim.events import Event
from hil.trial.build import link_context
from hil.trial.control import Control, Watcher
from hil.trial.goals import setpoints
from hil.trial.operator import for_a_person


def _to_stderr(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _prompts(config: Config) -> list[tuple[float, str]]:
    prompts = [
        (event.at_s, f"{words} now.") for event, words in for_a_person(config, link_context(config))
    ]
    if any(event.operator in ("standby", "override") for event in config.event):
        # The heading that the autopilot then took is not known beforehand.
        turns = (
            Event(at_s=e.at_s, turn_deg=e.turn_deg, setpoint_deg=e.setpoint_deg)
            for e in config.event
        )
        prompts += [
            (e.at_s, f"{describe(e)} now.")
            for e in turns
            if e.turn_deg or e.setpoint_deg is not None
        ]
    else:
        prompts += [
            (at_s, f"Set the pilot to {deg:05.1f}° now.") for at_s, deg in setpoints(config)
        ]
    return sorted(prompts, key=lambda prompt: prompt[0])


class Prompter(Watcher):
    """It says nothing in a trial that needs no person."""

    def __init__(self, control: Control, say: Callable[[str], None] = _to_stderr) -> None:
        self._control, self._say = control, say
        self._due: list[tuple[float, str]] = []

    def begin(self, config: Config, folder: Path, columns: Sequence[str]) -> None:
        link = config.link
        self._due = _prompts(config) if link.needs_person else []
        if link.needs_person:
            self._say(f"The ship starts on {config.ship.heading_deg % 360:05.1f}°.")
        if link.start == "engaged" and not link.commands_in_use.engage:
            self._say("Engage the pilot to start the trial.")
        if link.start == "enter":
            self._say("Engage the pilot, then press Enter to start the trial.")
            threading.Thread(target=self._await_enter, daemon=True).start()

    def rows(self, rows: Array, wire: Sequence[str], link: LinkFigures) -> None:
        while len(rows) and self._due and self._due[0][0] <= rows[-1, 0]:
            self._say(self._due.pop(0)[1])

    def prompt(self, text: str) -> None:
        self._say(text)

    def _await_enter(self) -> None:
        # Unbuffered, so that a thread still waiting here holds no lock when Python exits.
        with open(0, "rb", buffering=0, closefd=False) as keyboard:
            if keyboard.readline():
                self._control.go()
            else:
                self._say("Standard input is closed, so Enter cannot come.")
                self._control.end()
