"""Sweeps for tests, in this process."""

import csv

from hil.studies.sweep.axes import parse_axes
from hil.studies.sweep.plan import make_plan
from hil.studies.sweep.run import run_sweep
from hil.trial.workers import Workers

QUICK = {"link": {"connect_timeout_s": 60, "timeout_s": 30}, "output": {"report": False}}


def plan_of(vary, *configs, samples=None):
    return make_plan(QUICK, *configs, axes=parse_axes(vary.split(), samples), samples=samples)


def rows_in(folder):
    with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def swept(folder, vary, *configs, samples=None, **options):
    """The plan, and the rows of results.csv."""
    plan = plan_of(vary, *configs, samples=samples)
    assert run_sweep(plan, Workers(), folder, **({"jobs": 1} | options)).complete
    return plan, rows_in(folder)
