"""The loop's process. Its parent sends the arguments of `run_loop`, and then commands."""

from pathlib import Path

from hil.base import system
from hil.base.errors import HilError
from hil.base.pipe import Pipe
from hil.config.model import Config
from hil.link.link import Link
from hil.link.ports import open_bench_port, reset_board
from hil.realtime.connect import Connector
from hil.realtime.loop import Loop, ending_for
from hil.realtime.messages import Ended, Over
from hil.realtime.parent import Parent
from hil.record.summary import LinkFigures, Timing


def run_loop(
    parent: Parent, config: Config, address: str | None, command_log: Path, live: bool
) -> None:
    simulation, context = config.simulation(live=live), config.context()
    connector = Connector(config.link, config.loop.rate_hz, simulation.state, parent)

    def open_link() -> Link:
        port = open_bench_port(config.link, address=address, command_log=command_log)
        return Link(port, config.link, context, parent.tap, config.seed)

    figures, timing = LinkFigures(), Timing()
    try:
        parent.tell(f"Opening {config.link.port}")
        reset_board(config.link, parent.listen)
        loop = Loop(simulation, connector.connect(open_link), parent, config.loop, config.link)
        ending, timing = loop.run()
        figures = loop.figures()
        parent.hand_over(figures)
    except (Over, HilError) as error:
        ending, figures = ending_for(error), connector.figures()
    finally:
        if link := connector.link:
            figures.closed_in_order = link.end()
            link.port.close()
    parent.hand_over(figures)
    parent.pipe.send(Ended(ending, timing))
    parent.pipe.flush()


def main() -> None:
    pipe = Pipe(system.parent_socket())
    if messages := pipe.wait():
        run_loop(Parent(pipe), *messages[0])


if __name__ == "__main__":
    main()
