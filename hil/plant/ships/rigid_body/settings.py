"""The `rigid-body` model: what it refuses, and its linearisation."""

from collections.abc import Sequence
from typing import Self

from msgspec.structs import replace

from hil.base.errors import SettingError
from hil.base.maths import FLOATS, Maths, anywhere
from hil.base.state import ACTUATORS
from hil.base.units import KNOT, significant
from hil.plant.integrators import Vector
from hil.plant.ships.interface import Ship
from hil.plant.ships.linear_steering import LinearSteering
from hil.plant.ships.rigid_body.body import RigidBody
from hil.plant.ships.rigid_body.hull import PITCH, ROLL, SWAY, VELOCITIES, YAW, RigidBodyKeys
from hil.plant.ships.rigid_body.matrices import Matrix, pivots, spectral_radius, transposed
from hil.plant.thrusters import FORCES, ThrusterSettings

_PERTURBATION = 1e-7
_LINEAR_STATES = 9  # ν, roll, pitch and depth


class RigidBodySettings(RigidBodyKeys, kw_only=True):
    """A rigid body in 3, 4 or 6 degrees of freedom, with surfaces or thrusters. Derivatives are in
    SI and radians: X, Y, Z, K, M and N act forward, to starboard, down, and about those axes."""

    def check(self) -> None:
        self._check_actuators()
        self._check_mass()
        self._check_surfaces()
        if self.dof > 3 and self.GM_m is None and anywhere(self.zg_m < 0):
            raise SettingError("ship.GM_m", "is missing, and with zg_m below 0 the hull capsizes.")
        if anywhere(self.waterplane_m2) and (anywhere(self.depth_m) or "depth" in self.holds()):
            raise SettingError(
                "ship.waterplane_m2", "holds the hull at the surface. Set it to 0 to submerge."
            )
        no_helm = "rudder" not in self.actuators or anywhere(self.side_area_m2)
        if no_helm and anywhere(self.weather_helm_deg):
            raise SettingError(
                "ship.weather_helm_deg",
                "is only for a vessel with a rudder and no side_area_m2. Set it to 0.",
            )

    def build(self, dt: float, xp: Maths) -> Ship:
        return RigidBody(self, dt, xp)

    def with_actuators(self, names: Sequence[str], thrusters: Sequence[ThrusterSettings]) -> Self:
        return replace(self, actuators=[n for n in ACTUATORS if n in names], thruster=[*thrusters])

    def describe(self) -> str:
        mass = f"{self.mass_kg:g} kg" if self.mass_kg < 1e4 else f"{self.mass_kg / 1000:g} t"
        return f"rigid-body, {self.dof} DOF, {self.length_m:g} m, {mass}"

    def holding_thrust(self) -> float:
        return self.resistance(self.speed_kn * KNOT)

    def fastest_pole(self) -> float:
        xp = self._maths()
        pole = spectral_radius([row[:_LINEAR_STATES] for row in self.linearised()], xp)
        # Rounded, so that a rate of just ten times the pole is not refused for the search's error.
        return significant(pole, 6) if xp is FLOATS else pole

    def nomoto(self) -> tuple[float, float]:
        if "rudder" not in self.actuators:
            raise SettingError("ship", "has no rudder, and so no K and T. Choose another vessel.")
        self._require_headway()
        return self.steering().nomoto()

    def response(self, channel: str) -> tuple[float, float]:
        axis = FORCES.index(ACTUATORS[channel].axes[-1])  # of a surface, its moment
        row = self.linearised()[axis]
        inertia = 1 / row[_LINEAR_STATES + self.channels().index(channel)]
        return inertia, -row[axis] * inertia

    def linearised(self) -> Matrix:
        """[A B] on a straight, level course. The states are ν, roll, pitch and depth."""
        trim = [self.speed_kn * KNOT, *[0.0] * 7, self.depth_m, *[0.0] * len(self.channels())]

        def rates(index: int, perturbation: float) -> Vector:
            x = [value + perturbation * (i == index) for i, value in enumerate(trim)]
            velocity = [x[axis] * (axis in self.free_axes) for axis in range(6)]
            body.place(velocity, *x[6:_LINEAR_STATES])
            slope = body.slope(body.state, x[_LINEAR_STATES:])
            return *slope[:6], velocity[ROLL], velocity[PITCH], slope[8]

        def column(index: int) -> Vector:
            perturbation = (
                _PERTURBATION if index < _LINEAR_STATES else 1.0
            )  # the inputs act linearly
            pairs = zip(rates(index, perturbation), rates(index, -perturbation), strict=True)
            return [(ahead - back) / (2 * perturbation) for ahead, back in pairs]

        with RigidBody(self, 1.0, self._maths()) as body:
            return transposed([column(index) for index in range(len(trim))])

    def steering(self) -> LinearSteering:
        """Sway and yaw alone. Roll changes neither K nor T1 + T2 − T3."""
        rows = replace(self, dof=3).linearised()
        return LinearSteering(
            *(rows[i][j] for i in (YAW, SWAY) for j in (YAW, SWAY, _LINEAR_STATES))
        )

    def _check_actuators(self) -> None:
        holds = self.holds()
        if "heading" not in holds:
            raise SettingError(
                "thruster" if self.thruster else "ship.actuators",
                "has no actuator that can turn the vessel. Add a rudder or moment_n to "
                "ship.actuators, or a [[thruster]]: a tunnel or azimuth needs its x_m, and two "
                "main propellers need their y_m.",
            )
        for index, thruster in enumerate(self.thruster):
            for key in ("x_m", "y_m", "z_m"):
                if anywhere(abs(getattr(thruster, key)) > self.length_m):
                    problem = "is more than ship.length_m from the origin. Give it in metres."
                    raise SettingError(f"thruster[{index}].{key}", problem)
        if "depth" in holds and self.dof != 6:
            raise SettingError("ship.dof", "must be 6 for a vessel with a stern_plane.")
        if self.surfaces() and "speed" not in holds:
            self._require_headway()

    def _check_mass(self) -> None:
        mass, free = self.mass_matrix(), self.free_axes
        for axis, key in ((ROLL, "Ix"), (PITCH, "Iy")):
            if axis in free and getattr(self, key) is None:
                raise SettingError(f"ship.{key}", f"is missing, and dof = {self.dof} needs it.")
        in_use = [[mass[i][j] for j in free] for i in free]
        for axis, pivot in zip(free, pivots(in_use), strict=True):
            if anywhere(pivot <= 1e-12 * abs(mass[axis][axis])):
                raise SettingError(
                    f"ship.{FORCES[axis]}_{VELOCITIES[axis]}dot",
                    "the mass matrix is not positive definite on this axis. Added masses are "
                    "negative, and couplings such as Y_rdot are much smaller.",
                )

    def _check_surfaces(self) -> None:
        if "rudder" in self.actuators and anywhere(self.N_delta <= 0):
            raise SettingError("ship.N_delta", "must be above 0: positive rudder is to starboard.")
        if "stern_plane" in self.actuators and anywhere(self.M_delta >= 0):
            raise SettingError("ship.M_delta", "must be below 0: a positive plane dives.")
        if "rudder" in self.actuators and anywhere(self.speed_kn):
            steering = self.steering()
            if anywhere((steering.rd <= 0) | (steering.drive <= 0) | (steering.determinant == 0)):
                raise SettingError(
                    "ship.Y_v",
                    "the ship cannot steer with these derivatives. Check their signs: "
                    "Y_v, N_r, Y_uv, N_ur and Y_delta are normally negative.",
                )
