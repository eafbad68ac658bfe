"""Hold many runs to the loader's checks and defaults, with a load for only a few of them."""

import contextlib
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from hil.base.errors import SettingError
from hil.config.keys import with_values
from hil.config.model import Config
from hil.record.samples import Array
from hil.studies.sweep.fidelity import Role
from hil.studies.sweep.lines import ResultLines, lines_of, refusal
from hil.studies.sweep.plan import SweepPlan, Values, pick
from hil.trial.array_runs import MIN_TOGETHER, ArrayRuns, Outcomes, Rows, RunGroup, alike, singly
from hil.trial.checks import check_step
from hil.trial.defaults import follows_turn_time
from hil.trial.turn_time import has_usual_step, turn_times
from hil.verdict.series import Flags


def direct_lines(plan: SweepPlan, runs: range) -> ResultLines:
    values = plan.values(runs)
    return lines_of(run_directly(plan, values), plan, values, runs)


def run_directly(plan: SweepPlan, values: Values) -> Outcomes:
    """With no link. A run that the loader refuses is INVALID, with the loader's reason."""
    runs = len(values[plan.axes[0].key])
    outcomes = Outcomes(plan.figures, runs)
    runner = ArrayRuns({key: values[key] for key in plan.varied(Role.PLANT, Role.SCRIPT)}, outcomes)
    for groups in _Loader(plan, values, outcomes).groups(np.arange(runs)):
        runner.run(groups)
    return outcomes


class _Loader:
    def __init__(self, plan: SweepPlan, values: Values, outcomes: Outcomes) -> None:
        self._plan, self._values, self._outcomes = plan, values, outcomes
        self._first = plan.first_config()

    def groups(self, rows: Rows) -> Iterator[list[RunGroup]]:
        """Each list has runs that agree in the keys which cannot be arrays."""
        for group in alike(rows, self._of(rows, Role.APART).values()):
            together = len(group) >= MIN_TOGETHER and self._first.ship.runs_on_arrays
            yield list(self._load(self._split(group) if together else singly(group)))

    def _load(self, groups: Iterable[Rows]) -> Iterator[RunGroup]:
        for rows in groups:
            try:
                yield RunGroup(self._plan.config(pick(self._values, rows[0])), rows)
            except SettingError as error:
                self._outcomes.judged(rows, *refusal(error))

    def _split(self, rows: Rows) -> list[Rows]:
        """Into groups that one load can speak for."""
        unchecked = with_values(self._first, pick(self._values, rows[0]))
        valid = self._passing(_is_valid, unchecked, rows)
        rows, doubtful = rows[valid], rows[~valid]
        traits = list(self._of(rows, Role.SCRIPT, Role.JUDGING).values())
        if len(rows) and follows_turn_time(unchecked, self._plan.table.get("loop", {})):
            traits.append(self._turn_times(unchecked, rows))
        return [*singly(doubtful), *alike(rows, traits)]

    def _passing(self, test: Callable[[Config], bool], unchecked: Config, rows: Rows) -> Flags:
        """Which runs' ship and gear pass a test. It is tried on all at once, and then on each."""
        values = self._of(rows, Role.PLANT)
        values = {k: v for k, v in values.items() if k.startswith(("ship.", "rudder."))}
        with contextlib.suppress(TypeError, ValueError):  # numpy's, where a check needs one number
            if test(with_values(unchecked, values)):
                return np.ones(len(rows), dtype=bool)
        held = np.zeros(len(rows), dtype=bool)
        for same in alike(np.arange(len(rows)), values.values()):
            held[same] = test(with_values(unchecked, pick(values, same[0])))
        return held

    def _turn_times(self, unchecked: Config, rows: Rows) -> Array:
        """NaN, which is like no other, where the loader must find it."""
        many = with_values(unchecked, self._of(rows, Role.PLANT, Role.SCRIPT))
        usual = self._passing(lambda config: has_usual_step(config.ship), unchecked, rows)
        return np.where(usual, turn_times(many, len(rows)), np.nan)

    def _of(self, rows: Rows, *roles: Role) -> Values:
        return {key: self._values[key][rows] for key in self._plan.varied(*roles)}


def _is_valid(config: Config) -> bool:
    try:
        config.ship.check()
        config.rudder.check()
        check_step(config)
    except SettingError:
        return False
    return True
