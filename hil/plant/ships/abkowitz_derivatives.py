"""The keys of the `abkowitz` model, by their usual names."""

from typing import Literal

from hil.base.settings import Positive
from hil.plant.ships.hull_settings import HullSettings

# The terms up to the third order that a hull's symmetry allows: in surge, and in sway and yaw.
EVEN_TERMS = (
    *("u", "uu", "uuu", "vv", "rr", "dd", "rv", "vd", "rd"),
    *("uvv", "urr", "udd", "urv", "uvd", "urd", "vvvv"),
)
ODD_TERMS = (
    *("0", "0u", "0uu", "v", "vu", "vuu", "r", "ru", "ruu", "d", "ud", "uud"),
    *("vvv", "vvr", "vrr", "rrr", "ddd", "vdd", "vvd", "rdd", "rrd", "vrd"),
)


class Derivatives(HullSettings, kw_only=True):
    method: Literal["euler", "rk4"] = "rk4"
    """The integrator."""
    m: Positive
    """Mass, divided by ½ρL³."""
    Iz: Positive
    """Inertia in yaw about the origin, divided by ½ρL⁵."""
    xG: float = 0.0
    """The centre of gravity, ahead of the origin, divided by L."""
    includes_centripetal: bool = True
    """The derivatives include the mass terms: `Yr` is Y′r − m′, `Nr` is N′r − m′·x′G, and so
    on for `Yru`, `Nru`, `Xrv` and `Xrr`. If false, the model adds those terms."""
    Xudot: float
    """Surge force from u̇′. Added masses are negative."""
    Yvdot: float
    """Sway force from v̇′."""
    Yrdot: float = 0.0
    """Sway force from ṙ′."""
    Nvdot: float = 0.0
    """Yaw moment from v̇′."""
    Nrdot: float
    """Yaw moment from ṙ′."""
    Xu: float
    """Surge force from u′, the change of surge speed divided by the speed U."""
    Xuu: float = 0.0
    """Surge force from u′²."""
    Xuuu: float = 0.0
    """Surge force from u′³."""
    Xvv: float = 0.0
    """Surge force from v′²."""
    Xrr: float = 0.0
    """Surge force from r′²."""
    Xdd: float = 0.0
    """Surge force from δ²."""
    Xrv: float = 0.0
    """Surge force from r′·v′."""
    Xvd: float = 0.0
    """Surge force from v′·δ."""
    Xrd: float = 0.0
    """Surge force from r′·δ."""
    Xuvv: float = 0.0
    """Surge force from u′·v′²."""
    Xurr: float = 0.0
    """Surge force from u′·r′²."""
    Xudd: float = 0.0
    """Surge force from u′·δ²."""
    Xurv: float = 0.0
    """Surge force from u′·r′·v′."""
    Xuvd: float = 0.0
    """Surge force from u′·v′·δ."""
    Xurd: float = 0.0
    """Surge force from u′·r′·δ."""
    Xvvvv: float = 0.0
    """Surge force from v′⁴."""
    Y0: float = 0.0
    """Sway force on a straight course, as from a single propeller."""
    Y0u: float = 0.0
    """Sway force from u′."""
    Y0uu: float = 0.0
    """Sway force from u′²."""
    Yv: float
    """Sway force from v′ = v/U."""
    Yvu: float = 0.0
    """Sway force from v′·u′."""
    Yvuu: float = 0.0
    """Sway force from v′·u′²."""
    Yr: float
    """Sway force from r′ = r·L/U."""
    Yru: float = 0.0
    """Sway force from r′·u′."""
    Yruu: float = 0.0
    """Sway force from r′·u′²."""
    Yd: float
    """Sway force from δ."""
    Yud: float = 0.0
    """Sway force from u′·δ."""
    Yuud: float = 0.0
    """Sway force from u′²·δ."""
    Yvvv: float = 0.0
    """Sway force from v′³."""
    Yvvr: float = 0.0
    """Sway force from v′²·r′."""
    Yvrr: float = 0.0
    """Sway force from v′·r′²."""
    Yrrr: float = 0.0
    """Sway force from r′³."""
    Yddd: float = 0.0
    """Sway force from δ³."""
    Yvdd: float = 0.0
    """Sway force from v′·δ²."""
    Yvvd: float = 0.0
    """Sway force from v′²·δ."""
    Yrdd: float = 0.0
    """Sway force from r′·δ²."""
    Yrrd: float = 0.0
    """Sway force from r′²·δ."""
    Yvrd: float = 0.0
    """Sway force from v′·r′·δ."""
    N0: float = 0.0
    """Yaw moment on a straight course, as from a single propeller."""
    N0u: float = 0.0
    """Yaw moment from u′."""
    N0uu: float = 0.0
    """Yaw moment from u′²."""
    Nv: float
    """Yaw moment from v′."""
    Nvu: float = 0.0
    """Yaw moment from v′·u′."""
    Nvuu: float = 0.0
    """Yaw moment from v′·u′²."""
    Nr: float
    """Yaw moment from r′."""
    Nru: float = 0.0
    """Yaw moment from r′·u′."""
    Nruu: float = 0.0
    """Yaw moment from r′·u′²."""
    Nd: float
    """Yaw moment from δ. Its sign tells to which side the source's δ is positive."""
    Nud: float = 0.0
    """Yaw moment from u′·δ."""
    Nuud: float = 0.0
    """Yaw moment from u′²·δ."""
    Nvvv: float = 0.0
    """Yaw moment from v′³."""
    Nvvr: float = 0.0
    """Yaw moment from v′²·r′."""
    Nvrr: float = 0.0
    """Yaw moment from v′·r′²."""
    Nrrr: float = 0.0
    """Yaw moment from r′³."""
    Nddd: float = 0.0
    """Yaw moment from δ³."""
    Nvdd: float = 0.0
    """Yaw moment from v′·δ²."""
    Nvvd: float = 0.0
    """Yaw moment from v′²·δ."""
    Nrdd: float = 0.0
    """Yaw moment from r′·δ²."""
    Nrrd: float = 0.0
    """Yaw moment from r′²·δ."""
    Nvrd: float = 0.0
    """Yaw moment from v′·r′·δ."""
