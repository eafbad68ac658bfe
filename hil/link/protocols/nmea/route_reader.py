"""The device's knowledge of the route, from WPL and RTE."""

import math
from collections.abc import Sequence

from hil.base.chart import Chart, Point
from hil.base.state import Leg

MAX_KEPT_WAYPOINTS = 16


class RouteReader:
    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._places: dict[bytes, Point] = {}
        self.names: Sequence[bytes] = ()
        """The working route."""

    def place(self, name: bytes, point: Point) -> None:
        self._places.pop(name, None)
        if math.isfinite(sum(point)):
            self._places[name] = point
        if len(self._places) > MAX_KEPT_WAYPOINTS:
            del self._places[next(iter(self._places))]

    def fill(self, leg: Leg, destination: bytes, ship: Point) -> None:
        """The way to that waypoint, and the bearing from it to the next."""
        leg.next_bearing = math.nan
        if destination not in self._places or destination not in self.names:
            return
        here, leg.next_bearing = self._places[destination], leg.bearing
        leg.distance_to_go, leg.bearing_to_go = self._chart.range_and_bearing(ship, here)
        for name in self.names[self.names.index(destination) + 1 :][:1]:
            if name in self._places:
                _, leg.next_bearing = self._chart.range_and_bearing(here, self._places[name])
