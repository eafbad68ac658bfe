"""The rigid body in motion, and J(η): two ways to hold its attitude, with the same methods."""

import math
from dataclasses import dataclass

from hil.base.maths import Maths
from hil.base.units import DEG, KNOT, short_way
from hil.plant.integrators import INTEGRATORS, Vector
from hil.plant.ships.interface import Ship, Weather
from hil.plant.ships.rigid_body.forces import NO_FORCE, Forces
from hil.plant.ships.rigid_body.hull import ROLL, SURGE, RigidBodyKeys
from hil.plant.ships.rigid_body.matrices import Matrix, times, transposed
from hil.plant.thrusters import FORCES

_VERTICAL = 1e-9  # the cosine of a pitch at which the bow points to no heading

TERMS = ("coriolis", "damping", "restoring", "control", "wind", "waves")
_COLUMNS = (
    *("speed_kn", "surge_m_s", "sway_m_s"),
    *("roll_deg", "roll_rate_deg_s"),
    *("pitch_deg", "pitch_rate_deg_s", "heave_m_s", "depth_m"),
)
_COLUMN_COUNTS = {3: 3, 4: 5, 6: 9}


@dataclass
class Level:
    """Roll and heading, for a hull that is held level fore and aft."""

    xp: Maths

    def from_angles(self, roll: float, pitch: float, heading: float) -> Vector:
        return roll, heading

    def angles(self, attitude: Vector, last_heading: float) -> Vector:
        """Roll, pitch, and a heading that goes on from the last one without wrapping."""
        return attitude[0], 0.0, attitude[1]

    def rotation(self, attitude: Vector) -> Matrix:
        """From the hull's axes to north, east and down."""
        xp, (roll, heading) = self.xp, attitude
        cos, sin, upright, heeled = xp.cos(heading), xp.sin(heading), xp.cos(roll), xp.sin(roll)
        return (
            (cos, -sin * upright, sin * heeled),
            (sin, cos * upright, -cos * heeled),
            (0.0, heeled, upright),
        )

    def rates(self, attitude: Vector, p: float, q: float, r: float) -> Vector:
        return p, r * self.xp.cos(attitude[0])


@dataclass
class Quaternion:
    """Any attitude. The quaternion's length does not matter, so its drift does no harm."""

    xp: Maths

    def from_angles(self, roll: float, pitch: float, heading: float) -> Vector:
        (cr, sr), (cp, sp), (ch, sh) = (
            (self.xp.cos(angle / 2), self.xp.sin(angle / 2)) for angle in (roll, pitch, heading)
        )
        return (
            cr * cp * ch + sr * sp * sh,
            sr * cp * ch - cr * sp * sh,
            cr * sp * ch + sr * cp * sh,
            cr * cp * sh - sr * sp * ch,
        )

    def angles(self, attitude: Vector, last_heading: float) -> Vector:
        xp, (north, east, down) = self.xp, self.rotation(attitude)
        swing = short_way(xp.atan2(east[0], north[0]) - last_heading)
        # Over the top of a loop, pitch goes on past 90°, in place of heading and roll jumping.
        over_the_top = (down[2] < 0) & (abs(swing) > math.pi / 2)
        swing = xp.where(over_the_top, short_way(swing + math.pi), swing)
        heading = last_heading + xp.where(xp.hypot(north[0], east[0]) < _VERTICAL, 0.0, swing)
        cos, sin = xp.cos(heading), xp.sin(heading)
        roll = xp.atan2(north[2] * sin - east[2] * cos, east[1] * cos - north[1] * sin)
        return roll, xp.atan2(-down[0], north[0] * cos + east[0] * sin), heading

    def rotation(self, attitude: Vector) -> Matrix:
        w, x, y, z = attitude
        s = 2 / (w * w + x * x + y * y + z * z)
        return (
            (1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y)),
            (s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x)),
            (s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y)),
        )

    def rates(self, attitude: Vector, p: float, q: float, r: float) -> Vector:
        w, x, y, z = attitude
        return (
            (-x * p - y * q - z * r) / 2,
            (w * p + y * r - z * q) / 2,
            (w * q + z * p - x * r) / 2,
            (w * r + x * q - y * p) / 2,
        )


class RigidBody(Ship):
    """The state is ν through the water, then north, east and depth, then the attitude.

    In a uniform current the equation holds for that ν as it does in still water.
    """

    def __init__(self, hull: RigidBodyKeys, dt: float, xp: Maths) -> None:
        super().__init__(hull, dt, xp)
        self.forces = Forces(hull, xp)
        self._integrate = INTEGRATORS[hull.method]
        self._dives = hull.dof == 6
        self._attitude = Quaternion(xp) if self._dives else Level(xp)
        self._has_thrust, keeps_station = "speed" in hull.holds(), "position" in hull.holds()
        self._keeps_own_speed = not (self._has_thrust or keeps_station)
        self._positions: Vector = [0.0] * len(hull.channels())
        # A vessel on station starts at rest over the ground; any other is carried by the current.
        self._current: Vector | None = (0.0, 0.0, 0.0) if keeps_station else None
        self._loads: Matrix = NO_FORCE, NO_FORCE
        self._resistance, self._steady_thrust = hull.resistance, 0.0

        self._logged_axes = hull.free_axes if hull.log_terms else ()
        self._count = _COLUMN_COUNTS[hull.dof]
        self.columns = _COLUMNS[: self._count] + tuple(
            f"{term}_{FORCES[axis].lower()}_{'n' if axis < ROLL else 'nm'}"
            for term in TERMS
            for axis in self._logged_axes
        )
        self.place((0.0,) * 6, 0.0, 0.0, hull.depth_m)
        self.set_speed(hull.speed_kn * KNOT)

    def place(self, velocity: Vector, roll: float, pitch: float, depth: float) -> None:
        """Give the hull this motion, where it is and on its heading."""
        attitude = self._attitude.from_angles(roll, pitch, self.heading)
        self.state: Vector = [*velocity, self.north, self.east, depth, *attitude]
        self._observe()

    def set_speed(self, speed: float) -> None:
        # The whole motion is scaled, or a slowed hull would keep the swing of a fast one.
        moving = self.state[SURGE] > 0
        ratio = self.xp.where(moving, speed, 0.0) / self.xp.where(moving, self.state[SURGE], 1.0)
        self.state = [speed, *(x * ratio for x in self.state[1:6]), *self.state[6:]]
        if self._keeps_own_speed:
            self._steady_thrust = self._resistance(speed)
        self._observe()

    def step(self, before: Vector, after: Vector, weather: Weather) -> None:
        self._apply_weather(weather)
        self.state = self._integrate(self.slope, self.state, before, after, self.dt)
        self._positions = after
        self._observe()

    def set_weather(self, weather: Weather) -> None:
        self._apply_weather(weather)
        self._observe()

    def failures(self) -> dict[str, bool]:
        return {"capsized": not self._dives and abs(self.roll) > 90 * DEG} | super().failures()

    def row(self) -> tuple[float, ...]:
        row = (
            *(self.speed / KNOT, self.state[0], self.state[1]),
            *(self.roll / DEG, self.roll_rate / DEG),
            *(self.pitch / DEG, self.pitch_rate / DEG, self.heave, self.depth),
        )[: self._count]
        if not self._logged_axes:
            return row
        terms = self._terms(self.state, self._attitude.rotation(self.state[9:]), self._positions)
        return row + tuple(term[axis] for term in terms for axis in self._logged_axes)

    def slope(self, state: Vector, positions: Vector) -> Vector:
        rotation = self._attitude.rotation(state[9:])
        terms = zip(*self._terms(state, rotation, positions), strict=True)
        return (
            *times(self.forces.inverse_mass, list(map(sum, terms))),
            *self._over_ground(state, rotation),
            *self._attitude.rates(state[9:], *state[3:6]),
        )

    def _terms(self, state: Vector, rotation: Matrix, positions: Vector) -> Matrix:
        """In the order of `TERMS`."""
        forces, velocity = self.forces, state[:6]
        return (
            forces.coriolis(velocity),
            forces.damping(velocity),
            forces.restoring(rotation[2], state[8]),
            forces.control(state[SURGE], positions, self._steady_thrust),
            *self._loads,
        )

    def _over_ground(self, state: Vector, rotation: Matrix) -> Vector:
        north, east, down = times(rotation, state[:3])
        current = self._current or NO_FORCE
        return north + current[0], east + current[1], down if self._dives else 0.0

    def _apply_weather(self, weather: Weather) -> None:
        """A change of current leaves the velocity over the ground as it is."""
        xp, last = self.xp, self._current
        self._current = current = weather.current_north, weather.current_east, 0.0
        self._loads = weather.wind_load, weather.wave_load
        if last and xp.any(abs(current[0] - last[0]) + abs(current[1] - last[1])):
            to_hull = transposed(self._attitude.rotation(self.state[9:]))
            u, v, w = times(to_hull, [old - new for old, new in zip(last, current, strict=True)])
            change = u, v, w if self._dives else 0.0
            self.state = [*(self.state[i] + change[i] for i in range(3)), *self.state[3:]]

    def _observe(self) -> None:
        xp, state = self.xp, self.state
        u, v, self.heave, self.roll_rate, self.pitch_rate, self.yaw_rate = state[:6]
        self.north, self.east, self.depth = state[6:9]
        self.roll, self.pitch, self.heading = self._attitude.angles(state[9:], self.heading)
        rotation = self._attitude.rotation(state[9:])
        self.north_rate, self.east_rate, _ = self._over_ground(state, rotation)
        speed = xp.hypot(xp.hypot(u, v), self.heave)
        # With no sign, an autopilot whose thrust is reversed could meet its speed by going astern.
        self.speed = xp.where(u < 0, -speed, speed) if self._has_thrust else speed
