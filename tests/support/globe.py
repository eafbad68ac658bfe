"""Geometry on the ellipsoid with vectors, which shares no code with the bench's."""

import numpy as np
from pynmeagps import llh2ecef

SHAPE = [(0, 0), (1, 0), (1, 1), (2, 1.6), (2.2, 0.2)]


def waypoints(lat, lon, size_m, **keys):
    """A route with turns of about 90° to starboard, and 60° and 110° to port."""
    step = size_m / 111_400
    return [
        {
            "lat_deg": lat + north * step,
            "lon_deg": float((lon + east * step / np.cos(np.radians(lat)) + 180) % 360 - 180),
        }
        | keys
        for north, east in SHAPE
    ]


def vector(lat, lon):
    return np.array(llh2ecef(lat, lon, 0))


def vector_of(waypoint):
    return vector(waypoint["lat_deg"], waypoint["lon_deg"])


def unit(one):
    return one / np.linalg.norm(one)


def up(point):
    return unit(point * [1, 1, 1 / (1 - 0.00669437999014)])


def bearing_deg(point, way):
    """Of a vector, from true north at that point."""
    east = unit(np.cross([0, 0, 1], up(point)))
    return np.degrees(np.arctan2(way @ east, way @ np.cross(up(point), east))) % 360


def apart_deg(one, other):
    return abs((one - other + 180) % 360 - 180)


def planned(route, radius):
    """The track as points, at most 2 m apart on the arcs. For legs of a few miles."""
    corners = [vector_of(each) for each in route]
    points = [corners[0]]
    for before, corner, after in zip(corners, corners[1:], corners[2:], strict=False):
        into, out = (
            unit(np.cross(np.cross(up(corner), way), up(corner)))
            for way in (corner - before, after - corner)
        )
        turn = np.arccos(into @ out)
        start, inward = corner - into * radius * np.tan(turn / 2), unit(out - (out @ into) * into)
        for angle in np.linspace(0, turn, int(radius * turn / 2)):
            points.append(start + radius * (into * np.sin(angle) + inward * (1 - np.cos(angle))))
    return np.array([*points, corners[-1]])


def to_starboard(point, track):
    """The level distance from the nearest piece of the track."""
    starts, pieces = track[:-1], np.diff(track, axis=0)
    shares = (((point - starts) * pieces).sum(1) / (pieces**2).sum(1)).clip(0, 1)
    offsets = point - starts - shares[:, None] * pieces
    offsets -= np.outer(offsets @ up(point), up(point))
    nearest = np.linalg.norm(offsets, axis=1).argmin()
    return offsets[nearest] @ unit(np.cross(pieces[nearest], up(point)))
