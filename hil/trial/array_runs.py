"""Many runs of the built-in heading law, with no link and no log: together where they can be."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hil.base.maths import FLOATS, Maths, arrays
from hil.base.state import Order, State
from hil.base.units import DEG
from hil.config.keys import with_values
from hil.config.model import Config
from hil.control.pid import Gains
from hil.record.samples import Array
from hil.record.summary import COMPLETED, Cause, Ending, Verdict
from hil.trial.assess import series_of
from hil.trial.emulator import heading_autopilot
from hil.trial.runner import ArrayRun, Helm, run_many, run_one
from hil.verdict.judge import Terms, judge
from hil.verdict.measures import MEASURES
from hil.verdict.series import Series
from hil.verdict.settling import runs_on
from hil.verdict.steering import ORDER_COLUMNS

MIN_TOGETHER = 12  # an array's overhead is worth about this many ships
MAX_CELLS = 3_200_000  # runs × ticks that step together: 26 MB a column
JUDGED_CELLS = 150_000  # at a time, so that the measures work within the cache
_JUDGED_COLUMNS = {*ORDER_COLUMNS, "wave_yaw_deg", *(each.column for each in MEASURES.values())}

Rows = NDArray[np.intp]
"""Places among the runs at hand."""


class RunGroup(NamedTuple):
    """Runs whose configs are this one, but for the keys that may be arrays."""

    config: Config
    rows: Rows


class Outcomes:
    """A run is INVALID until it has been judged."""

    def __init__(self, names: Iterable[str], runs: int) -> None:
        self.figures = {name: np.full(runs, np.nan) for name in names}
        self.verdicts: list[tuple[Verdict, list[Cause]]] = [("INVALID", [])]
        self.verdict_of = np.zeros(runs, dtype=int)  # each run's place among those

    def measured(self, rows: Rows | int, figures: Mapping[str, Array | float | None]) -> None:
        for name in self.figures.keys() & figures.keys():
            self.figures[name][rows] = figures[name]

    def judged(self, rows: Rows | int, verdict: Verdict, causes: list[Cause]) -> None:
        self.verdict_of[rows] = len(self.verdicts)
        self.verdicts.append((verdict, causes))


class ArrayRuns:
    """`values` are those of the keys that are arrays, for each run. The gains must be given."""

    def __init__(self, values: Mapping[str, Array], outcomes: Outcomes) -> None:
        self._values, self._outcomes = values, outcomes

    def run(self, groups: list[RunGroup]) -> None:
        # Once it has freed a block this large, glibc keeps smaller ones for use again. Otherwise it
        # gives each of the measures' arrays back to the system, which then has to clear it.
        np.empty(16 << 20, np.uint8)
        with np.errstate(all="ignore"):
            for batch in _batches(groups):
                self._run_batch(batch)

    def _run_batch(self, groups: list[RunGroup]) -> None:
        rows, longest = np.concatenate([group.rows for group in groups]), groups[0].config
        if len(rows) > 1 and not _together(longest, rows):
            for config, some in groups:
                for row in singly(some):
                    self._run_batch([RunGroup(config, row)])
            return
        log = self._simulate(longest, rows, longest.loop.last_tick)
        for config, places in _judged_alike(groups):
            self._run_on(config, self._judge(config, log, rows, places))

    def _run_on(self, config: Config, rows: Rows, first: int = 1) -> None:
        """Those that are still closing go again, for up to twice as long."""
        if not len(rows):
            return
        ends = config.loop.possible_ends[first:]
        ends = [end for end in ends if end <= 2 * ends[0]]
        for some in _pieces(rows, MAX_CELLS // ends[-1] if _together(config, rows) else 1):
            log, left = self._simulate(config, some, ends[-1]), some
            for end in ends:
                until = with_values(config, {"loop.duration_s": end / config.loop.rate_hz})
                left = self._judge(until, log, some, np.flatnonzero(np.isin(some, left)))
            self._run_on(config, left, first + len(ends))

    def _simulate(self, config: Config, rows: Rows, last_tick: int) -> ArrayRun:
        config, runs = self._config(config, rows), len(rows)
        if runs > 1 and self._values:
            return run_many(config, _helm(config, arrays()), runs, last_tick, _JUDGED_COLUMNS)
        columns, ending = run_one(config, _helm(config, FLOATS), last_tick)
        for name in columns.keys() & _JUDGED_COLUMNS:
            columns[name] = np.broadcast_to(columns[name][:, None], (len(columns[name]), runs))
        return ArrayRun(columns, np.full(runs, len(columns["t_s"])), np.full(runs, ending.code))

    def _config(self, config: Config, rows: Rows) -> Config:
        values = {key: each[rows] for key, each in self._values.items()}
        return with_values(config, {k: v if len(v) > 1 else v.item() for k, v in values.items()})

    def _judge(self, config: Config, log: ArrayRun, rows: Rows, places: Rows) -> Rows:
        """Gives the runs that go on."""
        terms, going_on = Terms(config.criteria, config.loop.last_tick + 1), [rows[:0]]
        lengths, may_run_on = np.minimum(log.lengths, terms.rows), config.loop.possible_ends[1:]

        def series(some: Rows) -> Series:
            return series_of(self._config(config, rows[some]), log.rows(some, lengths[some[0]]))

        traits = [lengths[places], log.failures[places], *self._turns(config, log, rows, places)]
        for same in alike(places, traits):
            ending = COMPLETED
            if lengths[same[0]] < terms.rows:
                ending = Ending("failed", code=str(log.failures[same[0]]))
            for some in _pieces(same, JUDGED_CELLS // lengths[same[0]]):
                if may_run_on and ending is COMPLETED:
                    on = runs_on(config.criteria, series(some), config.loop.max_duration_s or 0.0)
                    going_on.append(rows[some[on]])
                    some = some[~on]
                if len(some):
                    self._record(terms, series(some), ending, rows[some])
        return np.concatenate(going_on)

    def _turns(self, config: Config, log: ArrayRun, rows: Rows, places: Rows) -> Iterable[Any]:
        """For each change of set-point, the runs that have it: a turn of 0° is none."""
        setpoints = log.columns["setpoint_deg"][: config.loop.last_tick + 1]
        if setpoints.ndim == 1 or not len(places):
            return ()
        columns = {"t_s": log.columns["t_s"][: len(setpoints)], "setpoint_deg": setpoints.T[places]}
        series = series_of(self._config(config, rows[places]), columns)
        return series.setpoint_changes.T[series.step_rows]

    def _record(self, terms: Terms, series: Series, ending: Ending, rows: Rows) -> None:
        judgement = judge(terms, series, ending)
        judged = {each.measure: each.value for each in reversed(judgement.outcomes)}
        self._outcomes.measured(rows, judged | judgement.measures)
        flags = [np.broadcast_to(problem.runs, len(rows)) for problem in judgement.problems]
        for same in alike(np.arange(len(rows)), flags):
            self._outcomes.judged(rows[same], *judgement.verdict(same[0]))


def alike(rows: Rows, traits: Iterable[NDArray[np.generic]]) -> list[Rows]:
    """The rows in groups that have the same traits. Each trait has a value for each row."""
    traits = list(traits)
    if not traits or len(rows) < 2:
        return [rows] if len(rows) else []
    order = np.lexsort(traits)
    changes = np.any([trait[order][1:] != trait[order][:-1] for trait in traits], axis=0)
    return np.split(rows[order], np.flatnonzero(changes) + 1)


def singly(rows: Rows) -> list[Rows]:
    return list(rows[:, None])


def _together(config: Config, rows: Rows) -> bool:
    return config.ship.runs_on_arrays and len(rows) >= MIN_TOGETHER


def _helm(config: Config, xp: Maths) -> Helm:
    """Figures are rounded as the link would round them, since that dithers the rudder."""
    gains, rounding = Gains(**config.emulator.given_gains()), config.link.rounding
    assert rounding, "any other link needs whole trials"
    law = heading_autopilot(config, gains, 1 / config.loop.rate_hz, xp)
    whole: Callable[[float], float] = round if xp is FLOATS else np.rint
    angle, rate, told = rounding.angle_deg * DEG, rounding.rate_deg_s * DEG, State()
    to_si, motor = rounding.angle_deg * config.channels()[0].to_si, config.rudder.drive != "angle"

    def helm(state: State) -> Order:
        told.time = state.time
        told.setpoint = whole(state.setpoint / angle) * angle
        told.heading = whole(state.heading / angle) * angle
        told.yaw_rate = whole(state.yaw_rate / rate) * rate
        if motor:
            told.rudder = whole(state.rudder / angle) * angle
        return {"rudder": whole(law(told)["rudder"] / rounding.angle_deg) * to_si}

    return helm


def _pieces(rows: Rows, max_runs: int) -> list[Rows]:
    return np.array_split(rows, -(-len(rows) // max(max_runs, 1)))


def _batches(groups: list[RunGroup]) -> Iterator[list[RunGroup]]:
    """Runs that step together, to the end of the longest, which comes first."""

    def max_runs(config: Config) -> int:
        return MAX_CELLS // (config.loop.last_tick + 1)

    by_times: dict[object, list[RunGroup]] = defaultdict(list)
    for config, rows in sorted(groups, key=lambda group: -group.config.loop.last_tick):
        times = tuple((event.at_s, event.for_s) for event in config.event)
        by_times[times] += [RunGroup(config, some) for some in _pieces(rows, max_runs(config))]
    for same in by_times.values():
        batch, runs = [same[0]], len(same[0].rows)
        for group in same[1:]:
            if runs + len(group.rows) > max_runs(batch[0].config):
                yield batch
                batch, runs = [], 0
            batch.append(group)
            runs += len(group.rows)
        yield batch


def _judged_alike(groups: list[RunGroup]) -> Iterator[tuple[Config, Rows]]:
    """Runs with the same end and criteria, by their places in the batch."""
    found: dict[bytes, tuple[Config, list[int]]] = {}
    start = 0
    for config, rows in groups:
        terms = msgspec.json.encode((config.loop, config.criteria))
        found.setdefault(terms, (config, []))[1].extend(range(start, start + len(rows)))
        start += len(rows)
    return ((config, np.array(places)) for config, places in found.values())
