"""Runs of the built-in control law, with no link and no log: together where they can be."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np

from hil.analysis import steering
from hil.analysis.criteria import judge_many
from hil.analysis.measures import measure_all
from hil.analysis.series import Series
from hil.analysis.settling import approaches, runs_on
from hil.base.maths import FLOATS, arrays
from hil.config.model import Config
from hil.studies.sweep.fidelity import Role
from hil.studies.sweep.keys import with_values
from hil.studies.sweep.loading import FEWEST_TOGETHER, Kin, Loader, alike, singly
from hil.studies.sweep.outcomes import Outcomes, Rows, missed
from hil.studies.sweep.plan import Plan, Values
from hil.studies.sweep.stepping import Log, simulate
from hil.trial.verdict import series_of

MOST_CELLS = 3_200_000  # runs × ticks that step together: 26 MB a column
JUDGED_CELLS = 150_000  # at a time, so that the measures work within the cache
DIVERGED, NEVER_STEERED = "the ship diverged", "the order hardly changed"
UNSETTLED = "the ship had not settled"


class DirectRuns:
    def __init__(self, plan: Plan, values: Values) -> None:
        self._plan, self._values = plan, values
        self._runs = len(values[plan.axes[0].key])
        self._array_keys = plan.varied(Role.PLANT, Role.SCRIPT)
        self._outcomes = Outcomes(plan.figures, self._runs)

    def run(self) -> Outcomes:
        loader = Loader(self._plan, self._values, self._outcomes)
        with np.errstate(all="ignore"):  # a ship that has diverged steps on with the others
            for kins in loader.groups(np.arange(self._runs)):
                for batch in _batches(kins):
                    self._run_batch(batch)
        return self._outcomes

    def _run_batch(self, kins: list[Kin]) -> None:
        rows, longest = np.concatenate([kin.rows for kin in kins]), kins[0].config
        if 1 < len(rows) < FEWEST_TOGETHER:
            for config, some in kins:
                for row in singly(some):
                    self._run_batch([Kin(config, row)])
            return
        log = self._simulate(longest, rows, _length(longest))
        for config, places in _judged_alike(kins):
            self._run_on(config, self._judge(config, log, rows, places))

    def _simulate(self, config: Config, rows: Rows, length: int) -> Log:
        xp = arrays() if len(rows) > 1 and self._array_keys else FLOATS
        return simulate(self._config(config, rows), len(rows), length, xp)

    def _run_on(self, config: Config, rows: Rows, first: int = 1) -> None:
        """Those that are still closing go again, for up to twice as long."""
        if not len(rows):
            return
        ends = config.loop.possible_ends[first:]
        ends = [end for end in ends if end <= 2 * ends[0]]
        most = MOST_CELLS // ends[-1] if len(rows) >= FEWEST_TOGETHER else 1
        for some in _pieces(rows, most):
            log, left = self._simulate(config, some, ends[-1] + 1), some
            for end in ends:
                until = with_values(config, {"loop.duration_s": end / config.loop.rate_hz})
                left = self._judge(until, log, some, np.flatnonzero(np.isin(some, left)))
            self._run_on(config, left, first + len(ends))

    def _config(self, config: Config, rows: Rows) -> Config:
        values = {key: self._values[key][rows] for key in self._array_keys}
        return with_values(config, {k: v if len(v) > 1 else v.item() for k, v in values.items()})

    def _judge(self, config: Config, log: Log, rows: Rows, places: Rows) -> Rows:
        """Gives the runs that go on."""
        lengths, going_on = np.minimum(log.lengths, _length(config)), [rows[:0]]
        for same in alike(places, [lengths[places], *self._turns(config, log, rows, places)]):
            length = int(lengths[same[0]])
            for some in _pieces(same, JUDGED_CELLS // length):
                series = series_of(self._config(config, rows[some]), log.of(some, length))
                self._judge_series(config, series, rows[some])
                if length == _length(config) and len(config.loop.possible_ends) > 1:
                    flags = runs_on(config.criteria, series, config.loop.max_duration_s or 0.0)
                    going_on.append(rows[some][flags])
        return np.concatenate(going_on)

    def _turns(self, config: Config, log: Log, rows: Rows, places: Rows) -> Iterable[Any]:
        """For each change of set-point, the runs that have it: a turn of 0° is none."""
        setpoints = log.columns["setpoint_deg"]
        if setpoints.ndim == 1 or not len(places):
            return ()
        series = series_of(
            self._config(config, rows[places]),
            {"setpoint_deg": setpoints[: _length(config)].T[places]},
        )
        return series.setpoint_changes.T[series.step_rows]

    def _judge_series(self, config: Config, series: Series, rows: Rows) -> None:
        outcomes = self._outcomes
        figures, misses = judge_many(config.criteria, series)
        outcomes.measured(rows, figures | measure_all(series))
        if len(series.time) < _length(config):
            return outcomes.judged(rows, "FAIL", DIVERGED)
        flags = {name: np.broadcast_to(each, len(rows)) for name, each in misses.items()}
        outcomes.judged(rows, "PASS")
        for _, approach in approaches(config.criteria, series):
            outcomes.judged(rows[~approach.settled()], "FAIL", UNSETTLED)
        outcomes.judged(rows[steering.idle(config.criteria, series, False)], "FAIL", NEVER_STEERED)
        for same in alike(np.arange(len(rows)), flags.values()):
            if names := [name for name, flag in flags.items() if flag[same[0]]]:
                outcomes.judged(rows[same], "FAIL", missed(names))


def _length(config: Config) -> int:
    return config.loop.last_tick + 1


def _pieces(rows: Rows, most: int) -> list[Rows]:
    return np.array_split(rows, -(-len(rows) // max(most, 1)))


def _batches(kins: list[Kin]) -> Iterator[list[Kin]]:
    """Runs that step together, to the end of the longest, which comes first."""
    by_times: dict[object, list[Kin]] = defaultdict(list)
    for config, rows in sorted(kins, key=lambda kin: -_length(kin.config)):
        times = tuple((event.at_s, event.for_s) for event in config.event)
        by_times[times] += [
            Kin(config, some) for some in _pieces(rows, MOST_CELLS // _length(config))
        ]
    for same in by_times.values():
        batch, runs = [same[0]], len(same[0].rows)
        for kin in same[1:]:
            if (runs + len(kin.rows)) * _length(batch[0].config) > MOST_CELLS:
                yield batch
                batch, runs = [], 0
            batch.append(kin)
            runs += len(kin.rows)
        yield batch


def _judged_alike(kins: list[Kin]) -> Iterator[tuple[Config, Rows]]:
    """Runs with the same end and criteria, by their places in the batch."""
    found: dict[bytes, tuple[Config, list[int]]] = {}
    start = 0
    for config, rows in kins:
        terms = msgspec.json.encode((config.loop, config.criteria))
        found.setdefault(terms, (config, []))[1].extend(range(start, start + len(rows)))
        start += len(rows)
    return ((config, np.array(places)) for config, places in found.values())
