"""The loop's job: connect, run the ticks, check the autopilot's clock, and close the link."""

import gc
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from time import perf_counter

from hil.base.errors import HilError
from hil.base.maths import FLOATS
from hil.base.pipe import Pipe
from hil.config.model import Config
from hil.link.device.usb import usb_identity
from hil.link.device.watch import DeviceWatch
from hil.link.link import Link
from hil.link.ports.command import reset_board
from hil.link.ports.interface import Port
from hil.link.ports.opening import open_bench_port
from hil.realtime.connect import Connector
from hil.realtime.endings import PROGRAM_LOST, TrialEnded, ending_for
from hil.realtime.engaging import MODE_UNKNOWN, stand_by
from hil.realtime.loop import Loop
from hil.realtime.parent import ClockChecked, ClockFinding, Ended, Parent
from hil.realtime.restarts import RestartCheck
from hil.realtime.scheduling import scheduler_alarm
from hil.record.summary import Cause, Ending, LinkFigures, Timing
from hil.sim.actuators import Actuators
from hil.trial.build import build_simulation, link_context


def loop_job(pipe: Pipe, config: Config, address: str | None, log: Path, live: bool) -> None:
    """In a worker. `address` is the emulator's, and `log` takes a program's output."""
    gc.collect()  # what the trial before has left, which would otherwise stay frozen
    gc.freeze()
    gc.disable()  # the loop collects, just after a tick
    open_port = partial(open_bench_port, config.link, address=address, command_log=log)
    TrialLoop(Parent(pipe), config, open_port, live).run()


class TrialLoop:
    """All of one trial that happens at the port. It ends by sending the parent `Ended`."""

    def __init__(
        self, parent: Parent, config: Config, open_port: Callable[[], Port], live: bool
    ) -> None:
        self._parent, self._config, self._open_port, self._live = parent, config, open_port, live
        self._sim, self._context = build_simulation(config, live=live), link_context(config)
        self._connector = Connector(config.link, config.loop.rate_hz, self._sim.state, parent)
        self._watch = DeviceWatch(config.link, config.loop.lockstep)
        self._restarts = RestartCheck(self._watch, config.link, parent)
        self._figures: LinkFigures | None = None
        self._timing, self._may_be_engaged = Timing(), False

    def run(self) -> None:
        try:
            ending = self._connect_and_run()
        except Exception as error:
            ending = ending_for(error)
        finally:
            figures = self._figures or self._connector.figures()
            figures.closed_in_order = self._close_link()
            if self._may_be_engaged:
                figures.notes.append(Cause("not-in-standby"))
            if self._connector.mode_was_unknown:
                figures.notes.append(Cause("mode-unknown", text=MODE_UNKNOWN))
            self._restarts.identify(figures)
            self._sim.ship.close()
        self._parent.hand_over(figures)
        self._parent.pipe.send(Ended(ending, self._timing))
        self._parent.pipe.flush()

    def _connect_and_run(self) -> Ending:
        config, parent, sim, restarts = self._config, self._parent, self._sim, self._restarts
        sim.ship.start()
        parent.tell(f"Opening {config.link.port}")
        with scheduler_alarm(config.loop) as alarm:
            reset_board(config.link, parent.listen)
            link = self._connector.connect(self._open_link)
            loop = Loop(
                sim,
                link,
                parent,
                config.loop,
                config.link,
                config.may_stop,
                config.may_ignore_operator,
            )
            self._watch.begin_trial(perf_counter())
            ending, self._timing = loop.run(alarm)
        if self._live:  # or the page would take the silence that follows for a lost loop
            parent.tell("Ending the trial")
        parent.hand_over(figures := loop.figures())
        self._figures = figures
        restart = ending.code in PROGRAM_LOST  # which only a program can be given
        can_check = ending.kind in ("completed", "failed") and (config.link.command or not restart)
        restarts.wait_for_boot(ending, link, sim.state, self._reopen_link)
        restarts.wait_for_timers(ending, link, sim.state.time)
        ending = restarts.conclude(ending, figures, sim.events, sim.state.time)
        if can_check and config.loop.lockstep and parent.wants_clock_check():
            parent.pipe.send(ClockChecked(self._check_clock(loop, restart)))
        return ending

    def _check_clock(self, loop: Loop, restart: bool) -> ClockFinding:
        self._parent.tap.remark("end of the trial; checking the autopilot's clock")
        try:
            if restart:
                self._close_link()
            link = self._connector.link or self._connector.connect(self._open_link)
            gear = Actuators(self._config, self._config.loop.rate_hz, FLOATS)
            return loop.check_clock(link, gear, self._context, self._timing.wall_s)
        except (TrialEnded, HilError) as error:
            if ending_for(error).kind == "interrupted":
                raise
            return "no answer"

    def _open_link(self) -> Link:
        config = self._config
        usb = usb_identity(config.link.port)  # first: a bootloader is running once the port is open
        link = Link(self._open_port(), config.link, self._context, self._parent.tap, config.seed)
        link.to_autopilot.corrupt_as_lost = config.as_twin.corrupt_as_lost
        link.listener = None if config.link.emulated else self._watch.hear
        self._watch.identity |= usb
        return link

    def _reopen_link(self) -> Link:
        if self._connector.link:
            self._connector.link.port.close()
        self._connector.link = None  # also if it fails to open
        self._connector.link = self._open_link()
        return self._connector.link

    def _close_link(self) -> bool:
        """Returns whether the closing lines got out."""
        link, self._connector.link = self._connector.link, None
        if not link:
            return True
        with closing(link.port):
            self._may_be_engaged |= not stand_by(link, self._config.link)
            in_order = link.end()
            self._restarts.wait_for_version(link)
            return in_order
