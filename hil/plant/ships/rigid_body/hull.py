"""The figures of a rigid body, by their usual names."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from msgspec import Meta

from hil.base.maths import anywhere
from hil.base.settings import NotNegative, Positive
from hil.base.state import ACTUATORS, ActuatorKind
from hil.plant.ships.hull_settings import HullSettings
from hil.plant.ships.loads import Dimensions, Windage
from hil.plant.ships.rigid_body.matrices import Matrix
from hil.plant.thrusters import FORCES, Effector, ThrusterSettings, controls, force_effectors

if TYPE_CHECKING:
    Actuator = str
else:
    Actuator = Literal[*ACTUATORS]
Opposing = Annotated[float, Meta(le=0)]

VELOCITIES = "uvwpqr"
SURGE, SWAY, HEAVE, ROLL, PITCH, YAW = range(6)
FREE_AXES = {3: (SURGE, SWAY, YAW), 4: (SURGE, SWAY, ROLL, YAW), 6: tuple(range(6))}


class RigidBodyKeys(HullSettings, kw_only=True):
    """Forces X, Y, Z and moments K, M, N act along and about the axes forward, to starboard and
    down; u, v, w and p, q, r are the velocities on them. All are in SI and radians."""

    filled_by_loader: ClassVar = ("thruster",)

    method: Literal["euler", "rk4"] = "rk4"
    """The integrator."""
    dof: Literal[3, 4, 6] = 3
    """Degrees of freedom: 3 is surge, sway and yaw, 4 adds roll, and 6 adds heave and pitch. Keys
    for the other motions are ignored."""
    actuators: list[Actuator] = []
    """The actuators, other than any `[[thruster]]`. Each needs a table with the same name."""
    thruster: list[ThrusterSettings] = []  # the config's own `[[thruster]]`
    length_m: Positive
    """Length. The default trial's move and dive are in proportion to it."""
    depth_m: NotNegative = 0.0
    """Depth at the start."""
    mass_kg: Positive
    """Mass, without the added mass."""
    Ix: Positive | None = None
    """Inertia in roll about the centre of gravity, in kg·m²."""
    Iy: Positive | None = None
    """Inertia in pitch about the centre of gravity."""
    Iz: Positive
    """Inertia in yaw about the centre of gravity."""
    xg_m: float = 0.0
    """The centre of gravity, ahead of the origin. The hull is taken to be trimmed level."""
    zg_m: float = 0.0
    """The centre of gravity, below the origin."""
    GM_m: Positive | None = None
    """Metacentric height in roll. If not given it is `zg_m`, as for a submerged hull whose origin
    is its centre of buoyancy."""
    GML_m: Positive | None = None
    """Metacentric height in pitch; the same as in roll if not given."""
    waterplane_m2: NotNegative = 0.0
    """Area at the waterline, which holds a floating hull at depth 0. A submerged one has none."""
    net_buoyancy_n: float = 0.0
    """Buoyancy minus weight."""
    X_udot: float = 0.0
    """Surge force from u̇. Added masses are negative, and a derivative that is not given is 0."""
    Y_vdot: float = 0.0
    """Sway force from v̇."""
    Z_wdot: float = 0.0
    """Heave force from ẇ."""
    K_pdot: float = 0.0
    """Roll moment from ṗ."""
    M_qdot: float = 0.0
    """Pitch moment from q̇."""
    N_rdot: float = 0.0
    """Yaw moment from ṙ."""
    Y_rdot: float | None = None
    """Sway force from ṙ. The mass matrix is symmetric, so one key of a pair sets both. If both are
    given, their mean is used."""
    N_vdot: float | None = None
    """Yaw moment from v̇, the pair of `Y_rdot`."""
    Y_pdot: float | None = None
    """Sway force from ṗ."""
    K_vdot: float | None = None
    """Roll moment from v̇, the pair of `Y_pdot`."""
    Z_qdot: float | None = None
    """Heave force from q̇."""
    M_wdot: float | None = None
    """Pitch moment from ẇ, the pair of `Z_qdot`."""
    X_u: Opposing = 0.0
    """Surge force from u."""
    Y_v: Opposing = 0.0
    """Sway force from v."""
    Y_r: float = 0.0
    """Sway force from r."""
    Z_w: Opposing = 0.0
    """Heave force from w."""
    Z_q: float = 0.0
    """Heave force from q."""
    K_v: float = 0.0
    """Roll moment from v."""
    K_p: Opposing = 0.0
    """Roll moment from p."""
    K_r: float = 0.0
    """Roll moment from r."""
    M_w: float = 0.0
    """Pitch moment from w."""
    M_q: Opposing = 0.0
    """Pitch moment from q."""
    N_v: float = 0.0
    """Yaw moment from v."""
    N_r: Opposing = 0.0
    """Yaw moment from r."""
    X_uu: Opposing = 0.0
    """Surge force from |u|·u."""
    Y_vv: Opposing = 0.0
    """Sway force from |v|·v."""
    Y_rr: float = 0.0
    """Sway force from |r|·r."""
    Z_ww: Opposing = 0.0
    """Heave force from |w|·w."""
    Z_qq: float = 0.0
    """Heave force from |q|·q."""
    K_vv: float = 0.0
    """Roll moment from |v|·v."""
    K_pp: Opposing = 0.0
    """Roll moment from |p|·p."""
    M_ww: float = 0.0
    """Pitch moment from |w|·w."""
    M_qq: Opposing = 0.0
    """Pitch moment from |q|·q."""
    N_vv: float = 0.0
    """Yaw moment from |v|·v."""
    N_rr: Opposing = 0.0
    """Yaw moment from |r|·r."""
    Y_uv: Opposing = 0.0
    """Sway force from |u|·v: lift, which grows with speed."""
    Y_ur: float = 0.0
    """Sway force from |u|·r."""
    Z_uw: Opposing = 0.0
    """Heave force from |u|·w."""
    Z_uq: float = 0.0
    """Heave force from |u|·q."""
    K_uv: float = 0.0
    """Roll moment from |u|·v."""
    K_up: Opposing = 0.0
    """Roll moment from |u|·p."""
    K_ur: float = 0.0
    """Roll moment from |u|·r."""
    M_uw: float = 0.0
    """Pitch moment from |u|·w, without the Munk moment."""
    M_uq: Opposing = 0.0
    """Pitch moment from |u|·q."""
    N_uv: float = 0.0
    """Yaw moment from |u|·v, without the Munk moment, which C gives."""
    N_ur: Opposing = 0.0
    """Yaw moment from |u|·r."""
    Y_delta: float = 0.0
    """Sway force from |u|·u·δ, where δ is the rudder angle; negative for a rudder aft."""
    K_delta: float = 0.0
    """Roll moment from |u|·u·δ, for the rudder."""
    N_delta: float = 0.0
    """Yaw moment from |u|·u·δ. It is positive, since positive rudder turns to starboard."""
    Z_delta: float = 0.0
    """Heave force from |u|·u·δ, where δ is the stern plane's angle; negative for a plane aft."""
    M_delta: float = 0.0
    """Pitch moment from |u|·u·δ. It is negative, since a positive plane puts the bow down."""
    front_area_m2: NotNegative = 0.0
    """Area above the water, seen from ahead."""
    side_area_m2: NotNegative = 0.0
    """Area above the water, seen from the side."""
    side_height_m: float = 0.0
    """The centre of the side area, above the origin."""
    weather_helm_deg: float = 0.0
    """For a vessel with a rudder, in place of `side_area_m2`: the turning effect of a side wind
    as fast as the ship, given as a rudder angle."""
    log_terms: bool = False
    """Log each term of the equation on each axis, as in `damping_y_n`, to find a wrong sign."""

    def channels(self) -> tuple[str, ...]:
        of_thrusters = (name for thruster in self.thruster for name in thruster.actuators())
        return *(name for name in ACTUATORS if name in self.actuators), *of_thrusters

    def surfaces(self) -> dict[str, ActuatorKind]:
        """Its control surfaces, by channel."""
        return {n: kind for n, kind in ACTUATORS.items() if n in self.actuators and kind.lifts}

    def effectors(self) -> list[Effector]:
        surfaces = [
            Effector(
                name,
                [[getattr(self, f"{axis}_delta") if axis in kind.axes else 0.0 for axis in FORCES]],
                "surface",
            )
            for name, kind in self.surfaces().items()
        ]
        return surfaces + force_effectors(self.actuators, self.thruster)

    def holds(self) -> dict[str, tuple[str, ...]]:
        """A surface serves its own target, and the others follow from the axes that the forces
        can act on. With no surface, no speed and all of X, Y and N, the vessel keeps station."""
        forces = force_effectors(self.actuators, self.thruster)
        holds: dict[str, tuple[str, ...]] = {k.serves: (n,) for n, k in self.surfaces().items()}
        if not holds and controls(forces, "XYN") and not anywhere(self.speed_kn):
            return {"position": ("force_x", "force_y"), "heading": ("moment_n",)}
        if controls(forces, "X"):
            holds["speed"] = ("thrust",)
        if controls(forces, "XN" if "speed" in holds else "N"):
            holds.setdefault("heading", ("moment_n",))
        return holds

    def mass(self) -> float:
        return self.mass_kg

    def dimensions(self) -> Dimensions:
        height = self.zg_m if self.GM_m is None else self.GM_m
        return super().dimensions()._replace(metacentric_height=height)

    def windage(self) -> Windage:
        return super().windage()._replace(side_height=self.side_height_m)

    def resistance(self, speed: float) -> float:
        return -(self.X_u + self.X_uu * abs(speed)) * speed

    @property
    def free_axes(self) -> tuple[int, ...]:
        return FREE_AXES[self.dof]

    def mass_matrix(self) -> Matrix:
        """M: the body's own about the origin, and the added mass."""
        m, x, z = self.mass_kg, self.xg_m, self.zg_m
        Ix, Iy = (0.0 if inertia is None else inertia for inertia in (self.Ix, self.Iy))
        upper = {
            (SURGE, SURGE): m - self.X_udot,
            (SWAY, SWAY): m - self.Y_vdot,
            (HEAVE, HEAVE): m - self.Z_wdot,
            (ROLL, ROLL): Ix + m * z * z - self.K_pdot,
            (PITCH, PITCH): Iy + m * (x * x + z * z) - self.M_qdot,
            (YAW, YAW): self.Iz + m * x * x - self.N_rdot,
            (SURGE, PITCH): m * z,
            (SWAY, ROLL): -m * z - _mean(self.Y_pdot, self.K_vdot),
            (SWAY, YAW): m * x - _mean(self.Y_rdot, self.N_vdot),
            (HEAVE, PITCH): -m * x - _mean(self.Z_qdot, self.M_wdot),
            (ROLL, YAW): -m * x * z,
        }
        return [[upper.get((min(i, j), max(i, j)), 0.0) for j in range(6)] for i in range(6)]


def _mean(*pair: float | None) -> float:
    given = [value for value in pair if value is not None]
    return sum(given) / len(given) if given else 0.0
