"""The planned track: legs, joined by arcs where a waypoint has a turn radius."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hil.base.chart import Point
from hil.base.units import DEG, short_way
from hil.sim.route.lines import LegLine, Surface

SMALLEST_TURN = 0.01 * DEG  # a smaller one gets no arc
DRAWN_STEP = 3 * DEG


class Corner(NamedTuple):
    """The turn at a waypoint. With no radius, it is sharp."""

    turn: float  # positive to starboard
    radius: float = 0.0
    before: float = 0.0  # from the wheel-over line to the waypoint
    after: float = 0.0  # from the waypoint to the end of the arc
    centre: Point = (0.0, 0.0)
    middle_bearing: float = 0.0  # of the track, halfway round

    @property
    def length(self) -> float:
        return self.radius * abs(self.turn)

    @property
    def side(self) -> float:
        return math.copysign(1, self.turn)


class TrackPlace(NamedTuple):
    """Where a point lies beside the track."""

    run: float  # along the track, from its start
    cross_track: float  # positive to starboard
    bearing: float  # of the track, abeam of the point
    leg_to_run: float  # to the waypoint, along the leg's own line
    leg_bearing: float


def turn_between(leg: LegLine, following: LegLine) -> float:
    return short_way(following.first_bearing - leg.last_bearing)


def corner_between(surface: Surface, leg: LegLine, following: LegLine, radius: float) -> Corner:
    turn = turn_between(leg, following)
    if not radius or abs(turn) < SMALLEST_TURN:
        return Corner(turn)
    tangent, side = radius * math.tan(abs(turn) / 2), math.copysign(1, turn)
    if tangent > 2 * min(leg.length, following.length):  # far from fitting, which is refused
        return Corner(turn, radius, tangent, tangent)
    inward = leg.last_bearing + turn / 2 + side * math.pi / 2
    centre = surface.destination(leg.end, inward, radius / math.cos(turn / 2))
    # Rhumb lines bend, so Newton's method moves the centre to one radius from both legs.
    for _ in range(8):
        first, second = leg.locate(centre), following.locate(centre)
        turn = short_way(second.bearing - first.bearing)
        aside, next_aside = (side * radius - place.cross_track for place in (first, second))
        if math.hypot(aside, next_aside) < 1e-3:
            break
        ahead = (aside * math.cos(turn) - next_aside) / math.sin(turn)
        way = first.bearing + math.atan2(aside, ahead)
        centre = surface.destination(centre, way, math.hypot(ahead, aside))
    after = following.length - second.to_run
    return Corner(turn, radius, first.to_run, after, centre, first.bearing + turn / 2)


class PlannedTrack:
    """Leg `i` runs from corner `i` to corner `i + 1`. The first and last corners have no turn."""

    def __init__(self, surface: Surface, legs: Sequence[LegLine], radii: Sequence[float]) -> None:
        """`radii` has one for each waypoint between two legs."""
        self.surface, self.legs = surface, legs
        inner = zip(pairwise(legs), radii, strict=True)
        turns = (corner_between(surface, *pair, radius) for pair, radius in inner)
        self.corners = [Corner(0.0), *turns, Corner(0.0)]
        self.wheel_overs = [0.0]
        """How far along the track each corner's arc begins."""
        for leg, (first, second) in zip(legs, pairwise(self.corners), strict=True):
            straight = leg.length - first.after - second.before
            self.wheel_overs.append(self.wheel_overs[-1] + first.length + straight)
        self.length = self.wheel_overs[-1]

    def locate(self, index: int, point: Point) -> TrackPlace:
        """Beside this leg, or the arc at either of its ends."""
        leg, (first, second) = self.legs[index], self.corners[index : index + 2]
        to_run, cross_track, bearing = leg.locate(point)
        if second.radius and to_run < second.before:
            return TrackPlace(*self._on_arc(index + 1, point), to_run, bearing)
        if first.radius and leg.length - to_run < first.after:
            return TrackPlace(*self._on_arc(index, point), to_run, bearing)
        run = self.wheel_overs[index + 1] + second.before - to_run
        return TrackPlace(run, cross_track, bearing, to_run, bearing)

    def turn_ahead(self, index: int, run: float, distance: float) -> float:
        """How far the arcs turn the track within this distance of a place beside this leg."""
        turned = 0.0
        for number in range(index, len(self.legs)):
            corner, start = self.corners[number], self.wheel_overs[number]
            if start >= run + distance:
                break
            if (within := min(run + distance, start + corner.length) - max(run, start)) > 0:
                turned += corner.side * within / corner.radius
        return turned

    def outline(self) -> list[Point]:
        """Points that draw the whole track."""
        points = []
        for leg, (first, second) in zip(self.legs, pairwise(self.corners), strict=True):
            points += leg.points(first.after, leg.length - second.before)
            steps = math.ceil(abs(second.turn) / DRAWN_STEP) if second.radius else 0
            outward = second.middle_bearing - second.side * math.pi / 2
            for step in range(1, steps):
                bearing = outward + second.turn * (step / steps - 0.5)
                points.append(self.surface.destination(second.centre, bearing, second.radius))
        return points

    def _on_arc(self, number: int, point: Point) -> tuple[float, float, float]:
        corner = self.corners[number]
        side, inward = corner.side, self.surface.shortest_path(point, corner.centre)
        past_middle = short_way(inward.last_bearing - side * math.pi / 2 - corner.middle_bearing)
        return (
            self.wheel_overs[number] + corner.length / 2 + side * past_middle * corner.radius,
            side * (corner.radius - inward.distance),
            inward.first_bearing - side * math.pi / 2,
        )
