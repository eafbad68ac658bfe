"""Measure an autopilot's margins: probed trials, until one of them is clear enough."""

import signal
from collections.abc import Callable, Iterable
from pathlib import Path

from hil.config.model import Config, OutputSettings
from hil.config.sources import DEFAULT_PRESET, Source
from hil.link.ports.command import check_command
from hil.plant.ships.interface import FAILURES
from hil.realtime.settings import MAX_TICKS
from hil.record.folder import REPORT, Result, claim_folder, write_atomically
from hil.sim.events import Event
from hil.sim.probe import ProbeSettings
from hil.studies.margins.bang_bang import ENDED_EARLY, BangBangWatcher
from hil.studies.margins.finding import MarginsFinding
from hil.studies.margins.judging import find_margins
from hil.studies.margins.page import write_margins_page
from hil.studies.margins.plan import ProbedRun, ProbePlan, first_plan, next_plans
from hil.studies.margins.result import MarginsResult
from hil.trial.caller import PathName, as_path, label_layer, several
from hil.trial.control import Control, Watcher
from hil.trial.defaults import fitted_probe
from hil.trial.load import load_with_origins
from hil.trial.prompts import Prompter
from hil.trial.run import run_trial
from hil.trial.workers import Workers
from hil.verdict.limits import MARGINS

MAX_RUNS = {"lockstep": 6, "realtime": 3}
MAX_GROWTH = 7  # the time of all runs, over that of the first
LOCKSTEP_TICKS = 300_000  # which all runs may always take in lockstep
SETTING_UP_S = 5.0


def _run_quietly(
    config: Config, out: Path, workers: Workers, control: Control, watcher: Watcher
) -> Result:
    """Ctrl-C saves the trial, and then takes its usual course."""
    watchers = [Prompter(control), watcher]
    trial = run_trial(config, out, control=control, watchers=watchers, workers=workers)
    if control.signal:
        signal.raise_signal(control.signal)
    return trial


def margins(
    *configs: Source,
    port: str | None = None,
    sets: Iterable[str] = (),
    out: PathName | None = None,
    labels: Iterable[str] = (),
    run: Callable[[Config, Path, Workers, Control, Watcher], Result] = _run_quietly,
    say: Callable[[str], None] = lambda _: None,
) -> MarginsResult:
    """Measure an autopilot's stability margins, as `hil margins` does.

    Each probed trial has a folder under `out`. It is announced to `say`, and performed by `run`.
    """
    layers = (*(configs or [DEFAULT_PRESET]), label_layer(labels))
    notes: list[str] = []
    config, _ = load_with_origins(
        *layers, port=port, sets=several(sets), adapt=lambda one: notes.extend(_hold_course(one))
    )
    check_command(config.link)
    folder, runs = claim_folder(as_path(out), "margins"), list[ProbedRun]()
    step: tuple[ProbePlan, str] | None = first_plan(config), ""
    with Workers() as workers:
        while step:
            plan, purpose = step
            this = plan.applied_to(config)
            this.output = OutputSettings(report=False, nmea=config.output.nmea)
            say(_run_description(this, len(runs) + 1, purpose))
            watcher = BangBangWatcher(this, control := Control())
            trial = run(this, folder / f"run-{len(runs) + 1}", workers, control, watcher)
            judged = MARGINS[0] in trial.measures  # it ran to its end, on time
            finding = find_margins(this, trial.samples) if judged else _cut_short(trial)
            runs.append(ProbedRun(plan, trial, finding, purpose))
            step = _next_step(runs, config) if judged else None

    best = _best(runs) if judged else runs[-1]
    history = [(each.trial, each.finding.status, each.purpose) for each in runs]
    result = MarginsResult(best.trial, best.finding, folder, _notes(runs, best) + notes, history)
    write_atomically(folder / "margins.json", result.as_json())
    if config.output.report:
        write_margins_page(folder / REPORT, result, None)
    return result


def _hold_course(config: Config) -> list[str]:
    """Make any trial's config one for margins. Gives a sentence on what that left out."""

    def is_initial_setting(event: Event) -> bool:
        return event.at_s <= SETTING_UP_S and event.for_s is None and not event.changes_setpoint

    left_out = [
        f"criteria.{name}" for name, on in config.criteria.items() if on and name not in MARGINS
    ]
    if config.route:
        left_out.append("the route")
    left_out += [f"the event at {e.at_s:g} s" for e in config.event if not is_initial_setting(e)]
    config.route, config.loop.scale_to_ship = None, False
    config.event = list(filter(is_initial_setting, config.event))
    config.criteria = {name: limit for name, limit in config.criteria.items() if name in MARGINS}
    probe = config.probe or ProbeSettings()
    config.probe = fitted_probe(config, probe)
    needed = config.last_event_s() + config.probe.duration_s()
    config.loop.duration_s = max(config.loop.duration_s, needed)
    note = f"Margins are measured on a steady course, so this left out {', '.join(left_out)}."
    return [note] if left_out else []


def _run_description(config: Config, number: int, purpose: str) -> str:
    def length(seconds: float) -> str:
        return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} minutes"

    loop = config.loop
    clock = "of ship time, in lockstep" if loop.lockstep else "in real time"
    if purpose:
        return f"Run {number}, {purpose}: {length(loop.duration_s)} {clock}."
    in_all = "" if loop.lockstep else f", for {length(MAX_GROWTH * loop.duration_s)} in all"
    return (
        f"Run 1 takes {length(loop.duration_s)} {clock}. If its result is unclear, "
        f"there may be up to {MAX_RUNS[loop.clock]} runs{in_all}."
    )


def _cut_short(trial: Result) -> MarginsFinding:
    if trial.ending.code == ENDED_EARLY.code:
        return MarginsFinding("nonlinear", trial.reasons[0])
    diverged = trial.ending.code in FAILURES
    return MarginsFinding("unstable" if diverged else "incomplete", trial.reasons[0])


def _next_step(runs: list[ProbedRun], config: Config) -> tuple[ProbePlan, str] | None:
    if len(runs) >= MAX_RUNS[config.loop.clock] or runs[-1].finding.slowly_unstable:
        return None
    ticks = min(MAX_GROWTH * config.loop.last_tick, MAX_TICKS)
    if config.loop.lockstep:
        ticks = max(ticks, LOCKSTEP_TICKS)
    ticks -= sum(run.trial.ticks for run in runs)
    best = _best(runs)
    tried = [run.plan.applied_to(config) for run in runs]
    for plan, purpose in next_plans(best if best.finding.margins else runs[-1], config):
        further = plan.applied_to(config)
        if further not in tried and further.loop.last_tick <= ticks:
            return plan, purpose
    return None


def _best(runs: list[ProbedRun]) -> ProbedRun:
    """The clearest. A loop that swings is excused only by a later run with a smaller probe."""
    measured = [run for run in runs if run.finding.margins]
    for run in runs:
        smaller = (other for other in measured if other.plan.amplitude < run.plan.amplitude)
        if run.finding.slowly_unstable or (run.finding.status == "unstable" and not any(smaller)):
            return run
    if measured:
        return min(reversed(measured), key=_rank)
    return next((run for run in runs if run.finding.status == "nonlinear"), runs[-1])


def _rank(run: ProbedRun) -> tuple[bool, bool, float]:
    low, high = run.finding.margins["phase_margin_deg"].span
    downward = run.finding.margins["downward_gain_margin_db"].value
    uncertainty = (high - low) / 4 + min(run.uncertainty, 2)
    return run.trial.verdict == "INVALID", downward is None, uncertainty


def _notes(runs: list[ProbedRun], best: ProbedRun) -> list[str]:
    notes = []
    if best.plan.calm:
        notes.append("This was in calm water: the loop could not be measured in the given weather.")
    if best.finding.margins and any(run.finding.status == "unstable" for run in runs):
        notes.append(
            "A larger probe made the loop oscillate, so it is stable only for small signals."
        )
    return notes
