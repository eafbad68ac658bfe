"""What the bench tells an autopilot, and what an autopilot orders."""

from collections.abc import Mapping
from typing import Literal, get_args

import msgspec

SEQUENCES = 65536
FIRST_CONNECT_SEQUENCE = 32768

Sensor = Literal["heading", "yaw_rate", "rudder", "position"]
SENSORS: tuple[Sensor, ...] = get_args(Sensor)

# Modbus's default map has its orders in this sequence, so only ever add at the end.
CHANNELS = ("rudder", "stern_plane", "thrust", "force_x", "force_y", "moment_n")

Order = Mapping[str, float]
"""A value for each channel, by the channel's name."""


class Channel(msgspec.Struct, frozen=True):
    """One thing that an autopilot orders. Its name is among `CHANNELS`."""

    name: str
    unit: str  # on the wire and in the log: "deg", "n", "nm", or "" for a motor's -1 to 1
    to_si: float  # one of that unit, in radians or SI
    limit: float  # in that unit; a larger order is clipped
    plausible: float  # in that unit; a larger order is rejected


class Leg(msgspec.Struct):
    """Where the ship is on its route, by the position that its sensor reports."""

    origin: str
    destination: str
    north: float  # of the destination
    east: float
    bearing: float  # of the leg
    bearing_to_go: float  # from the ship to the destination
    distance_to_go: float
    cross_track: float  # positive when the ship lies to starboard of the leg
    closing_speed: float
    arrived: bool


class State(msgspec.Struct, kw_only=True):
    """The ship as its sensors report it, in radians and SI. Angles may be unwrapped.

    The simulation updates one instance in place, so copy it to keep it.
    """

    sequence: int = 0
    time: float = 0.0
    heading: float = 0.0
    yaw_rate: float = 0.0
    rudder: float = 0.0
    setpoint: float = 0.0  # on a route that the autopilot keeps itself, the leg's bearing
    speed: float = 0.0  # through the water
    north: float = 0.0
    east: float = 0.0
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
    leg: Leg | None = None
    off: frozenset[Sensor] = frozenset()  # silent; the value is the last one reported
    invalid: frozenset[Sensor] = frozenset()  # the value is wrong, and flagged so
    signals: dict[str, float] = {}  # named extras for the pilot, set by events
