"""One steady sea, and its effects on a box with the ship's main dimensions.

Arrays have the runs of a sweep, if any, on their first axis, and the components on their last.
"""

import math
from typing import Any

import numpy as np

from hil.base.units import GRAVITY
from hil.plant.ships.interface import Ship, ShipSettings
from hil.plant.ships.loads import WATER_DENSITY, Dimensions
from hil.plant.waves.sea_state import Effects, SeaState
from hil.plant.waves.spectrum import Array, components

# A ship with no hull is taken to have the proportions and the rudder of a cargo ship.
ASSUMED_LENGTH_M, LENGTH_IN_BEAMS, LENGTH_IN_DRAUGHTS = 50.0, 6.5, 18.0
RUDDER_MOMENT = 0.0014  # for each radian, over ½ρU²L³
MIN_FROUDE = 0.1  # keeps a moment finite as a rudder angle, on a ship that stops
DRIFT_LEAD = 0.1  # lengths from midships to the drift force, towards the end that meets the waves

_VALUE, _RATE = np.array([[1], [0]]), np.array([[0], [1j]])


class WaveField:
    def __init__(self, sea: SeaState, ship: ShipSettings, seed: int) -> None:
        unit, hull = components(sea.spectrum, seed), ship.dimensions()
        length = ASSUMED_LENGTH_M if ship.length_m is None else ship.length_m
        box = hull or Dimensions(length, length / LENGTH_IN_BEAMS, length / LENGTH_IN_DRAUGHTS, 0.0)
        self._box, self._takes_load, self._phase = box, hull is not None, unit.phase
        self._omega = _each(math.tau / sea.period) * unit.frequency
        self._k = k = self._omega**2 / GRAVITY
        self._towards = np.exp(1j * (_each(sea.towards) + _each(sea.spread) * unit.direction))
        self._k_north, self._k_east = k * self._towards.real, k * self._towards.imag
        self._amplitude = _each(sea.height / 4) * unit.amplitude
        self._half_length, self._half_beam = k * _each(box.length / 2), k * _each(box.beam / 2)
        kd = k * _each(box.draught)
        self._slope = k * self._amplitude * -np.expm1(-kd) / kd  # the mean over the draught
        self._reflected = self._amplitude * (-np.expm1(-2 * kd)) ** 1.5
        self._given_yaw = None
        if sea.yaw is not None:  # with the sea's peak, but without its ripples
            shape = unit.amplitude / (1 + (unit.frequency / 1.5) ** 4)
            self._given_yaw = _each(sea.yaw) * shape / np.sqrt(np.sum(shape**2) / 2)

    def effects(self, ship: Ship, time: float, lead_s: float) -> Effects:
        """At `time`, which is `lead_s` on from where the ship now is."""
        north_rate, east_rate = _each(ship.north_rate), _each(ship.east_rate)
        phase_rate = self._k_north * north_rate + self._k_east * east_rate - self._omega
        phase = (
            self._k_north * _each(ship.north + ship.north_rate * lead_s)
            + self._k_east * _each(ship.east + ship.east_rate * lead_s)
            + (self._phase - self._omega * _each(time))
        )
        waves = np.exp(1j * phase) * (_VALUE + _RATE * phase_rate)

        def total(amplitudes: Array) -> Any:
            """The complex sum and its rate. The real part is in phase with the elevation."""
            sums = np.vecdot(amplitudes, waves)
            return sums.tolist() if sums.ndim == 1 else sums.T

        off_bow = self._towards * np.exp(-1j * _each(ship.heading + ship.yaw_rate * lead_s))
        ahead, abeam = off_bow.real, off_bow.imag
        quartering, slope, reflected = ahead * abeam, self._slope, self._reflected
        if np.any(ship.depth) if isinstance(ship.depth, np.ndarray) else ship.depth > 0:
            decay = np.exp(-self._k * _each(np.maximum(ship.depth, 0.0)))
            slope, reflected = slope * decay, reflected * decay

        # The pressure's mean along the hull, and its first moment. Both are 1 in long waves.
        along, across = abs(self._half_length * ahead) + 1e-4, abs(self._half_beam * abeam) + 1e-4
        mean = np.sin(along) / along
        felt = slope * np.sin(across) / across
        turning = felt * quartering * (mean - np.cos(along)) / (along * along / 3)
        # A free hull would yaw by turning·(ω/ωe)², which has no bound as it keeps pace with a wave.
        # That is split into a bounded yaw, and a moment that is left to the ship's own model.
        yawing = 2 / (1 + (phase_rate / self._omega) ** 2)
        slow = np.maximum(yawing - 1, 0.0)

        envelope, envelope_rate = total(reflected)

        def drift(shares: Array, scale: float) -> list[float]:
            part, rate = (each.conjugate() for each in total(reflected * shares))
            products = envelope * part, envelope_rate * part + envelope * rate
            return [WATER_DENSITY * GRAVITY / 2 * scale * each.real for each in products]

        box = self._box
        elevation = [each.real for each in total(self._amplitude)]
        drift_moment = drift(quartering, -DRIFT_LEAD * box.length**2)
        if self._given_yaw is None:
            yaw = [-each.real for each in total(turning * yawing)]
        else:
            yaw = [each.imag for each in total(self._given_yaw)]

        if not self._takes_load:
            speed = ship.xp.maximum(ship.speed, MIN_FROUDE * (GRAVITY * box.length) ** 0.5)
            rudder = RUDDER_MOMENT * WATER_DENSITY / 2 * speed**2 * box.length**3
            cross_flow = total(slope * slow * abeam / self._omega)
            helm = [
                moment / rudder - GRAVITY * flow.real / speed
                for moment, flow in zip(drift_moment, cross_flow, strict=True)
            ]
            return [elevation, yaw, helm]

        weight, pushing = box.mass * GRAVITY, felt * mean
        surge = [weight * each.imag for each in total(pushing * ahead)]
        sway = [weight * each.imag for each in total(pushing * abeam)]
        moment = [weight * box.length**2 / 12 * n.real for n in total(turning * slow * self._k)]
        return [
            elevation,
            yaw,
            _added(surge, drift(ahead, box.beam)),
            _added(sway, drift(abeam, box.length)),
            [box.metacentric_height * each for each in sway],
            _added(moment, drift_moment),
        ]


def _each(value: Any) -> Any:
    """A value for each run, ready to meet those for each component."""
    return value[:, None, None] if isinstance(value, np.ndarray) and value.ndim else value


def _added(first: list[float], second: list[float]) -> list[float]:
    return [first[0] + second[0], first[1] + second[1]]
