"""A sweep, checked and ready to run. It is plain data, so other processes can be sent it."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import product

import msgspec
import numpy as np

from hil.base.errors import SettingError, UsageError
from hil.base.rng import stream
from hil.config.keys import look_up, with_values
from hil.config.layers import stack_layers
from hil.config.model import Config
from hil.config.ship_presets import with_linear_presets
from hil.config.sources import Layer, Source, Table, read_layer
from hil.record.samples import Array
from hil.studies.sweep.axes import NORMAL_CUT, SweepAxis, count_runs
from hil.studies.sweep.fidelity import Role, role_of, why_trials
from hil.trial.build import log_columns, meets_waves
from hil.trial.emulator import emulator_gains, wave_filter_keys
from hil.trial.load import load_config
from hil.verdict.criteria import REACTIONS
from hil.verdict.limits import MARGINS, each_limit
from hil.verdict.measures import MEASURES

MAX_CORNERS = 32
GRID_DIGITS, DRAWN_DIGITS = 9, 5  # of the range, so that a value prints as what it is

Values = dict[str, Array]
"""For each varied key, its value in each of some runs."""


class SweepPlan(msgspec.Struct, kw_only=True):
    table: Table  # the layers merged, with the gains fixed and no other default filled in
    axes: list[SweepAxis]
    samples: int | None  # runs drawn at random, in place of the grid
    seed: int
    roles: dict[str, Role] = {}
    figures: list[str] = []  # the columns after the verdict
    why_trials: str = ""
    ticks: int = 0  # of the first run

    @property
    def runs(self) -> int:
        return count_runs(self.axes, self.samples)

    def varied(self, *roles: Role) -> list[str]:
        return [axis.key for axis in self.axes if not roles or self.roles[axis.key] in roles]

    def values(self, runs: range) -> Values:
        if self.samples:
            return {axis.key: _drawn(axis, self.seed, runs) for axis in self.axes}
        # The first key changes slowest, except that runs which can step together stay together.
        nested = sorted(self.axes, key=lambda axis: self.roles[axis.key] is not Role.APART)
        places = np.unravel_index(np.arange(runs.start, runs.stop), [a.count for a in nested])
        by_axis = dict(zip(nested, places, strict=True))
        return {axis.key: _on_grid(axis, by_axis[axis].astype(float)) for axis in self.axes}

    def settings_of(self, run: int) -> dict[str, float]:
        return pick(self.values(range(run, run + 1)), 0)

    def config(self, settings: Mapping[str, float]) -> Config:
        """That of one run: what `hil run` would load with these as `--set`."""
        place = ", ".join(f"{key}={value}" for key, value in settings.items())
        return load_config(Layer(f"With {place}", with_values(self.table, settings)))

    def first_config(self) -> Config:
        """At a corner that is known to load. It has every table that a varied key lies in."""
        return self.config(self.first_corner())

    def first_corner(self) -> dict[str, float]:
        return {axis.key: _plain(axis.low) for axis in self.axes}

    def learn_from(self, corner: Config) -> None:
        """Fill in what only a loaded config tells."""
        self.roles = {axis.key: role_of(axis, corner) for axis in self.axes}
        self.figures, self.ticks = _figures(corner), corner.loop.last_tick + 1
        self.why_trials = why_trials(corner, self.varied())


def pick(values: Values, index: int) -> dict[str, float]:
    return {key: _plain(float(each[index])) for key, each in values.items()}


def make_plan(
    *sources: Source,
    axes: Sequence[SweepAxis],
    samples: int | None = None,
    port: str | None = None,
    sets: Iterable[str] = (),
) -> SweepPlan:
    sets = (*sets, "loop.clock=lockstep")
    varied = Layer("--vary", with_values({}, {axis.key: axis.low for axis in axes}))
    sources = tuple(with_linear_presets([*map(read_layer, sources), varied])[:-1])
    base = load_config(*sources, port=port, sets=sets)
    table = stack_layers(*sources, port=port, sets=sets).table
    if base.link.start == "enter" or base.link.needs_person:
        raise UsageError("A sweep runs with no person by. Remove link.start and link.setpoint.")
    if any(axis.key.lower().startswith("event.") for axis in axes):
        table.setdefault("event", base.as_layer()["event"])
    if base.link.emulated and "rudder" in base.ship.channels():
        table["emulator"] = table.get("emulator", {}) | _fixed_emulator(base, axes)

    plan = SweepPlan(table=table, axes=list(axes), samples=samples, seed=base.seed)
    layer = plan.first_config().as_layer()
    plan.axes = [_respelled(axis, layer) for axis in axes]
    for axis in plan.axes:
        _check_axis(axis, plan.varied(), base)
    corner, *_ = map(plan.config, _corners(plan.axes))
    plan.learn_from(corner)
    return plan


def _fixed_emulator(base: Config, axes: Sequence[SweepAxis]) -> Table:
    """One autopilot for all runs. Fixing its gains must not turn its wave filter off."""
    keys, filters = " ".join(axis.key.lower() for axis in axes), base.emulator.wave_filter
    if filters is None:
        waves = meets_waves(base) or re.search(r"sea\.(state|wave_height|wave_yaw)", keys)
        filters = bool(waves) and not (base.emulator.given_gains() or "emulator.k" in keys)
    return asdict(emulator_gains(base)) | (wave_filter_keys(base) if filters else {})


def _plain(value: float) -> float:
    """A whole number as an int, which every numeric key takes."""
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _respelled(axis: SweepAxis, layer: Table) -> SweepAxis:
    key, value = look_up(layer, axis.key)
    if not isinstance(value, int | float):
        raise SettingError(key, "is not a number, so it cannot be varied.", "--vary")
    return msgspec.structs.replace(axis, key=key, whole=isinstance(value, int))


def _check_axis(axis: SweepAxis, keys: list[str], base: Config) -> None:
    if keys.count(axis.key) > 1:
        raise SettingError(axis.key, "is varied twice. Keep one.", "--vary")
    if axis.key.startswith("emulator.") and not base.link.emulated:
        problem = "is the built-in autopilot's, which is not steering."
        raise SettingError(axis.key, problem, "--vary")
    if axis.whole and axis.count and (_on_grid(axis, np.arange(float(axis.count))) % 1).any():
        span = abs(axis.high - axis.low)
        problem = f"takes whole numbers. List them, or take all {math.floor(span) + 1}."
        raise SettingError(axis.key, problem, "--vary")


def _corners(axes: Sequence[SweepAxis]) -> Iterator[dict[str, float]]:
    """Most wrong ranges show here. What shows only within them makes INVALID rows."""
    every = list(product(*(dict.fromkeys((axis.low, axis.high)) for axis in axes)))
    chosen = stream(0, "corners").sample(every, min(len(every), MAX_CORNERS))
    for corner in dict.fromkeys((every[0], every[-1], *chosen)):
        yield {axis.key: _plain(value) for axis, value in zip(axes, corner, strict=True)}


def _figures(config: Config) -> list[str]:
    columns = log_columns(config)
    measures = [
        name
        for name, measure in MEASURES.items()
        if (bool(config.criteria.get(name)) if measure.on_request else measure.column in columns)
    ]
    judged = [name for name, _, _ in each_limit(config.criteria) if name in REACTIONS]
    return list(dict.fromkeys((*measures, *(MARGINS if config.probe else ()), *judged)))


def _on_grid(axis: SweepAxis, places: Array) -> Array:
    if axis.listed:
        return np.take(axis.listed, places.astype(int))
    return _along(axis, places / (axis.count - 1), GRID_DIGITS)


def _drawn(axis: SweepAxis, seed: int, runs: range) -> Array:
    """From the runs' numbers alone: so chunks and resumed sweeps agree."""
    bits = np.random.PCG64(stream(seed, f"sweep.{axis.key}").getrandbits(64))
    shares = np.random.Generator(bits.advance(runs.start)).random(len(runs))
    if axis.count:
        return _on_grid(axis, np.floor(shares * axis.count))
    if axis.spread == "normal":
        shares = _bell(shares)
    if axis.whole and axis.spread == "even":
        return np.asarray(min(axis.low, axis.high) + shares * (abs(axis.high - axis.low) + 1) // 1)
    values = _along(axis, shares, DRAWN_DIGITS)
    return values.round() if axis.whole else values


def _bell(shares: Array) -> Array:
    from statistics import NormalDist

    normal = NormalDist(0.5, 0.5 / NORMAL_CUT)
    tail = normal.cdf(0.0)
    return np.array([normal.inv_cdf(share) for share in tail + shares * (1 - 2 * tail)])


def _along(axis: SweepAxis, shares: Array, digits: int) -> Array:
    low, high = axis.low, axis.high
    values, scale = low + (high - low) * shares, abs(high - low)
    if axis.spread == "log":
        values, scale = low * (high / low) ** shares, min(abs(low), abs(high), scale)
    decimals = min(digits - math.floor(math.log10(scale)), 200)
    return np.asarray(values.round(decimals).clip(min(low, high), max(low, high)) + 0.0)
