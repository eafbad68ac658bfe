"""The kinds of fault: what each acts on, and the key that sizes it."""

from typing import Literal, NamedTuple

from hil.base.state import SENSORS
from hil.base.units import DEG

Part = Literal["sensor", "gear", "link"]


class FaultKind(NamedTuple):
    part: Part
    size: tuple[str, float] | None = ("", 1.0)  # its key and default; None for the sensor's own


class SizeKey(NamedTuple):
    words: str
    label: str = ""  # of its field on the live page
    to_si: float = 1.0


FAULTS = {
    "off": FaultKind("sensor"),
    "stuck": FaultKind("sensor"),
    "jump": FaultKind("sensor", None),
    "spike": FaultKind("sensor", None),
    "invalid": FaultKind("sensor"),
    "jammed": FaultKind("gear"),
    "slow": FaultKind("gear", ("share_pct", 25.0)),
    "hard-over": FaultKind("gear", ("side", 1.0)),
    "drop": FaultKind("link", ("share_pct", 100.0)),
    "corrupt": FaultKind("link", ("share_pct", 100.0)),
    "delay": FaultKind("link", ("delay_s", 1.0)),
    "duplicate": FaultKind("link", ("share_pct", 100.0)),
}

SIZE_KEYS = {
    "by_deg": SizeKey("by {:g}°", "By (°)", DEG),
    "by_deg_s": SizeKey("by {:g}°/s", "By (°/s)", DEG),
    "by_m": SizeKey("by {:g} m", "By (m)"),
    "share_pct": SizeKey("({:g} %)", "Share (%)", 0.01),
    "delay_s": SizeKey("of {:g} s", "Delay (s)"),
    "side": SizeKey("to {}"),
}


def fault_targets(actuators: tuple[str, ...]) -> dict[Part, tuple[str, ...]]:
    """What a fault of each part may act on, in a vessel that has these actuators."""
    return {"sensor": (*SENSORS,), "gear": actuators, "link": ("link", "to-pilot", "from-pilot")}
