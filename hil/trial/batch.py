"""Many trials, on workers that start once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from hil.config.model import Config
from hil.link.keys import LOOPBACK, PYTHON
from hil.link.protocols.interface import Autopilot
from hil.link.settings import LinkSettings
from hil.record.folder import Result
from hil.trial.control import Control, Watcher
from hil.trial.plotter import PlotterPorts
from hil.trial.workers import Workers


class Batch(ExitStack):
    """Call `run` from a task in `threads` to have up to `jobs` trials side by side."""

    def __init__(
        self,
        control: Control,
        jobs: int,
        script_folder: Path | None = None,
        make_autopilot: Callable[[Config], Autopilot] | None = None,
    ) -> None:
        super().__init__()
        self._make_autopilot = make_autopilot
        self._control, self._script_folder = control, script_folder
        self._workers = self.enter_context(Workers())
        self.plotter_ports = self.enter_context(PlotterPorts())
        self.threads = ThreadPoolExecutor(jobs)
        self.push(self._end_threads)

    def run(self, config: Config, out: Path, watchers: Sequence[Watcher] = ()) -> Result:
        from hil.trial.run import run_trial  # which a sweep on arrays never needs

        return run_trial(
            config,
            out,
            control=self._control,
            watchers=watchers,
            script_folder=self._script_folder,
            workers=self._workers,
            make_autopilot=self._make_autopilot if config.link.port_kind == PYTHON else None,
            plotter_ports=self.plotter_ports,
        )

    def _end_threads(self, error_type: object, *_: object) -> None:
        if error_type:  # or it would wait for the trials that are running
            self._control.end()
        self.threads.shutdown(cancel_futures=True)


def has_own_autopilot(link: LinkSettings) -> bool:
    """The emulator, or a program that the trial starts on a port that no other can have."""
    own_port = link.port == LOOPBACK or link.port.endswith(":0")
    return link.emulated or (bool(link.command) and own_port and link.reset == "none")


def may_run_beside_others(config: Config) -> bool:
    """Real time needs the machine to itself, and a person can follow only one trial."""
    link = config.link
    unattended = link.start != "enter" and not link.needs_person
    return config.loop.lockstep and has_own_autopilot(link) and unattended
