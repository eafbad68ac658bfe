"""Trials of vessels with several channels, stepped directly."""

from hil.trial.emulator import build_emulator
from hil.trial.load import load_config
from tests.support.simulate import judged


def sail(*layers, sets=(), spoil=lambda order: order):
    """The rows by column, and the measures whose criteria were missed. The emulator steers, and
    `spoil` may change its order, which is in wire units."""
    config = load_config(*layers, {"loop": {"clock": "lockstep"}}, sets=sets)
    autopilot = build_emulator(config)
    summary, samples = judged(config, lambda state: spoil(autopilot(state)))
    return samples, {check.measure for check in summary.criteria if not check.met}
