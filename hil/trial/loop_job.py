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
from hil.record.summary import Cause, Timing
from hil.sim.actuators import Actuators
from hil.trial.build import build_simulation, link_context


def loop_job(pipe: Pipe, config: Config, address: str | None, log: Path, live: bool) -> None:
    """In a worker. `address` is the emulator's, and `log` takes a program's output."""
    gc.freeze()
    gc.disable()  # the loop collects, just after a tick
    open_port = partial(open_bench_port, config.link, address=address, command_log=log)
    run_loop(Parent(pipe), config, open_port, live)


def run_loop(parent: Parent, config: Config, open_port: Callable[[], Port], live: bool) -> None:
    simulation, context = build_simulation(config, live=live), link_context(config)
    connector = Connector(config.link, config.loop.rate_hz, simulation.state, parent)

    notes: list[Cause] = []

    watch = DeviceWatch(config.link, config.loop.lockstep)
    restarts = RestartCheck(watch, config.link, parent)

    def open_link() -> Link:
        usb = usb_identity(config.link.port)  # first: a bootloader is running once the port is open
        link = Link(open_port(), config.link, context, parent.tap, config.seed)
        link.to_pilot.corrupt_as_lost = config.as_twin.corrupt_as_lost
        watch.identity |= usb
        link.listener = None if config.link.emulated else watch.hear
        return link

    def reopen_link() -> Link:
        if connector.link:
            connector.link.port.close()
        connector.link = None
        connector.link = open_link()
        return connector.link

    def close_link() -> bool:
        link, connector.link = connector.link, None
        if not link:
            return True
        with closing(link.port):
            if not stand_by(link, config.link):
                notes.append(Cause("not-in-standby"))
            in_order = link.end()
            restarts.wait_for_version(link)
            return in_order

    def check_clock(loop: Loop, restart: bool, trial_s: float) -> ClockFinding:
        parent.tap.remark("end of the trial; checking the autopilot's clock")
        try:
            if restart:
                close_link()
            link = connector.link or connector.connect(open_link)
            gear = Actuators(config, config.loop.rate_hz, FLOATS)
            return loop.check_clock(link, gear, context, trial_s)
        except (TrialEnded, HilError) as error:
            if ending_for(error).kind == "interrupted":
                raise
            return "no answer"

    figures, timing = None, Timing()
    try:
        simulation.ship.start()
        parent.tell(f"Opening {config.link.port}")
        reset_board(config.link, parent.listen)
        link = connector.connect(open_link)
        loop = Loop(simulation, link, parent, config.loop, config.link, config.may_stop)
        watch.begin_trial(perf_counter())
        ending, timing = loop.run()
        if live:  # or the page would take the silence that follows for a lost loop
            parent.tell("Ending the trial")
        figures = loop.figures()
        parent.hand_over(figures)
        restart = ending.code in PROGRAM_LOST  # which only a program can be given
        can_check = ending.kind in ("completed", "failed") and (config.link.command or not restart)
        restarts.wait_for_boot(ending, link, simulation.state, reopen_link)
        restarts.wait_for_timers(ending, link, simulation.state.time)
        ending = restarts.conclude(ending, figures, simulation.events, simulation.state.time)
        if can_check and config.loop.lockstep and parent.wants_clock_check():
            parent.pipe.send(ClockChecked(check_clock(loop, restart, timing.wall_s)))
    except Exception as error:
        ending = ending_for(error)
    finally:
        figures = figures or connector.figures()
        figures.closed_in_order = close_link()
        figures.notes += (
            notes[:1] + [Cause("mode-unknown", text=MODE_UNKNOWN)] * connector.mode_was_unknown
        )
        restarts.identify(figures)
        simulation.ship.close()
    parent.hand_over(figures)
    parent.pipe.send(Ended(ending, timing))
    parent.pipe.flush()
