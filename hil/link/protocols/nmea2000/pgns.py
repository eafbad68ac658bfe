"""The PGNs that the bench sends: the `[link]` keys for them, and how a state fills each."""

import math
from collections.abc import Callable
from typing import Annotated, NamedTuple

from msgspec import Meta

from hil.base.state import Sensor, State
from hil.base.units import DEG
from hil.link.protocols.interface import Context
from hil.link.protocols.marine import Catalogue, MarineSettings

ADDRESSES = 252

Address = Annotated[int, Meta(ge=0, lt=ADDRESSES)]
ISO_ACKNOWLEDGEMENT, ISO_REQUEST, ADDRESS_CLAIM, GROUP_FUNCTION = 59392, 59904, 60928, 126208
PGN_LIST, HEARTBEAT, PRODUCT, CONFIGURATION = 126464, 126993, 126996, 126998
TICK, ECHO = 65488, 65489  # in the proprietary range
CONTROL, RUDDER, HEADING, RATE_OF_TURN, ATTITUDE = 127237, 127245, 127250, 127251, 127257
POSITION, COURSE, CROSS_TRACK, NAVIGATION = 129025, 129026, 129283, 129284
SPEED, WIND = 128259, 130306
ALERTS = (126983, 126985)  # an alert, and its text

DIRECTIONS = {0: "No Order", 1: "Move to starboard", -1: "Move to port"}

Values = dict[str, float | str | None]
"""By canboat's field names, in radians and SI. None is "not available"."""


class Nmea2000Keys(MarineSettings, kw_only=True):
    protocol: str = "nmea2000"
    source: Address = 100
    """The bench's address on the bus. No other device may have it."""
    pilot_source: Address | None = None
    """The autopilot's address. If given, orders from other addresses are ignored."""
    rudder_instance: Annotated[int, Meta(ge=0, le=252)] | None = None
    """The instance in PGN 127245 of the rudder that is simulated. Without it, the bench follows
    the lowest instance that gives orders, and reports the position as instance 0."""
    magnetic: bool = False
    """Send magnetic headings in place of true ones."""
    at_start: list[str] = []
    """Frames to send before the trial, and again until the autopilot answers. Write each like
    `09F10D64#00FF`."""
    at_end: list[str] = []
    """Frames to send after the trial, also after Ctrl-C."""


class PgnFields:
    """Each public method gives the fields of one PGN, or none if it has nothing to say."""

    def __init__(self, settings: Nmea2000Keys, context: Context) -> None:
        self._chart, self._rudder_sign = settings.chart, settings.rudder_sign
        self.rudder_instance = settings.rudder_instance or 0
        self._variation = settings.variation_deg * DEG
        self._north = self._variation if settings.magnetic else 0.0
        self._reference = "Magnetic" if settings.magnetic else "True"
        self._mode = "Track Control" if "route" in context.needs else "Heading Control"

    def bearing(self, angle: float) -> float:
        return (angle - self._north) % math.tau

    def control(self, state: State) -> Values:
        return {
            "override": "No",
            "steeringMode": self._mode,
            "headingReference": self._reference,
            "commandedRudderDirection": "No Order",
            "headingToSteerCourse": self.bearing(state.setpoint),
        }

    def rudder(self, state: State) -> Values:
        position = None if "rudder" in state.invalid else state.rudder * self._rudder_sign
        return {
            "instance": self.rudder_instance,
            "directionOrder": "No Order",
            "position": position,
        }

    def heading(self, state: State) -> Values:
        heading = None if "heading" in state.invalid else self.bearing(state.heading)
        return {"heading": heading, "variation": self._variation, "reference": self._reference}

    def rate_of_turn(self, state: State) -> Values:
        return {"rate": None if "yaw_rate" in state.invalid else state.yaw_rate}

    def attitude(self, state: State) -> Values:
        return {"pitch": state.pitch, "roll": state.roll}

    def speed(self, state: State) -> Values:
        return {"speedWaterReferenced": None if "speed" in state.invalid else abs(state.speed)}

    def position(self, state: State) -> Values:
        lat, lon = self._chart.lat_lon(state.north, state.east)
        return self._if_fixed(state, {"latitude": lat, "longitude": lon})

    def course(self, state: State) -> Values:
        north, east = state.north_rate, state.east_rate
        values: Values = {"cog": math.atan2(east, north) % math.tau, "sog": math.hypot(north, east)}
        return self._if_fixed(state, values) | {"cogReference": "True"}

    def cross_track(self, state: State) -> Values:
        if not state.leg:
            return {}
        values: Values = {"xteMode": "Autonomous", "xte": state.leg.cross_track}
        return self._if_fixed(state, values) | {"navigationTerminated": "No"}

    def navigation(self, state: State) -> Values:
        if not (leg := state.leg):
            return {}
        lat, lon = self._chart.lat_lon(leg.north, leg.east)
        from_fix: Values = {
            "distanceToWaypoint": leg.distance_to_go,
            "bearingPositionToDestinationWaypoint": self.bearing(leg.bearing_to_go),
            "waypointClosingVelocity": leg.closing_speed,
        }
        return self._if_fixed(state, from_fix) | {
            "courseBearingReference": self._reference,
            "perpendicularCrossed": "Yes" if leg.passed else "No",
            "arrivalCircleEntered": "Yes" if leg.in_circle else "No",
            "bearingOriginToDestinationWaypoint": self.bearing(leg.bearing),
            "destinationLatitude": lat,
            "destinationLongitude": lon,
        }

    def wind(self, state: State) -> Values:
        angle = state.wind_angle % math.tau
        return {"windSpeed": state.wind_speed, "windAngle": angle, "reference": "Apparent"}

    @staticmethod
    def _if_fixed(state: State, values: Values) -> Values:
        return dict.fromkeys(values) if "position" in state.invalid else values


class Pgn(NamedTuple):
    fields: Callable[[PgnFields, State], Values]
    sensor: Sensor | None = None  # it falls silent with this one
    frames: int = 1


# In the order of sending. The heading comes late, so an autopilot that acts on it has the rest.
PGNS = {
    CONTROL: Pgn(PgnFields.control, frames=4),
    POSITION: Pgn(PgnFields.position, "position"),
    COURSE: Pgn(PgnFields.course, "position"),
    CROSS_TRACK: Pgn(PgnFields.cross_track, "position"),
    NAVIGATION: Pgn(PgnFields.navigation, "position", frames=5),
    WIND: Pgn(PgnFields.wind),
    SPEED: Pgn(PgnFields.speed, "speed"),
    ATTITUDE: Pgn(PgnFields.attitude),
    RUDDER: Pgn(PgnFields.rudder, "rudder"),
    RATE_OF_TURN: Pgn(PgnFields.rate_of_turn, "yaw_rate"),
    HEADING: Pgn(PgnFields.heading, "heading"),
}


def _names(*pgns: int) -> list[str]:
    return [str(pgn) for pgn in pgns]


CATALOGUE = Catalogue(
    names=_names(*PGNS, TICK),
    usual=_names(CONTROL, RUDDER, RATE_OF_TURN, HEADING, TICK),
    latest_time_s=(2**32 - 1) / 1000,
    added_for={
        "route": _names(POSITION, COURSE, CROSS_TRACK, NAVIGATION),
        "position": _names(POSITION, COURSE),
        "motion": _names(ATTITUDE),
        "speed_log": _names(SPEED),
    },
    carriers={
        "heading": _names(HEADING),
        "yaw_rate": _names(RATE_OF_TURN),
        "rudder": _names(RUDDER),
        "position": _names(POSITION, CROSS_TRACK, NAVIGATION),
        "route": _names(CROSS_TRACK, NAVIGATION),
        "speed_log": _names(SPEED),
    },
    setpoints=_names(CONTROL),
    bearings=_names(NAVIGATION),
    tick=str(TICK),
)
