"""What a sweep's verdicts mean, and how its runs are done. `config` is that of its first corner."""

from hil.config.model import Config
from hil.report.criteria import requirements
from hil.studies.sweep import spread
from hil.studies.sweep.plan import SweepPlan
from hil.trial.array_runs import MIN_TOGETHER
from hil.trial.batch import may_run_beside_others


def meaning_of_pass(plan: SweepPlan, config: Config) -> tuple[str, list[str]]:
    """A sentence, and the criteria that it introduces."""
    limits = requirements(config.criteria)
    if not limits:
        return "PASS means only that the run got to its end.", []
    lead = "PASS means that the run got to its end and met these limits, and nothing more"
    if not has_fixed_limits(plan):
        lead += ". They are given for the lowest value of each key, and may move with it"
    return f"{lead}:", limits


def has_fixed_limits(plan: SweepPlan) -> bool:
    """A limit may be varied, or follow a varied turn or ship."""
    scaled = plan.table["loop"].get("scale_to_ship")
    moving = ("criteria.", "event.", *(("ship.", "rudder.") if scaled else ()))
    return not any(key.startswith(moving) for key in plan.varied())


def method(plan: SweepPlan, config: Config) -> str:
    """With what a reader might wrongly take a PASS to cover."""
    if plan.why_trials:
        manner = "side by side" if may_run_beside_others(config) else "in turn"
        pilot = " of the built-in emulator" if config.link.emulated else ""
        how = f"Each run is a lockstep trial{pilot}, {manner}, since {plan.why_trials}."
    else:
        manner = "one by one" if spread.together(plan) < MIN_TOGETHER else "together as arrays"
        how = f"The built-in control law steers, with no link, and the runs step {manner}."
    if not (config.probe or any(config.criteria.values())):
        return f"{how} There is no criterion, so a PASS says nothing of the steering."
    if not (config.probe or config.event or config.route or config.sea.given()):
        return f"{how} Nothing asks the autopilot to steer, so a PASS says nothing of the steering."
    return how
