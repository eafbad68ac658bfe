"""From a sweep's stored rows to its page."""

from collections import Counter
from pathlib import Path

import numpy as np

from hil.config.sources import Layer
from hil.record.folder import REPORT
from hil.studies.sweep.fidelity import Role
from hil.studies.sweep.maps import VERDICTS, StoredRuns, VariedKey, write_sweep_report
from hil.studies.sweep.plan import SweepPlan
from hil.studies.sweep.store import build_facts, read_columns
from hil.trial import describe
from hil.trial.load import load_with_origins
from hil.verdict.limits import each_limit

MAX_REASONS = 1000


def write_sweep_page(plan: SweepPlan, folder: Path, method: str) -> Path:
    config = load_with_origins(Layer(str(folder), plan.table), run_ship=False).config
    setup = describe.setup(config, but=plan.varied()) | build_facts(folder)
    if "duration_s" not in plan.table["loop"] and "loop.duration_s" not in plan.varied():
        setup["clock"] += "; a ship that is slower to turn gets longer"
    whole_trial = [
        (name, limit)
        for name, _, limit in each_limit(config.criteria)
        if limit.from_s is None and limit.to_s is None
    ]
    # A varied limit, or one that follows a varied turn, is no one line.
    fixed = not plan.varied(Role.SCRIPT, Role.JUDGING)
    limits = {
        name: [edge for edge in (limit.min, limit.max) if edge is not None and fixed]
        for name, limit in whole_trial
    }
    runs = _read(plan, folder)
    return write_sweep_report(folder / REPORT, runs, limits, config.title, setup, method)


def _read(plan: SweepPlan, folder: Path) -> StoredRuns:
    figures = np.empty((len(plan.figures), plan.runs), dtype=np.float32)
    verdicts = np.empty(plan.runs, dtype=np.int8)
    reasons: Counter[tuple[str, str]] = Counter()
    for part in read_columns(folder):
        verdicts[part["run"]] = [VERDICTS.index(word) for word in part["verdict"]]
        figures[:, part["run"]] = [part[name] for name in plan.figures]
        reasons.update(zip(part["verdict"], part["reason"], strict=True))
        reasons = Counter(dict(reasons.most_common(MAX_REASONS)))
    values = plan.values(range(plan.runs))
    keys = [VariedKey(a.key, values[a.key], a.describe(), a.spread == "log") for a in plan.axes]
    measures = dict(zip(plan.figures, figures, strict=True))
    return StoredRuns(keys, verdicts, measures, reasons, drawn=bool(plan.samples))
