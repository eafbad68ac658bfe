"""Hold many runs to the loader's checks and defaults, with a load for only a few of them."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hil.base.errors import SettingError
from hil.base.maths import arrays
from hil.config.checks import check_step
from hil.config.defaults import follows_pace
from hil.config.model import Config
from hil.plant.pace import PACE_STEP_S, as_pace, hard_turn, pace_step
from hil.record.samples import Array
from hil.studies.sweep.fidelity import Role
from hil.studies.sweep.keys import with_values
from hil.studies.sweep.outcomes import Outcomes, Rows
from hil.studies.sweep.plan import Plan, Values, pick

FEWEST_TOGETHER = 12  # an array's overhead is worth about this many ships


class Kin(NamedTuple):
    """Runs whose configs are this one, but for the keys that may be arrays."""

    config: Config
    rows: Rows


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


class Unanimous(np.ndarray[Any, Any]):
    """Values that take a branch only if all would. So one pass of a check can clear them all."""

    def __bool__(self) -> bool:
        plain = np.asarray(self)
        if plain.all() != plain.any():
            raise ValueError("the runs part ways here")
        return bool(plain.all())


class Loader:
    """A run that the loader refuses is left INVALID, with the loader's reason."""

    def __init__(self, plan: Plan, values: Values, outcomes: Outcomes) -> None:
        self._plan, self._values, self._outcomes = plan, values, outcomes
        self._first = plan.first_config()

    def groups(self, rows: Rows) -> Iterator[list[Kin]]:
        """Each list has runs that agree in the keys which cannot be arrays."""
        for group in alike(rows, self._of(rows, Role.APART).values()):
            few = len(group) < FEWEST_TOGETHER
            yield list(self._load(singly(group) if few else self._split(group)))

    def _load(self, groups: Iterable[Rows]) -> Iterator[Kin]:
        for rows in groups:
            try:
                yield Kin(self._plan.config(pick(self._values, rows[0])), rows)
            except SettingError as error:
                self._outcomes.refused(rows, error)

    def _split(self, rows: Rows) -> list[Rows]:
        """Into groups that one load can speak for."""
        unchecked = with_values(self._first, pick(self._values, rows[0]))
        sound = self._passing(_is_sound, unchecked, rows)
        rows, doubtful = rows[sound], rows[~sound]
        traits = list(self._of(rows, Role.SCRIPT, Role.JUDGING).values())
        if len(rows) and follows_pace(unchecked, self._plan.table.get("loop", {})):
            traits.append(self._paces(unchecked, rows))
        return [*singly(doubtful), *alike(rows, traits)]

    def _passing(
        self, test: Callable[[Config], bool], unchecked: Config, rows: Rows
    ) -> NDArray[np.bool_]:
        """Which runs' ship and gear pass a test that was written for one."""
        values = self._of(rows, Role.PLANT)
        values = {k: v for k, v in values.items() if k.startswith(("ship.", "rudder."))}
        with contextlib.suppress(TypeError, ValueError):
            if test(with_values(unchecked, {k: v.view(Unanimous) for k, v in values.items()})):
                return np.ones(len(rows), dtype=bool)
        held = np.zeros(len(rows), dtype=bool)
        for same in alike(np.arange(len(rows)), values.values()):
            held[same] = test(with_values(unchecked, pick(values, same[0])))
        return held

    def _paces(self, unchecked: Config, rows: Rows) -> Array:
        """NaN, which is like no other, where the loader must find it."""
        many = with_values(unchecked, self._of(rows, Role.PLANT, Role.SCRIPT))
        steps, turning = np.ones(len(rows), dtype=int), np.ones(len(rows), dtype=bool)
        for turned in hard_turn(many.ship, many.rudder, PACE_STEP_S, arrays()):
            turning &= np.logical_not(turned)
            if not turning.any():
                break
            steps += turning
        usual = self._passing(lambda config: pace_step(config.ship) == PACE_STEP_S, unchecked, rows)
        paces = [as_pace(count * PACE_STEP_S) for count in steps.tolist()]
        return np.where(usual & ~turning, paces, np.nan)

    def _of(self, rows: Rows, *roles: Role) -> Values:
        return {key: self._values[key][rows] for key in self._plan.varied(*roles)}


def _is_sound(config: Config) -> bool:
    try:
        config.ship.check()
        config.rudder.check()
        check_step(config)
    except SettingError:
        return False
    return True
