"""Runs with no link: the built-in pilot reads the simulation's state, for one ship or for many."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from hil.analysis.measures import MEASURES
from hil.analysis.steering import ORDER_COLUMNS
from hil.base.maths import FLOATS, Maths
from hil.base.state import Order, State
from hil.base.units import DEG
from hil.config.model import Config
from hil.control.pid import Gains
from hil.emulator.pilot import HeadingPilot
from hil.record.samples import Array
from hil.sim.simulation import Diverged
from hil.studies.sweep.outcomes import Rows

_FLOAT32_DECIMALS = 7
_JUDGED_COLUMNS = {*ORDER_COLUMNS, "wave_yaw_deg", *(each.column for each in MEASURES.values())}


@dataclass(frozen=True)
class Log:
    columns: dict[str, Array]  # a row a tick and a column a run, or one value a tick for all
    lengths: NDArray[np.intp]  # each run's rows, up to where it diverged

    def of(self, runs: Rows, length: int) -> dict[str, Array]:
        """As a `Series` takes them."""
        return {
            name: column[:length] if column.ndim == 1 else column[:length].take(runs, axis=1).T
            for name, column in self.columns.items()
        }


def simulate(config: Config, runs: int, length: int, xp: Maths) -> Log:
    """The config's gains must all be given."""
    sim, rate_hz = config.simulation(xp), config.loop.rate_hz
    sim.forget_track()
    pilot, setpoint = _pilot(config, xp), sim.columns.index("setpoint_deg")
    columns = {name: np.empty((length, runs)) for name in sim.columns if name in _JUDGED_COLUMNS}
    places = [(column, sim.columns.index(name)) for name, column in columns.items()]
    setpoints: list[Any] = []
    lengths = np.full(runs, length)
    sim.start()
    for tick in range(length):
        try:
            if tick:
                sim.step(pilot(sim.state))
        except Diverged:
            lengths = np.minimum(lengths, tick)
            break
        if xp is not FLOATS and not np.all(sound := sim.afloat()):
            lengths = np.where(sound, lengths, np.minimum(lengths, tick))
        row = sim.row()
        setpoints.append(row[setpoint])
        for column, place in places:
            column[tick] = row[place]
    if any(isinstance(each, np.ndarray) for each in setpoints):
        setpoints = [np.broadcast_to(each, runs) for each in setpoints]
    shared = {"t_s": np.arange(length) / rate_hz, "setpoint_deg": np.array(setpoints)}
    return Log(columns | shared, lengths)


def _pilot(config: Config, xp: Maths) -> Callable[[State], Order]:
    """Its orders in SI. Figures are rounded as on an NMEA link, since that dithers the rudder."""
    gains = Gains(**msgspec.structs.asdict(config.emulator))
    law = HeadingPilot(gains, config.rudder, 1 / config.loop.rate_hz, xp)
    last_digit = 10.0 ** -getattr(config.link, "decimals", _FLOAT32_DECIMALS)
    whole: Callable[[float], float] = round if xp is FLOATS else np.rint
    angle, rate, told = last_digit * DEG, last_digit * DEG / 60, State()
    to_si, motor = last_digit * config.channels()[0].to_si, config.rudder.drive != "angle"

    def pilot(state: State) -> Order:
        told.time = state.time
        told.setpoint = whole(state.setpoint / angle) * angle
        told.heading = whole(state.heading / angle) * angle
        told.yaw_rate = whole(state.yaw_rate / rate) * rate
        if motor:
            told.rudder = whole(state.rudder / angle) * angle
        return {"rudder": whole(law(told)["rudder"] / last_digit) * to_si}

    return pilot
