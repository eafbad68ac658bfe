"""Measure an autopilot's margins: probed trials, until one of them is clear enough."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path

from hil.config.model import Config, OutputSettings
from hil.config.sources import Source
from hil.link.ports import check_command
from hil.plant.ships.interface import FAILURES
from hil.realtime.settings import MAX_TICKS
from hil.record.folder import REPORT, Result, claim_folder, write_atomically
from hil.sim.events import Event
from hil.sim.probe import ProbeSettings
from hil.studies.margins.finding import Finding
from hil.studies.margins.judging import find_margins
from hil.studies.margins.page import MARGINS_JSON, MarginsResult, margins_json, write_margins_page
from hil.studies.margins.plan import Plan, Run, first_plan, remedies
from hil.trial.defaults import fitted_probe
from hil.trial.load import load_with_origins
from hil.trial.run import run_trial
from hil.verdict.limits import MARGINS

MAX_RUNS = {"lockstep": 6, "realtime": 3}
MAX_GROWTH = 7  # the time of all runs, over that of the first
LOCKSTEP_TICKS = 300_000  # which all runs may always take in lockstep
SETTING_UP_S = 5.0


def measure_margins(
    *sources: Source,
    port: str | None = None,
    sets: Iterable[str] = (),
    out: str | PathLike[str] | None = None,
    run: Callable[[Config, Path], Result] = run_trial,
    say: Callable[[str], None] = lambda _: None,
) -> MarginsResult:
    """The configs are as for `hil.run`. Each run is a trial, in a folder under `out`."""
    notes: list[str] = []
    config, _ = load_with_origins(
        *sources, port=port, sets=sets, adapt=lambda given: notes.extend(_hold_course(given))
    )
    check_command(config.link)
    folder, runs = claim_folder(None if out is None else Path(out), "margins"), list[Run]()
    step = first_plan(config), ""
    while True:
        plan, purpose = step
        this = plan.applied_to(config)
        this.output = OutputSettings(report=False)
        say(_announcement(this, len(runs) + 1, purpose))
        trial = run(this, folder / f"run-{len(runs) + 1}")
        judged = MARGINS[0] in trial.measures  # it ran to its end, on time
        finding = find_margins(this, trial.samples) if judged else _cut_short(trial)
        runs.append(Run(plan, trial, finding, purpose))
        if not judged or not (further := _next_step(runs, config)):
            break
        step = further

    best = _best(runs) if judged else runs[-1]
    history = [(each.trial, each.finding.status, each.purpose) for each in runs]
    result = MarginsResult(best.trial, best.finding, folder, _caveats(runs, best) + notes, history)
    write_atomically(folder / MARGINS_JSON, margins_json(result))
    if config.output.report:
        write_margins_page(folder / REPORT, result)
    return result


def _hold_course(config: Config) -> list[str]:
    """Make any trial's config one for margins. Gives a sentence on what that left out."""

    def sets_the_scene(event: Event) -> bool:
        return event.at_s <= SETTING_UP_S and event.for_s is None and not event.changes_setpoint

    left_out = [
        f"criteria.{name}" for name, on in config.criteria.items() if on and name not in MARGINS
    ]
    if config.route:
        left_out.append("the route")
    left_out += [f"the event at {e.at_s:g} s" for e in config.event if not sets_the_scene(e)]
    config.route, config.loop.scale_to_ship = None, False
    config.event = list(filter(sets_the_scene, config.event))
    config.criteria = {name: limit for name, limit in config.criteria.items() if name in MARGINS}
    probe = config.probe or ProbeSettings()
    config.probe = fitted_probe(config, probe)
    needed = config.last_event_s() + config.probe.duration_s()
    config.loop.duration_s = max(config.loop.duration_s, needed)
    note = f"Margins are of a steady course, so this left out {', '.join(left_out)}."
    return [note] if left_out else []


def _announcement(config: Config, number: int, purpose: str) -> str:
    def length(seconds: float) -> str:
        return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} minutes"

    loop = config.loop
    clock = "of ship time, in lockstep" if loop.lockstep else "in real time"
    if purpose:
        return f"Run {number}, {purpose}: {length(loop.duration_s)} {clock}."
    in_all = "" if loop.lockstep else f", for {length(MAX_GROWTH * loop.duration_s)} in all"
    return (
        f"Run 1 takes {length(loop.duration_s)} {clock}. If its answer is unclear, "
        f"there may be up to {MAX_RUNS[loop.clock]} runs{in_all}."
    )


def _cut_short(trial: Result) -> Finding:
    diverged = trial.ending.code in FAILURES
    return Finding("unstable" if diverged else "incomplete", trial.reasons[0])


def _next_step(runs: list[Run], config: Config) -> tuple[Plan, str] | None:
    if len(runs) >= MAX_RUNS[config.loop.clock] or runs[-1].finding.slowly_unstable:
        return None
    ticks = min(MAX_GROWTH * config.loop.last_tick, MAX_TICKS)
    if config.loop.lockstep:
        ticks = max(ticks, LOCKSTEP_TICKS)
    ticks -= sum(run.trial.ticks for run in runs)
    best = _best(runs)
    tried = [run.plan.applied_to(config) for run in runs]
    for plan, purpose in remedies(best if best.finding.margins else runs[-1], config):
        further = plan.applied_to(config)
        if further not in tried and further.loop.last_tick <= ticks:
            return plan, purpose
    return None


def _best(runs: list[Run]) -> Run:
    """The clearest. A loop that swings is excused only by a later run with a smaller probe."""
    measured = [run for run in runs if run.finding.margins]
    for run in runs:
        smaller = (other for other in measured if other.plan.loudness < run.plan.loudness)
        if run.finding.slowly_unstable or (run.finding.status == "unstable" and not any(smaller)):
            return run
    if measured:
        return min(reversed(measured), key=_shortfall)
    return next((run for run in runs if run.finding.status == "nonlinear"), runs[-1])


def _shortfall(run: Run) -> tuple[bool, bool, float]:
    low, high = run.finding.margins["phase_margin_deg"].span
    downward = run.finding.margins["downward_gain_margin_db"].value
    return (
        run.trial.verdict == "INVALID",
        downward is None,
        (high - low) / 4 + min(run.vagueness, 2),
    )


def _caveats(runs: list[Run], best: Run) -> list[str]:
    notes = []
    if best.plan.calm:
        notes.append("This was in calm water: the loop could not be measured in the given weather.")
    if best.finding.margins and any(run.finding.status == "unstable" for run in runs):
        notes.append("A larger probe set the loop swinging, so it is stable only in small motions.")
    return notes
