"""From a sweep's folder to its page."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from hil.base.errors import UsageError
from hil.base.numbers import NO_VALUE
from hil.config.keys import with_values
from hil.config.model import Config
from hil.config.sources import Layer, Table
from hil.record.folder import REPORT, read_json
from hil.record.lock import locked
from hil.report.measure_descriptions import DESCRIPTIONS, quantity, title_of
from hil.report.pages import write_page
from hil.studies.sweep.axes import SweepAxis
from hil.studies.sweep.cells import VERDICTS, MeasureValues, StoredRuns, VariedKey
from hil.studies.sweep.maps import Limits, shown_one_by_one, sweep_figures
from hil.studies.sweep.plan import SweepPlan
from hil.studies.sweep.store import PLAN, RESULTS, build_facts, read_columns
from hil.studies.sweep.words import has_fixed_limits, meaning_of_pass, method
from hil.trial import describe
from hil.trial.load import load_with_origins
from hil.trial.pages import reading
from hil.verdict.limits import each_limit

MAX_REASONS_COUNTED, MAX_REASONS_SHOWN = 1000, 12


class _StoredPlan(msgspec.Struct):
    vary: list[SweepAxis]
    samples: int | None
    config: dict[str, Any]


def remake(folder: Path) -> tuple[str, Path]:
    with locked(folder):
        with reading(folder / PLAN):
            stored = msgspec.convert(read_json(folder / PLAN), _StoredPlan)
            # The seed draws values, which are read from the rows here.
            plan = SweepPlan(table=stored.config, axes=stored.vary, samples=stored.samples, seed=0)
            plan.learn_from(_load(folder, with_values(plan.table, plan.first_corner())))
        return "Sweep", write_sweep_page(plan, folder)


def write_sweep_page(plan: SweepPlan, folder: Path) -> Path:
    base = _load(folder, plan.table)
    first = _load(folder, with_values(plan.table, plan.first_corner()))
    setup = describe.setup(base, but=plan.varied()) | build_facts(folder)
    if "duration_s" not in plan.table["loop"] and "loop.duration_s" not in plan.varied():
        setup["clock"] += "; a ship that is slower to turn gets longer"
    with reading(folder / RESULTS):
        runs = _read(plan, folder)
    return write_runs_page(
        folder / REPORT,
        runs,
        _whole_trial_limits(first, has_fixed_limits(plan)),
        title=base.title,
        planned=plan.runs,
        meaning=meaning_of_pass(plan, first),
        setup=setup,
        method=method(plan, first),
    )


def write_runs_page(path: Path, runs: StoredRuns, limits: Limits, **context: Any) -> Path:
    reasons = [(why, count) for why, count in runs.reasons.most_common() if why[1]]
    return write_page(
        path,
        "studies/sweep/page.html",
        runs=runs,
        figures=sweep_figures(runs, limits),
        one_by_one=shown_one_by_one(runs),
        counts=dict(zip(VERDICTS, np.bincount(runs.verdicts, minlength=3).tolist(), strict=True)),
        reasons=[(v, _in_words(why), count) for (v, why), count in reasons[:MAX_REASONS_SHOWN]],
        extremes={name: _extremes(name, values) for name, values in runs.measures.items()},
        **context,
    )


def _load(folder: Path, table: Table) -> Config:
    return load_with_origins(Layer(str(folder / PLAN), table), run_ship=False).config


def _whole_trial_limits(config: Config, fixed: bool) -> Limits:
    return {
        name: {b: e for b, e in (("min", one.min), ("max", one.max)) if fixed and e is not None}
        for name, _, one in each_limit(config.criteria)
        if not one.has_window
    }


def _read(plan: SweepPlan, folder: Path) -> StoredRuns:
    parts: dict[str, list[Any]] = defaultdict(list)
    reasons: Counter[tuple[str, str]] = Counter()
    for part in read_columns(folder):
        reasons.update(zip(part["verdict"], part.pop("reason"), strict=True))
        reasons = Counter(dict(reasons.most_common(MAX_REASONS_COUNTED)))
        part["verdict"] = np.array([VERDICTS.index(word) for word in part["verdict"]], np.int8)
        for name, column in part.items():
            is_measure = name not in ("verdict", "run", *plan.varied())
            parts[name].append(column.astype(np.float32) if is_measure else column)
    if not parts:
        raise UsageError(f"{folder} has no runs yet. Give the sweep's command again to go on.")
    columns = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
    if not np.array_equal(columns.pop("run"), np.arange(len(columns["verdict"]))):
        raise ValueError("its rows are not in the order of the runs")
    keys = [
        VariedKey(a.key, columns.pop(a.key), a.describe(), a.spread == "log", bool(a.listed))
        for a in plan.axes
    ]
    return StoredRuns(keys, columns.pop("verdict"), columns, reasons, drawn=bool(plan.samples))


def _in_words(reason: str) -> str:
    """`results.csv` names measures by their keys."""
    text = re.sub(
        r"(?<![\w(.])\w+",
        lambda word: f"{title_of(word[0])} ({word[0]})" if word[0] in DESCRIPTIONS else word[0],
        reason.replace("missed ", "missed: ", 1) if reason.startswith("missed ") else reason,
    )
    return text[0].upper() + text[1:] if reason.startswith(("missed ", "the ")) else text


def _extremes(name: str, values: MeasureValues) -> list[str | int]:
    known = np.flatnonzero(np.isfinite(values))
    if not len(known):
        return [NO_VALUE, NO_VALUE, NO_VALUE, len(values), NO_VALUE]
    spread = [quantity(name, each) for each in np.percentile(values[known], [0, 50, 100]).tolist()]
    return [*spread, len(values) - len(known), str(known[values[known].argmax()])]
