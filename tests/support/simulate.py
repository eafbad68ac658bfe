"""Step the tick directly, with no process or port."""

import numpy as np

from hil.config.load import load_config


def simulate(*layers, order=None):
    """The rows by column. `order(state)` gives the order; without it the emulator steers."""
    config = load_config({"loop": {"clock": "lockstep"}}, *layers)
    simulation, pilot = config.simulation(), config.pilot()
    to_si = config.channels()[0].to_si
    simulation.start()
    rows = [simulation.row()]
    for _ in range(config.loop.last_tick):
        wanted = order(simulation.state) if order else pilot(simulation.state)["rudder"]
        simulation.step({"rudder": wanted * to_si})
        rows.append(simulation.row())
    return dict(zip(simulation.columns, np.array(rows, dtype=float).T, strict=True))


def drift(*layers, seconds=30):
    """The same with no events of its own, and the rudder amidships."""
    return simulate({"event": [], "loop": {"duration_s": seconds}}, *layers, order=lambda _: 0.0)
