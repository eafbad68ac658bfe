"""What a plotter sends: how a state fills each of the route's sentences."""

from hil.base.state import Leg, State, short_name
from hil.base.units import KNOT, NAUTICAL_MILE
from hil.link.protocols.nmea.fields import Fields

ROUTE_NAME = b"HIL"


def _flag(raised: bool) -> bytes:
    return b"A" if raised else b"V"


def _name(name: str) -> bytes:
    return short_name(name).encode()


def _cross_track(leg: Leg, decimals: int) -> bytes:
    miles = min(abs(leg.cross_track) / NAUTICAL_MILE, 9.99)
    return b"%.*f,%b" % (decimals, miles, b"L" if leg.cross_track > 0 else b"R")


class RouteFields(Fields):
    """Each public method gives the fields of one sentence, or nothing off a route."""

    def xte(self, state: State) -> bytes:
        if not (leg := state.leg):
            return b""
        status, mode = self._fix(state)
        return b"%b,%b,%b,N,%b" % (status, status, _cross_track(leg, 5), mode)

    def apb(self, state: State) -> bytes:
        if not (leg := state.leg):
            return b""
        status, mode = self._fix(state)
        return b"%b,%b,%b,N,%b,%b,%b,T,%b,%b,T,%b,T,%b" % (
            *(status, status, _cross_track(leg, 5), _flag(leg.in_circle), _flag(leg.passed)),
            *(self._bearing(leg.bearing), _name(leg.destination)),
            *(self._bearing(leg.bearing_to_go), self._bearing(state.setpoint), mode),
        )

    def rmb(self, state: State) -> bytes:
        if not (leg := state.leg):
            return b""
        status, mode = self._fix(state)
        return b"%b,%b,%b,%b,%b,%.2f,%b,%b,%b,%b" % (
            *(status, _cross_track(leg, 3), _name(leg.origin), _name(leg.destination)),
            self._position(leg.north, leg.east, 4),
            min(leg.distance_to_go / NAUTICAL_MILE, 999.9),
            self._short.bearing(leg.bearing_to_go),
            self._short.signed(leg.closing_speed / KNOT),
            *(_flag(leg.arrived), mode),
        )

    def wpl(self, state: State, which: int) -> bytes:
        """`which` is 0, 1 or 2, for FROM, TO or NEXT."""
        if not state.leg or which >= len(state.leg.points):
            return b""
        point = state.leg.points[which]
        return self._position(point.north, point.east, 5) + b"," + _name(point.name)

    def rte(self, state: State) -> bytes:
        """The working route, which begins with FROM."""
        if not (state.leg and state.leg.points):
            return b""
        return b",".join((b"1,1,w", ROUTE_NAME, *(_name(each.name) for each in state.leg.points)))
