"""The `rigid-body` model: what it refuses, and its linearisation."""

from typing import get_args

from msgspec.structs import replace

from hil.base.errors import SettingError
from hil.base.maths import FLOATS, Maths
from hil.base.units import KNOT
from hil.plant.integrators import Vector
from hil.plant.ships.interface import Ship
from hil.plant.ships.rigid_body.body import RigidBody
from hil.plant.ships.rigid_body.forces import (
    FORCES,
    FREE_AXES,
    PITCH,
    ROLL,
    SWAY,
    THRUSTER_AXES,
    VELOCITIES,
    YAW,
    mass_matrix,
)
from hil.plant.ships.rigid_body.hull import Actuator, Hull
from hil.plant.ships.rigid_body.matrices import Matrix, pivots, spectral_radius, transposed
from hil.plant.ships.second_order import Steering

_ON_STATION = {"force_x", "force_y", "moment_n"}
_NUDGE = 1e-7
_LINEAR_STATES = 9  # ν, roll, pitch and depth


class RigidBodySettings(Hull, kw_only=True):
    """A rigid body in 3, 4 or 6 degrees of freedom, with surfaces or thrusters. Derivatives are in
    SI and radians: X, Y, Z, K, M and N act forward, to starboard, down, and about those axes."""

    def check(self) -> None:
        self._check_actuators()
        self._check_mass()
        self._check_surfaces()
        if self.dof > 3 and self.GM_m is None and self.zg_m < 0:
            raise SettingError("ship.GM_m", "is missing, and with zg_m below 0 the hull capsizes.")
        if self.waterplane_m2 and (self.depth_m or "stern_plane" in self.actuators):
            raise SettingError(
                "ship.waterplane_m2", "holds the hull at the surface. Set it to 0 to submerge."
            )
        if self.weather_helm_deg and ("rudder" not in self.actuators or self.side_area_m2):
            raise SettingError(
                "ship.weather_helm_deg",
                "is only for a vessel with a rudder and no side_area_m2. Set it to 0.",
            )

    def build(self, dt: float, xp: Maths) -> Ship:
        return RigidBody(self, dt, xp)

    def channels(self) -> tuple[str, ...]:
        return tuple(name for name in get_args(Actuator) if name in self.actuators)

    def describe(self) -> str:
        mass = f"{self.mass_kg:g} kg" if self.mass_kg < 1e4 else f"{self.mass_kg / 1000:g} t"
        return f"rigid-body, {self.dof} DOF, {self.length_m:g} m, {mass}"

    def feels_wind(self) -> bool:
        return bool(self.front_area_m2 or self.side_area_m2 or self.weather_helm_deg)

    def holding_thrust(self) -> float:
        return self.resistance(self.speed_kn * KNOT)

    def fastest_pole(self) -> float:
        # Rounded, so that a rate of just ten times the pole is not refused for the search's error.
        return float(f"{spectral_radius([row[:_LINEAR_STATES] for row in self.linearised()]):.6g}")

    def nomoto(self) -> tuple[float, float]:
        if "rudder" not in self.actuators:
            raise SettingError("ship", "has no rudder, and so no K and T. Choose another vessel.")
        self._require_headway()
        return self._steering().nomoto()

    def yaw_response(self, s: complex) -> complex:
        return self._steering().response(s)

    def response(self, channel: str) -> tuple[float, float]:
        axis = THRUSTER_AXES.get(channel, PITCH)
        row = self.linearised()[axis]
        inertia = 1 / row[_LINEAR_STATES + self.channels().index(channel)]
        return inertia, -row[axis] * inertia

    def linearised(self) -> Matrix:
        """[A B] on a straight, level course. The states are ν, roll, pitch and depth."""
        body, free = RigidBody(self, 1.0, FLOATS), FREE_AXES[self.dof]
        trim = [body.speed, *[0.0] * 7, self.depth_m, *[0.0] * len(self.channels())]

        def rates(index: int, nudge: float) -> Vector:
            x = [value + nudge * (i == index) for i, value in enumerate(trim)]
            velocity = [x[axis] * (axis in free) for axis in range(6)]
            body.place(velocity, *x[6:_LINEAR_STATES])
            slope = body.slope(body.state, x[_LINEAR_STATES:])
            return *slope[:6], velocity[ROLL], velocity[PITCH], slope[8]

        def column(index: int) -> Vector:
            nudge = _NUDGE if index < _LINEAR_STATES else 1.0  # the inputs act linearly
            pairs = zip(rates(index, nudge), rates(index, -nudge), strict=True)
            return [(ahead - back) / (2 * nudge) for ahead, back in pairs]

        return transposed([column(index) for index in range(len(trim))])

    def _steering(self) -> Steering:
        """Sway and yaw alone. Roll changes neither K nor T1 + T2 − T3."""
        rows = replace(self, dof=3).linearised()
        return Steering(*(rows[i][j] for i in (YAW, SWAY) for j in (YAW, SWAY, _LINEAR_STATES)))

    def _check_actuators(self) -> None:
        given = set(self.actuators)
        steers = len(given & {"rudder", "moment_n"}) == 1 and given.isdisjoint(
            {"force_x", "force_y"}
        )
        if not steers and given != _ON_STATION:
            raise SettingError(
                "ship.actuators",
                "must have rudder or moment_n, with thrust and stern_plane if wanted; "
                "or else force_x, force_y and moment_n.",
            )
        if "stern_plane" in given and self.dof != 6:
            raise SettingError("ship.dof", "must be 6 for a vessel with a stern_plane.")
        if given & {"rudder", "stern_plane"} and "thrust" not in given:
            self._require_headway()
        if given == _ON_STATION and self.speed_kn:
            raise SettingError("ship.speed_kn", "must be 0 for a vessel that keeps station.")

    def _check_mass(self) -> None:
        mass, free = mass_matrix(self), FREE_AXES[self.dof]
        for axis, key in ((ROLL, "Ix"), (PITCH, "Iy")):
            if axis in free and getattr(self, key) is None:
                raise SettingError(f"ship.{key}", f"is missing, and dof = {self.dof} needs it.")
        in_use = [[mass[i][j] for j in free] for i in free]
        for axis, pivot in zip(free, pivots(in_use), strict=True):
            if pivot <= 1e-12 * abs(mass[axis][axis]):
                raise SettingError(
                    f"ship.{FORCES[axis]}_{VELOCITIES[axis]}dot",
                    "the mass matrix is not positive definite on this axis. Added masses are "
                    "negative, and couplings such as Y_rdot are small beside them.",
                )

    def _check_surfaces(self) -> None:
        if "rudder" in self.actuators and self.N_delta <= 0:
            raise SettingError("ship.N_delta", "must be above 0: positive rudder is to starboard.")
        if "stern_plane" in self.actuators and self.M_delta >= 0:
            raise SettingError("ship.M_delta", "must be below 0: a positive plane dives.")
        if "rudder" in self.actuators and self.speed_kn:
            steering = self._steering()
            if min(steering.rd, steering.drive) <= 0 or not steering.determinant:
                raise SettingError(
                    "ship.Y_v",
                    "these derivatives give no ship that steers. Check their signs: "
                    "Y_v, N_r, Y_uv, N_ur and Y_delta are normally negative.",
                )
