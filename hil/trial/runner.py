"""Runs with no link: a function reads the state and gives the order, for one ship or for many.

The emulator's process comes here for its gains, so numpy loads only when rows are asked for.
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from hil.base.maths import arrays
from hil.base.state import Order, State
from hil.config.model import Config
from hil.realtime.endings import ending_for
from hil.record.summary import COMPLETED, Ending
from hil.sim.simulation import ShipFailed
from hil.trial.build import build_simulation

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from hil.record.samples import Array, Samples

Helm = Callable[[State], Order | None]
"""Gives an order in radians and SI for every channel, or nothing to end the run."""


class SingleRun(NamedTuple):
    rows: Samples  # as in a trial's log, but not rounded, and with headings not wrapped
    ending: Ending


class ArrayRun(NamedTuple):
    columns: dict[str, Array]  # a row a tick and a column a run, or one value a tick for all
    lengths: NDArray[np.intp]  # each run's rows, up to where its ship failed
    failures: NDArray[np.str_]  # the code of that failure, if any

    def rows(self, runs: NDArray[np.intp], length: int) -> Samples:
        """As a `Series` takes them."""
        return {
            name: column[:length] if column.ndim == 1 else column[:length].take(runs, axis=1).T
            for name, column in self.columns.items()
        }


def run_one(
    config: Config, helm: Helm, last_tick: int | None = None, log: bool = True
) -> SingleRun:
    """To the config's end, if no other is given."""
    values, ending = array("d"), COMPLETED
    with build_simulation(config) as simulation:
        try:
            for _ in simulation.run(helm, last_tick or config.loop.last_tick):
                if log:
                    values.extend(simulation.row())
        except ShipFailed as error:
            ending = ending_for(error)
    if not log:
        return SingleRun({}, ending)
    import numpy as np

    rows = np.frombuffer(values).reshape(-1, len(simulation.columns))
    return SingleRun(dict(zip(simulation.columns, rows.T, strict=True)), ending)


def run_many(
    config: Config, helm: Helm, runs: int, last_tick: int, logged: Collection[str] = ()
) -> ArrayRun:
    """The config's numbers may be arrays, with a value for each run. A ship that has failed steps
    on with the others, and its rows from there on mean nothing."""
    import numpy as np

    length, setpoints = last_tick + 1, list[Any]()
    lengths, failures = np.full(runs, length), np.full(runs, "", dtype="U16")
    with build_simulation(config, arrays()) as simulation, np.errstate(all="ignore"):
        simulation.forget_track()
        names = simulation.columns
        columns = {name: np.empty((length, runs)) for name in names if name in logged}
        places = [(column, names.index(name)) for name, column in columns.items()]
        for tick in simulation.run(helm, last_tick):
            for code, failed in simulation.ship.failures().items():
                if failed is not False and np.any(failed):
                    first = failed & (lengths == length)
                    lengths[first], failures[first] = tick, code
            if logged:
                row = simulation.row()
                setpoints.append(row[names.index("setpoint_deg")])
                for column, place in places:
                    column[tick] = row[place]
    if any(isinstance(each, np.ndarray) for each in setpoints):
        setpoints = [np.broadcast_to(each, runs) for each in setpoints]
    shared = {"t_s": np.arange(length) / config.loop.rate_hz, "setpoint_deg": np.array(setpoints)}
    return ArrayRun(columns | shared, lengths, failures)
