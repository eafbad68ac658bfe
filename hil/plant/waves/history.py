"""The waves' effects from tick to tick.

The components are summed only at knots in ship time, with cubics between. So the result is
cheap, smooth and the same at any loop rate, and the yaw rate is the yaw's exact derivative.
"""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from hil.base.maths import Maths
from hil.base.units import GRAVITY
from hil.plant.ships.interface import Ship, ShipSettings
from hil.plant.ships.loads import Load, Weather
from hil.plant.waves.sea_state import Effects, SeaState

FADE_S = 8.0  # from one sea to the next, and from calm water at the start
MAX_KNOT_S = 0.5
KNOT_PHASE = 2.0  # the most that a wave of twice the peak frequency moves between knots, in rad


class _Fade(NamedTuple):
    start_s: float
    sea: SeaState
    effects: Callable[[Ship, float, float], Effects]


def preload_waves() -> None:
    """The sums need numpy, which takes many ticks to load."""
    import_module("hil.plant.waves.field")


class Waves:
    """Keeps their load in `weather`. A ship that takes no load gets `helm`, a rudder angle."""

    def __init__(
        self, weather: Weather, ship: ShipSettings, seed: int, dt: float, xp: Maths
    ) -> None:
        self.elevation = self.angle = self.rate = self.helm = 0.0
        self._weather, self._ship, self._seed, self._dt, self._xp = weather, ship, seed, dt, xp
        self._tick, self._start_s, self._end_s = 0, 0.0, 0.0
        self._fades: list[_Fade] = []
        self._knot: Effects = [[0.0, 0.0]] * (6 if ship.dimensions() else 3)
        self._cubics = [(0.0, 0.0, 0.0, 0.0)] * len(self._knot)

    def change(self, sea: SeaState) -> None:
        """From the next whole second, which no knot has passed."""
        if not (self._fades or self._xp.any(sea.has_waves)):
            return
        from hil.plant.waves.field import WaveField

        start_s = math.ceil((self._tick + 1) * self._dt - 1e-9) if self._tick else 0
        if not self._fades:
            self._end_s = self._tick * self._dt
        earlier = [fade for fade in self._fades if fade.start_s < start_s]
        field = WaveField(sea, self._ship, self._seed)
        self._fades = [*earlier, _Fade(start_s, sea, field.effects)]

    def step(self, ship: Ship) -> None:
        """Before the ship's own step."""
        self._tick += 1
        if not self._fades:
            return
        time = self._tick * self._dt
        if self._xp.any(due := time > self._end_s + 1e-9):
            self._add_knot(ship, time, due)
        t = time - self._start_s
        (a, b, c, d), (e, f, g, h), *loads = self._cubics
        self.elevation = a + t * (b + t * (c + t * d))
        self.angle, self.rate = e + t * (f + t * (g + t * h)), f + t * (2 * g + 3 * t * h)
        t = t - self._dt / 2  # a load is held over the step
        held = [a + t * (b + t * (c + t * d)) for a, b, c, d in loads]
        if len(held) == 1:
            self.helm = held[0]
        else:
            self._weather.wave_load = Load(held[0], held[1], 0.0, held[2], 0.0, held[3])

    def _add_knot(self, ship: Ship, time: float, due: bool) -> None:
        """In a sweep, each run has the knots that it would have alone."""
        xp, where = self._xp, self._xp.where
        while len(self._fades) > 1 and time > self._fades[1].start_s + FADE_S:
            del self._fades[0]
        spacing = self._spacing(ship.speed)
        end_s = where(spacing > self._dt, -xp.floor((1e-9 - time) / spacing) * spacing, time)
        knot = self._effects(ship, end_s, end_s - time + self._dt)
        span = where(due, end_s - self._end_s, 1.0)
        cubics = []
        for (first, first_rate), (last, last_rate) in zip(self._knot, knot, strict=True):
            mean_rate = (last - first) / span
            bend = (first_rate + last_rate - 2 * mean_rate) / span
            cubics.append((first, first_rate, (mean_rate - first_rate) / span - bend, bend / span))
        if due is not True:
            cubics, knot = self._only(due, cubics, self._cubics), self._only(due, knot, self._knot)
        self._cubics, self._knot = cubics, knot
        self._start_s = where(due, self._end_s, self._start_s)
        self._end_s = where(due, end_s, self._end_s)

    def _only(self, due: bool, new: list[Any], old: list[Any]) -> list[Any]:
        return [
            [self._xp.where(due, a, b) for a, b in zip(*pair, strict=True)]
            for pair in zip(new, old, strict=True)
        ]

    def _spacing(self, speed: float) -> float:
        """A power of two, short enough for head seas."""
        xp, spacing = self._xp, MAX_KNOT_S
        for _, sea, _ in self._fades:
            omega = 2 * math.tau / sea.period
            longest = KNOT_PHASE / (omega + omega * omega * abs(speed) / GRAVITY)
            while xp.any(halve := sea.has_waves & (spacing > xp.maximum(longest, self._dt))):
                spacing = xp.where(halve, spacing / 2, spacing)
        return spacing

    def _effects(self, ship: Ship, time: float, lead_s: float) -> Effects:
        blend = [[0.0, 0.0]] * len(self._knot)
        for start_s, _, effects in self._fades:
            new = effects(ship, time, lead_s)
            x = self._xp.clip((time - start_s) / FADE_S, 0.0, 1.0)
            if not self._xp.any(x < 1):
                blend = new
                continue
            share, growth = x * x * (3 - 2 * x), 6 * x * (1 - x) / FADE_S
            blend = [
                [a + share * (b - a), a_rate + share * (b_rate - a_rate) + growth * (b - a)]
                for (a, a_rate), (b, b_rate) in zip(blend, new, strict=True)
            ]
        return blend
