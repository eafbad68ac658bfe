"""From a sweep's stored rows to its page."""

import csv
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from hil.record.folder import REPORT, program_facts
from hil.studies.sweep.fidelity import Role
from hil.studies.sweep.maps import VERDICTS, Key, Runs, write_sweep_report
from hil.studies.sweep.plan import Plan
from hil.studies.sweep.store import RESULTS, stored_programs
from hil.trial import describe
from hil.verdict.limits import each_limit

ROWS_AT_A_TIME = 20_000
MAX_REASONS = 1000


def write_sweep_page(plan: Plan, folder: Path, method: str) -> Path:
    config = plan.config({})
    setup = describe.setup(config, but=plan.varied()) | program_facts(stored_programs(folder))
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
    runs = _read(plan, folder / RESULTS)
    return write_sweep_report(folder / REPORT, runs, limits, config.title, setup, method)


def _read(plan: Plan, path: Path) -> Runs:
    first = len(plan.axes) + 1
    figures = np.empty((len(plan.figures), plan.runs), dtype=np.float32)
    verdicts = np.empty(plan.runs, dtype=np.int8)
    reasons: Counter[tuple[str, str]] = Counter()
    with path.open(encoding="utf-8", newline="") as file:
        rows = islice(csv.reader(file), 1, None)
        for start in range(0, plan.runs, ROWS_AT_A_TIME):
            columns = list(zip(*islice(rows, ROWS_AT_A_TIME), strict=True))
            some = slice(start, start + ROWS_AT_A_TIME)
            verdicts[some] = [VERDICTS.index(word) for word in columns[first - 1]]
            for figure, cells in zip(figures, columns[first:-2], strict=True):
                figure[some] = [float(cell) if cell else np.nan for cell in cells]
            reasons.update(zip(columns[first - 1], columns[-2], strict=True))
            reasons = Counter(dict(reasons.most_common(MAX_REASONS)))
    values = plan.values(range(plan.runs))
    keys = [Key(a.key, values[a.key], a.describe(), a.spread == "log") for a in plan.axes]
    measures = dict(zip(plan.figures, figures, strict=True))
    return Runs(keys, verdicts, measures, reasons, drawn=bool(plan.samples))
