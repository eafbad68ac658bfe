"""The terms of the equation of motion. Each is given as the force that it puts on the hull."""

import re

from hil.base.maths import Maths
from hil.base.units import GRAVITY
from hil.plant.integrators import Vector
from hil.plant.ships.loads import WATER_DENSITY
from hil.plant.ships.rigid_body.hull import VELOCITIES, RigidBodyKeys
from hil.plant.ships.rigid_body.matrices import inverse, times, transposed
from hil.plant.thrusters import FORCES

NO_FORCE = (0.0,) * 6

# A damping derivative's name gives its term: Y_v is Y from v, and Y_uv is Y from |u|·v.
_DAMPING = re.compile(f"([{FORCES}])_([{VELOCITIES}]?)([{VELOCITIES}])")
_INDEX = {letter: index for index, letter in enumerate(VELOCITIES)}


class Forces:
    """`velocity` is ν through the water, with 0 on the axes that are not free."""

    def __init__(self, hull: RigidBodyKeys, xp: Maths) -> None:
        self._hull, self._xp = hull, xp
        self.mass = hull.mass_matrix()
        self.inverse_mass = inverse(self.mass, hull.free_axes)
        self._damping = [
            (FORCES.index(name[1]), value, _INDEX[name[3]], _INDEX.get(name[2]))
            for name in map(_DAMPING.fullmatch, hull.__struct_fields__)
            if name and xp.any(value := getattr(hull, name[0]))
        ]
        place = {name: index for index, name in enumerate(hull.channels())}
        self._controls = [
            (
                place[each.channel],
                each.law,
                place.get(each.azimuth),
                [(i, x) for i, x in enumerate(transposed(each.columns)) if any(map(xp.any, x))],
            )
            for each in hull.effectors()
        ]
        weight, height = hull.mass_kg * GRAVITY, hull.dimensions().metacentric_height
        self._righting = weight * height
        self._more_in_pitch = 0.0 if hull.GML_m is None else weight * (hull.GML_m - height)

    def coriolis(self, velocity: Vector) -> Vector:
        """−C(ν)·ν, from the momentum M·ν by Kirchhoff's equations. It has the Munk moment."""
        u, v, w, p, q, r = velocity
        x, y, z, k, m, n = times(self.mass, velocity)
        return (
            y * r - z * q,
            z * p - x * r,
            x * q - y * p,
            m * r - n * q + y * w - z * v,
            n * p - k * r + z * u - x * w,
            k * q - m * p + x * v - y * u,
        )

    def damping(self, velocity: Vector) -> Vector:
        """−D(ν)·ν."""
        force = list(NO_FORCE)
        for axis, value, of, by in self._damping:
            term = value * velocity[of]
            force[axis] = force[axis] + (term if by is None else term * abs(velocity[by]))
        return force

    def restoring(self, down: Vector, depth: float) -> Vector:
        """−g(η). `down` is the vertical in the hull's axes."""
        hull, (x, y, z) = self._hull, down
        sinking = 0.0
        if hull.dof == 6:
            sinking = -hull.net_buoyancy_n - WATER_DENSITY * GRAVITY * hull.waterplane_m2 * depth
        trimming = self._more_in_pitch * x
        moments = -self._righting * y, self._righting * x + trimming * z, -trimming * y
        return sinking * x, sinking * y, sinking * z, *moments

    def control(self, surge: float, positions: Vector, steady_thrust: float) -> Vector:
        """τ."""
        force = [steady_thrust, *NO_FORCE[1:]]
        for index, law, azimuth, gains in self._controls:
            amount = positions[index]
            if law != "force":
                amount = amount * (abs(surge) * surge if law == "surface" else abs(amount))
            if azimuth is None:
                for axis, (gain,) in gains:
                    force[axis] = force[axis] + gain * amount
            else:
                cos, sin = self._xp.cos(positions[azimuth]), self._xp.sin(positions[azimuth])
                for axis, (ahead, abeam) in gains:
                    force[axis] = force[axis] + (ahead * cos + abeam * sin) * amount
        return force
