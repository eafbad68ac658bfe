"""Trials of vessels with several channels, stepped directly."""

import numpy as np

from hil.analysis.criteria import judge
from hil.config.load import load_config
from hil.trial.verdict import series_of


def sail(*layers, sets=(), spoil=lambda order: order):
    """The rows by column, and the measures whose criteria were missed. The emulator steers, and
    `spoil` may change its order, which is in wire units."""
    config = load_config(*layers, {"loop": {"clock": "lockstep"}}, sets=sets)
    simulation, pilot, channels = config.simulation(), config.pilot(), config.channels()
    simulation.start()
    rows = [simulation.row()]
    for _ in range(config.loop.last_tick):
        order = spoil(pilot(simulation.state))
        simulation.step({each.name: order[each.name] * each.to_si for each in channels})
        rows.append(simulation.row())
    columns = dict(zip(simulation.columns, np.array(rows, dtype=float).T, strict=True))
    checks = judge(config.criteria, series_of(config, columns))
    return columns, {check.measure for check in checks if not check.met}
