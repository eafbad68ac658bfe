"""The loop's process. Its parent sends the arguments of `run_loop`, and then commands."""

from contextlib import closing
from pathlib import Path

from hil.base import system
from hil.base.errors import HilError
from hil.base.maths import FLOATS
from hil.base.pipe import Pipe
from hil.config.model import Config
from hil.link.link import Link
from hil.link.ports import open_bench_port, reset_board
from hil.realtime.connect import Connector
from hil.realtime.loop import Loop, ending_for
from hil.realtime.messages import ClockChecked, ClockFinding, Ended, Over
from hil.realtime.parent import Parent
from hil.record.summary import Timing
from hil.sim.actuators import Actuators


def run_loop(
    parent: Parent, config: Config, address: str | None, command_log: Path, live: bool
) -> None:
    simulation, context = config.simulation(live=live), config.context()
    connector = Connector(config.link, config.loop.rate_hz, simulation.state, parent)

    def open_link() -> Link:
        port = open_bench_port(config.link, address=address, command_log=command_log)
        return Link(port, config.link, context, parent.tap, config.seed)

    def close_link() -> bool:
        link, connector.link = connector.link, None
        if not link:
            return True
        with closing(link.port):
            return link.end()

    def check_clock(loop: Loop, restart: bool, trial_s: float) -> ClockFinding:
        parent.tap.remark("end of the trial; checking the autopilot's clock")
        try:
            if restart:
                close_link()
            link = connector.link or connector.connect(open_link)
            gear = Actuators(config, config.loop.rate_hz, FLOATS)
            return loop.check_clock(link, gear, context, trial_s)
        except (Over, HilError) as error:
            if ending_for(error).kind == "interrupted":
                raise
            return "no answer"

    figures, timing = None, Timing()
    try:
        parent.tell(f"Opening {config.link.port}")
        reset_board(config.link, parent.listen)
        loop = Loop(simulation, connector.connect(open_link), parent, config.loop, config.link)
        ending, timing = loop.run()
        figures = loop.figures()
        parent.hand_over(figures)
        restart = bool(ending.cause)  # which only a program can be given
        can_check = ending.kind in ("completed", "failed") and (config.link.command or not restart)
        if can_check and config.loop.lockstep and parent.wants_clock_check():
            parent.pipe.send(ClockChecked(check_clock(loop, restart, timing.wall_s)))
    except (Over, HilError) as error:
        ending = ending_for(error)
    finally:
        figures = figures or connector.figures()
        figures.closed_in_order = close_link()
    parent.hand_over(figures)
    parent.pipe.send(Ended(ending, timing))
    parent.pipe.flush()


def main() -> None:
    pipe = Pipe(system.parent_socket())
    if messages := pipe.wait():
        run_loop(Parent(pipe), *messages[0])


if __name__ == "__main__":
    main()
