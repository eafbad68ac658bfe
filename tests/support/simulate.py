"""Runs with no link, process or folder."""

import numpy as np

from hil.record.samples import tidy
from hil.record.summary import Summary
from hil.trial.assess import assess
from hil.trial.emulator import build_emulator
from hil.trial.load import load_config
from hil.trial.runner import run_one

LOCKSTEP = {"loop": {"clock": "lockstep"}}


def run(config, pilot=None):
    """`pilot` gives its orders in wire units. Without one, the emulator steers."""
    pilot, channels = pilot or build_emulator(config), config.channels()

    def helm(state):
        order = pilot(state)
        return {each.name: order[each.name] * each.to_si for each in channels}

    return run_one(config, helm)


def judged(config, pilot=None):
    """The summary that a trial with those rows would have, and the rows as it would store them."""
    rows, ending = run(config, pilot)
    samples = dict(zip(rows, tidy(list(rows), np.column_stack([*rows.values()])).T, strict=True))
    samples["late_us"] = samples["reply_us"] = np.zeros(len(rows["t_s"]))
    ran = Summary(
        verdict="INVALID", reasons=[], ending=ending, started="", config=config.as_layer()
    )
    return assess(config, ran, samples), samples


def missed(config, pilot=None):
    return {check.measure for check in judged(config, pilot)[0].criteria if not check.met}


def simulate(*layers, order=None):
    """The rows by column. `order(state)` gives the rudder order."""
    return run(
        load_config(LOCKSTEP, *layers), order and (lambda state: {"rudder": order(state)})
    ).rows


def drift(*layers, seconds=30):
    """The same with no events of its own, and the rudder amidships."""
    return simulate({"event": [], "loop": {"duration_s": seconds}}, *layers, order=lambda _: 0.0)
