"""A run as a whole lockstep trial, in a folder that is thrown away."""

from pathlib import Path
from tempfile import TemporaryDirectory

from hil.analysis.limits import MARGINS
from hil.base.errors import SettingError
from hil.record.folder import Result
from hil.studies.sweep.keys import with_values
from hil.studies.sweep.outcomes import Lines, Outcomes, missed
from hil.studies.sweep.plan import Plan, pick
from hil.trial.control import Control
from hil.trial.run import run_trial


def trial_line(plan: Plan, run: range, control: Control | None = None) -> Lines:
    values, outcomes = plan.values(run), Outcomes(plan.figures, 1)
    try:
        config = with_values(plan.config(pick(values, 0)), {"output.report": False})
    except SettingError as error:
        outcomes.refused(0, error)
        return outcomes.lines(plan, values, run)
    with TemporaryDirectory(prefix="hil-sweep-") as folder:
        result = run_trial(config, Path(folder), control=control)
    judged = {check.measure: check.value for check in reversed(result.criteria)}
    outcomes.measured(0, judged | result.measures)
    outcomes.judged(0, result.verdict, _reason(result))
    unreached = result.reasons[0] if result.ending.kind in ("invalid", "interrupted") else ""
    return outcomes.lines(plan, values, run)._replace(unreached=unreached)


def _reason(result: Result) -> str:
    misses = [
        check.measure
        for check in result.criteria
        # An unstable loop has no margins to miss, and its reason says why.
        if not check.met
        and (check.measure not in MARGINS or check.value is not None or check.known_to_be)
    ]
    if misses and result.verdict == "FAIL" and result.ending.kind == "completed":
        return missed(misses)
    return "" if result.passed else result.reasons[0]
