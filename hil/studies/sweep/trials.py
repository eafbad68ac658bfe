"""A run as a whole lockstep trial, in a folder that is thrown away."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from hil.base.errors import SettingError
from hil.config.keys import with_values
from hil.config.model import Config
from hil.record.folder import Result
from hil.studies.sweep.lines import Lines, lines_of, refusal
from hil.studies.sweep.plan import Plan, pick
from hil.trial.array_runs import Outcomes
from hil.trial.run import run_trial


def trial_line(
    plan: Plan, run: range, perform: Callable[[Config, Path], Result] = run_trial
) -> Lines:
    values, outcomes = plan.values(run), Outcomes(plan.figures, 1)
    try:
        config = with_values(plan.config(pick(values, 0)), {"output.report": False})
    except SettingError as error:
        outcomes.judged(0, *refusal(error))
        return lines_of(outcomes, plan, values, run)
    with TemporaryDirectory(prefix="hil-sweep-") as folder:
        result = perform(config, Path(folder))
    judged = {check.measure: check.value for check in reversed(result.criteria)}
    outcomes.measured(0, judged | result.measures)
    outcomes.judged(0, result.verdict, result.causes)
    unreached = result.reasons[0] if result.ending.kind in ("invalid", "interrupted") else ""
    return lines_of(outcomes, plan, values, run)._replace(unreached=unreached)
