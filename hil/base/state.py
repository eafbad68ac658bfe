"""What the bench tells an autopilot, and what an autopilot orders."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from hil.base.units import DEG, KNOT

SEQUENCES = 65536
FIRST_CONNECT_SEQUENCE = 32768
SHORT_NAME_LENGTH = 5  # of a waypoint, so that RMB stays within 82 bytes


class StateField(NamedTuple):
    """A field of `State`, and how the log shows it."""

    name: str
    unit: str
    to_si: float = 1.0

    @property
    def column(self) -> str:
        return f"{self.name}_{self.unit}"


class SensorKind(NamedTuple):
    readings: tuple[StateField, ...]
    jump: tuple[str, float]  # the event key that sizes a jump or spike, and its default
    drift: tuple[str, float]  # the same for the rate of a drift
    need: str  # what the link must carry for it
    optional: bool = False  # fitted only if the config asks; an autopilot can steer without it


class TargetKind(NamedTuple):
    measure: str  # the final error that judges it
    keys: tuple[str, ...]  # those of an event that change it
    logged: tuple[StateField, ...] = ()  # beside the set-point, which every log has
    need: str = ""  # what the link must carry for it, beside the heading


class ActuatorKind(NamedTuple):
    serves: str  # the target that a rigid body holds with it
    axes: str  # the forces and moments that it gives, of X, Y, Z, K, M and N
    lifts: bool = False  # a surface, whose force grows with the square of the speed


Sensor = str
_ANGLE = ("by_deg", 10.0), ("by_deg_s", 0.1)
_RATE = ("by_deg_s", 2.0), ("by_deg_s2", 0.01)
_METRES = ("by_m", 50.0), ("by_m_s", 0.5)
_KNOTS = ("by_kn", 2.0), ("by_kn_s", 0.02)
# Modbus's status has its bits in this sequence, so only ever add at the end.
SENSORS: dict[Sensor, SensorKind] = {
    "heading": SensorKind((StateField("heading", "deg", DEG),), *_ANGLE, "heading"),
    "yaw_rate": SensorKind((StateField("yaw_rate", "deg_s", DEG),), *_RATE, "yaw_rate"),
    "rudder": SensorKind((StateField("rudder", "deg", DEG),), *_ANGLE, "rudder"),
    "position": SensorKind(
        (StateField("north", "m"), StateField("east", "m")), *_METRES, "position"
    ),
    "heading2": SensorKind((StateField("heading2", "deg", DEG),), *_ANGLE, "heading2", True),
    "position2": SensorKind(
        (StateField("north2", "m"), StateField("east2", "m")), *_METRES, "position2", True
    ),
    "speed": SensorKind((StateField("speed", "kn", KNOT),), *_KNOTS, "speed_log", True),
}

TARGETS = {
    "heading": TargetKind("final_error_deg", ("turn_deg", "setpoint_deg")),
    "position": TargetKind(
        "final_position_error_m",
        ("north_m", "east_m"),
        (StateField("target_north", "m"), StateField("target_east", "m")),
        "station",
    ),
    "depth": TargetKind(
        "final_depth_error_m", ("depth_m",), (StateField("target_depth", "m"),), "depth"
    ),
    "speed": TargetKind(
        "final_speed_error_kn", ("speed_kn",), (StateField("target_speed", "kn", KNOT),), "speed"
    ),
}
"""What a vessel may be asked to hold. Its `ShipSettings.holds` says which it can."""

# Modbus's default map has its orders in this sequence, so only ever add at the end.
ACTUATORS = {
    "rudder": ActuatorKind("heading", "YKN", lifts=True),
    "stern_plane": ActuatorKind("depth", "ZM", lifts=True),
    "thrust": ActuatorKind("speed", "X"),
    "force_x": ActuatorKind("position", "X"),
    "force_y": ActuatorKind("position", "Y"),
    "moment_n": ActuatorKind("heading", "N"),
}
MAX_THRUSTERS = 16
THRUSTERS = {number: f"thruster{number}" for number in range(1, MAX_THRUSTERS + 1)}
AZIMUTHS = {number: f"azimuth{number}" for number in THRUSTERS}
THRUSTER_CHANNELS = tuple(name for n in THRUSTERS for name in (THRUSTERS[n], AZIMUTHS[n]))
"""The shaft speed and the direction of each `[[thruster]]`, by its number."""
CHANNELS = (*ACTUATORS, *THRUSTER_CHANNELS)

Order = Mapping[str, float]
"""A value for each channel, by the channel's name."""


class Channel(msgspec.Struct, frozen=True):
    """One thing that an autopilot orders. Its name is among `CHANNELS`."""

    name: str
    unit: str  # on the wire and in the log: "deg", "n", "nm", "pct", or "" for a motor's -1 to 1
    to_si: float  # one of that unit, in radians or SI
    limit: float  # in that unit; a larger order is clipped
    plausible: float  # in that unit; a larger order is rejected
    full_rpm: float | None = None  # of a thruster


class RoutePoint(NamedTuple):
    number: int
    name: str
    north: float
    east: float


def short_name(name: str) -> str:
    return "".join(c for c in name if c.isascii() and c.isalnum())[:SHORT_NAME_LENGTH]


class Leg(msgspec.Struct):
    """Where the ship is on its route, by the position that its sensor reports."""

    origin: str
    destination: str
    north: float  # of the destination
    east: float
    bearing: float  # of the leg
    bearing_to_go: float  # from the ship to the destination
    distance_to_go: float
    cross_track: float  # positive when the ship lies to starboard of the track
    closing_speed: float
    arrived: bool  # either of the next two
    in_circle: bool = False  # the ship has entered the destination's arrival circle
    passed: bool = False  # it is past the perpendicular at the destination
    number: int = 0  # of the destination
    points: tuple[RoutePoint, ...] = ()  # FROM, TO and, unless TO is the last, NEXT
    next_bearing: float = math.nan  # from TO to NEXT; on the last leg, its own
    turn_radius: float = 0.0  # of the turn in progress, or else of the one at TO; 0 for none


class State(msgspec.Struct, kw_only=True):
    """The ship as it truly is, or as its sensors report it, in radians and SI. Angles may be
    unwrapped. The truth moves on with each tick, so copy a state to keep it."""

    sequence: int = 0
    time: float = 0.0
    start_time: float = 0.0  # the wire's clock reads the sum of these two
    heading: float = 0.0
    yaw_rate: float = 0.0
    rudder: float = 0.0
    setpoint: float = 0.0  # on a route that the autopilot keeps itself, the track's bearing
    speed: float = 0.0  # through the water
    north: float = 0.0
    east: float = 0.0
    heading2: float = 0.0  # by a second compass
    north2: float = 0.0  # by a second position source
    east2: float = 0.0
    north_rate: float = 0.0  # over the ground
    east_rate: float = 0.0
    wind_speed: float = 0.0  # apparent
    wind_angle: float = 0.0  # apparent, clockwise from the bow
    surge: float = 0.0  # over the ground, along the ship's axes
    sway: float = 0.0
    heave: float = 0.0
    depth: float = 0.0
    roll: float = 0.0
    pitch: float = 0.0
    roll_rate: float = 0.0
    pitch_rate: float = 0.0
    target_north: float = 0.0
    target_east: float = 0.0
    target_depth: float = 0.0
    target_speed: float = 0.0  # through the water, for a vessel with thrust
    motor_current: float = 0.0  # of a rudder's motor, in A, whichever way it runs
    end_stop: float = 0.0  # 1 while that motor's gear is at its starboard stop, and -1 at port
    thrusters: dict[str, float] | None = None  # the feedback of `THRUSTER_CHANNELS`
    leg: Leg | None = None
    off: frozenset[Sensor] = frozenset()  # silent; the value is the last one reported
    invalid: frozenset[Sensor] = frozenset()  # the value is wrong, and flagged so
    signals: dict[str, float] = {}  # named extras for the autopilot, set by events
    reports: dict[str, float] = {}  # the states of an autopilot behind a protocol's device side
