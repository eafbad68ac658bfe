"""Things that happen at a given ship time, and the kinds of fault among them."""

import math
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from hil.base.bridge import OPERATOR_SETTINGS, Action
from hil.base.errors import Mismatch, SettingError, suggest
from hil.base.settings import Bearing, NotNegative, Positive, Settings
from hil.base.state import CHANNELS, SENSORS, TARGETS, THRUSTER_CHANNELS
from hil.base.units import DEG, KNOT
from hil.link.commands import Command
from hil.plant.sea import SeaSettings

Part = Literal["sensor", "gear", "link"]


class FaultKind(NamedTuple):
    part: Part
    size: tuple[str, float] | str = ("", 1.0)  # its key and default, or their place in `SensorKind`


class SizeKey(NamedTuple):
    words: str
    label: str = ""  # of its field on the live page
    to_si: float = 1.0


LINE_FAULTS = ("traffic", "long-line", "junk", "split")
"""These lose nothing, and act only on the line to the autopilot."""

FAULTS = {
    "off": FaultKind("sensor"),
    "stuck": FaultKind("sensor"),
    "jump": FaultKind("sensor", "jump"),
    "spike": FaultKind("sensor", "jump"),
    "drift": FaultKind("sensor", "drift"),
    "invalid": FaultKind("sensor", ("reads", 0.0)),
    "jammed": FaultKind("gear"),
    "slow": FaultKind("gear", ("share_pct", 25.0)),
    "hard-over": FaultKind("gear", ("side", 1.0)),
    "power-loss": FaultKind("gear"),
    "drop": FaultKind("link", ("share_pct", 100.0)),
    "corrupt": FaultKind("link", ("share_pct", 100.0)),
    "delay": FaultKind("link", ("delay_s", 1.0)),
    "duplicate": FaultKind("link", ("share_pct", 100.0)),
    **dict.fromkeys(LINE_FAULTS, FaultKind("link")),
}

SIZE_KEYS = {
    "by_deg": SizeKey("by {:g}°", "By (°)", DEG),
    "by_deg_s": SizeKey("by {:g}°/s", "By (°/s)", DEG),
    "by_deg_s2": SizeKey("by {:g}°/s²", "By (°/s²)", DEG),
    "by_m": SizeKey("by {:g} m", "By (m)"),
    "by_m_s": SizeKey("by {:g} m/s", "By (m/s)"),
    "by_kn": SizeKey("by {:g} kn", "By (kn)", KNOT),
    "by_kn_s": SizeKey("by {:g} kn/s", "By (kn/s)", KNOT),
    "reads": SizeKey("and reading {:g}", "Reads"),
    "share_pct": SizeKey("({:g} %)", "Share (%)", 0.01),
    "delay_s": SizeKey("of {:g} s", "Delay (s)"),
    "side": SizeKey("to {}"),
}

_ALTERNATIVES = (
    ("turn_deg", "setpoint_deg"),
    ("hand_rudder_deg", "hand_heading_deg"),
    ("turn_rate_deg_min", "turn_radius_m"),
)


def fault_targets(actuators: tuple[str, ...]) -> dict[Part, tuple[str, ...]]:
    """What a fault of each part may act on, in a vessel that has these actuators."""
    return {"sensor": (*SENSORS,), "gear": actuators, "link": ("link", "to-pilot", "from-pilot")}


if TYPE_CHECKING:
    FaultName = str
else:
    FaultName = Literal[*FAULTS]


class Event(Settings, kw_only=True, omit_defaults=True):
    """One `[[event]]`. The events of all configs are used. `event = []` removes earlier ones."""

    at_s: NotNegative
    """Ship time. The event takes effect at the first tick from then on."""
    turn_deg: Annotated[float, Meta(ge=-180, le=180)] | None = None
    """Change the heading set-point by this angle, positive to starboard."""
    setpoint_deg: Bearing | None = None
    """Set the heading to steer."""
    north_m: float | None = None
    """Set the position to hold, north of the start."""
    east_m: float | None = None
    """Set the position to hold, east of the start."""
    depth_m: NotNegative | None = None
    """Set the depth to hold."""
    speed_kn: Annotated[float, Meta(gt=0, le=200)] | None = None
    """Change the ship's speed. For a vessel with thrust, set the speed to hold."""
    sea: SeaSettings | None = None
    """Change the weather: any keys of `[sea]`."""
    signals: dict[str, float | bool] = {}
    """Set named extra signals that the link sends to the autopilot."""
    operator: Action | None = None
    """What the operator does. On `engage` the autopilot must take the present heading, unless the
    event also gives a set-point. `release` ends an override."""
    hand_rudder_deg: Annotated[float, Meta(ge=-90, le=90)] | None = None
    """In standby or an override: hold the wheel at this angle. It starts amidships."""
    hand_heading_deg: Bearing | None = None
    """In standby or an override: a simulated helmsman steers this heading."""
    rudder_limit_deg: Annotated[float, Meta(ge=0.1, le=90)] | None = None
    """Set the largest rudder angle that the autopilot may order."""
    off_heading_limit_deg: Annotated[float, Meta(ge=0.1, le=180)] | None = None
    """Set the autopilot's off-heading limit."""
    off_track_limit_m: Annotated[float, Meta(ge=1)] | None = None
    """Set the autopilot's off-track limit."""
    turn_rate_deg_min: Annotated[float, Meta(ge=0.1)] | None = None
    """Make the autopilot turn at this rate from now on."""
    turn_radius_m: Annotated[float, Meta(ge=1)] | None = None
    """Make the autopilot turn at this radius from now on."""
    send: Command | None = None
    """Send this to the autopilot, once: a line, a CAN frame or a register write, or a list."""
    fault: FaultName | None = None
    """Start a fault of a sensor, the gear or the link."""
    target: str | None = None
    """What the fault acts on. A sensor fault needs `heading`, `yaw_rate`, `rudder`, `position`,
    `heading2`, `position2` or `speed`. A gear fault acts on `gear`, or on another actuator such as
    `thruster3`. A link fault acts on `link`, or on one direction: `to-pilot` or `from-pilot`."""
    for_s: Positive | None = None
    """How long the fault lasts; to the end if not given."""
    by_deg: float | None = None
    """Size of a jump or spike of a compass or the rudder sensor; 10 if not given."""
    by_deg_s: float | None = None
    """Size of a jump or spike of the yaw rate; 2 if not given. Or the drift of a compass or the
    rudder sensor; 0.1 if not given."""
    by_deg_s2: float | None = None
    """Drift of the yaw rate; 0.01 if not given."""
    by_m: float | None = None
    """Size of a jump or spike of a position, both north and east; 50 if not given."""
    by_m_s: float | None = None
    """Drift of a position, both north and east; 0.5 if not given."""
    by_kn: float | None = None
    """Size of a jump or spike of the speed log; 2 if not given."""
    by_kn_s: float | None = None
    """Drift of the speed log; 0.02 if not given."""
    reads: Annotated[float, Meta(ge=-360, le=360)] | None = None
    """What an `invalid` sensor reads, in its own unit, where a value is still sent; 0 if not
    given."""
    share_pct: Annotated[float, Meta(gt=0, le=100)] | None = None
    """The percentage of messages that a link fault affects; 100 if not given. Or the percentage of
    its rate that a `slow` gear keeps; 25 if not given."""
    delay_s: Annotated[float, Meta(gt=0, le=60)] | None = None
    """Length of a link delay, each way; 1 if not given."""
    side: Literal["port", "starboard"] | None = None
    """The side that a `hard-over` gear moves to; starboard if not given."""
    live: bool = False
    """Set by the bench on an event that a person or the autopilot caused during the trial."""

    def __post_init__(self) -> None:
        self.signals = {name.lower(): value for name, value in self.signals.items()}

    @property
    def changes_setpoint(self) -> bool:
        return self.changes("heading")

    def changes(self, target: str) -> bool:
        return any(getattr(self, key) is not None for key in TARGETS[target].keys)

    @property
    def steers_by_hand(self) -> bool:
        return (self.hand_rudder_deg, self.hand_heading_deg) != (None, None)

    def operations(self) -> list[tuple[str, float | None]]:
        """What it asks of the operator: each setting with its value, and then the action."""
        settings = [(name, getattr(self, name)) for name in OPERATOR_SETTINGS]
        action = [(self.operator, None)] if self.operator else []
        return [*(each for each in settings if each[1]), *action]

    @property
    def part(self) -> Part | None:
        """What its fault is of."""
        return FAULTS[self.fault].part if self.fault else None

    @property
    def may_stop_steering(self) -> bool:
        """Whether its fault is one at which a sound autopilot may give up."""
        return bool(self.fault) and self.fault not in (*LINE_FAULTS, "duplicate")

    @property
    def subject(self) -> str:
        """The fault's target, with defaults and aliases settled."""
        target = (self.target or "").lower()
        if self.part == "gear" and target in ("", "gear"):
            return "rudder"
        return target or ("link" if self.part == "link" else "")

    @property
    def size(self) -> float:
        """How large the fault is, in SI."""
        key, default = self.sizing()
        if key in ("", "side"):
            return -1.0 if self.side == "port" else 1.0
        given: float | None = getattr(self, key)
        return (default if given is None else given) * SIZE_KEYS[key].to_si

    def sizing(self) -> tuple[str, float]:
        """The key that sizes this fault, and its default."""
        size = FAULTS[self.fault or ""].size
        return getattr(SENSORS[self.subject], size) if isinstance(size, str) else size

    def check_alone(self, key: str, actuators: tuple[str, ...]) -> None:
        """Refuse an event that cannot mean anything. `key` is its place in the config."""
        for one, other in _ALTERNATIVES:
            if getattr(self, one) is not None and getattr(self, other) is not None:
                raise SettingError(key, f"has both {one} and {other}. Keep one.")
        if self.part:
            targets = fault_targets(actuators)[self.part]
            self._check_target(
                f"{key}.target", targets[:2] if self.fault in LINE_FAULTS else targets
            )
            if not self.size and self.fault != "invalid":
                raise SettingError(f"{key}.{self.sizing()[0]}", "is 0. Give the fault a size.")
        allowed = ("target", "for_s", self.sizing()[0]) if self.fault else ()
        for name in ("target", "for_s", *SIZE_KEYS):
            if getattr(self, name) is not None and name not in allowed:
                keys = f"This one takes {', '.join(filter(None, allowed))}."
                remedy = keys if self.fault else "Add `fault`, or remove it."
                raise SettingError(f"{key}.{name}", f"belongs to another kind of fault. {remedy}")
        if not msgspec.to_builtins(self).keys() - {"at_s", "live"}:
            raise SettingError(key, "does nothing. Add a key such as turn_deg or fault.")

    def _check_target(self, key: str, targets: tuple[str, ...]) -> None:
        if self.subject not in targets:
            is_elsewhere = self.part == "gear" and self.subject in CHANNELS
            advice = suggest(self.subject, targets)
            if self.part != "gear" and self.subject in (*CHANNELS, "gear"):
                of_gear = (name for name, kind in FAULTS.items() if kind.part == "gear")
                advice = f"The faults of an actuator are {', '.join(of_gear)}."
            elif self.subject in THRUSTER_CHANNELS and set(targets).isdisjoint(THRUSTER_CHANNELS):
                advice = "Add a vessel that has thrusters, such as the preset supply-vessel."
            raise (Mismatch if is_elsewhere else SettingError)(
                key,
                f"the fault {self.fault} cannot act on {self.subject or 'nothing'}. {advice}",
            )


def tick_at(time_s: float, rate_hz: float) -> int:
    """The first tick at or after a ship time."""
    return math.ceil(time_s * rate_hz - 1e-6)
