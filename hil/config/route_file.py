"""Read a route as plotters (GPX) and ECDIS (RTZ, and its zip container RTZP) save it."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, tostring

import gpxpy
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring
from gpxpy.gpx import GPXException

from hil.base.chart import MAX_LATITUDE_DEG
from hil.base.errors import SettingError, UsageError
from hil.base.units import NAUTICAL_MILE
from hil.sim.route.settings import MAX_RADIUS_M, MAX_WAYPOINTS

MAX_MIB = 8
MAX_BYTES = MAX_MIB << 20
MAX_NAMES_SHOWN = 10
_RTZ_LEGS = {"loxodrome": "rhumb-line", "orthodrome": "great-circle"}

Waypoint = dict[str, Any]
"""As in `route.waypoints`."""


class FileRoute(NamedTuple):
    name: str
    waypoints: list[Waypoint]


def read_route(path: Path, name: str | None = None) -> list[Waypoint]:
    """`name` chooses among several routes."""
    try:
        root = _parse(_read(path))
        if root.tag not in ("gpx", "route"):
            raise UsageError(
                f"is neither GPX nor RTZ, but <{root.tag[:40]}>. Export it as one of them."
            )
        route = _choose(_gpx_routes(root) if root.tag == "gpx" else [_rtz_route(root)], name)
        for number, waypoint in enumerate(route.waypoints, 1):
            _check(number, waypoint)
    except UsageError as error:
        raise SettingError("route.file", f"{path} {error}") from None
    return route.waypoints


def _read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():  # a pipe or a device may never end
            raise UsageError("is not a plain file. Name a GPX or RTZ file.")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot be read: {getattr(error, 'strerror', error)}.") from None
    if data.startswith(b"PK") and len(data) <= MAX_BYTES:
        data = _unzip(data)
    if len(data) > MAX_BYTES:
        raise UsageError(f"is too large: over {MAX_MIB} MiB. Export the one route, with no tracks.")
    return data


def _unzip(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as container:
            inside = [each for each in container.infolist() if each.filename.lower()[-4:] == ".rtz"]
            if len(inside) != 1 or inside[0].compress_type > zipfile.ZIP_DEFLATED:
                raise UsageError("is a zip file, and not an RTZP with one route. Unpack it.")
            with container.open(inside[0]) as file:
                return file.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError):
        raise UsageError("is a zip file that is damaged or has a password. Unpack it.") from None


def _parse(data: bytes) -> Element:
    """Without namespaces, which differ between versions and makers."""
    try:
        root: Element = fromstring(data.lstrip())
    except DefusedXmlException:
        raise UsageError("declares XML entities, which are not allowed. Remove them.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise UsageError(f"is not valid XML: {error}. Export it again as GPX or RTZ.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _gpx_routes(root: Element) -> list[FileRoute]:
    # gpxpy's parser expands entities, and refuses a file for a fault in a part that is not used.
    only_routes = Element("gpx", version="1.1")
    only_routes.extend(route for route in root.findall("rte") if route.find("rtept") is not None)
    for element in only_routes.iter():
        element[:] = [each for each in element if each.tag in ("rte", "rtept", "name")]
    if not len(only_routes):
        tracks, points = (len(root.findall(tag)) for tag in ("trk", "wpt"))
        raise UsageError(
            f"has no route (recorded tracks: {tracks}, single waypoints: {points}). "
            "Make a route on the plotter, and export that."
        )
    try:
        routes = gpxpy.parse(tostring(only_routes, "unicode")).routes
    except (GPXException, ValueError, RecursionError) as error:
        raise UsageError(f"is not valid GPX: {str(error)[:200]}. Export it again.") from None
    return [
        FileRoute(
            (route.name or "").strip(),
            [
                {"lat_deg": each.latitude, "lon_deg": each.longitude}
                | {"name": (each.name or "").strip()}
                for each in route.points
            ],
        )
        for route in routes
    ]


def _rtz_route(root: Element) -> FileRoute:
    def attributes(parent: Element, path: str) -> dict[str, str]:
        found = parent.find(path)
        given = {} if found is None else found.attrib
        return {key: value.strip() for key, value in given.items() if value.strip()}

    usual = attributes(root, "waypoints/defaultWaypoint")
    usual_leg = attributes(root, "waypoints/defaultWaypoint/leg")
    waypoints = []
    for number, element in enumerate(root.findall("waypoints/waypoint"), 1):
        own = attributes(element, ".")
        given = usual | own | attributes(element, "position")
        kind = (usual_leg | attributes(element, "leg")).get("geometryType", "Loxodrome")
        if kind.lower() not in _RTZ_LEGS:
            problem = f"has the geometryType {kind[:40]!r} at waypoint {number}."
            raise UsageError(f"{problem} Write Loxodrome or Orthodrome.")
        waypoint = {f"{key}_deg": _number(given, key, number) for key in ("lat", "lon")}
        if "radius" in given and (radius := _number(given, "radius", number)):  # 0 is "not set"
            waypoint["radius_m"] = round(radius * NAUTICAL_MILE, 6)
        waypoints.append(waypoint | {"name": own.get("name", ""), "leg": _RTZ_LEGS[kind.lower()]})
    if not waypoints:
        raise UsageError("has no route: it lists no waypoints. Export it again.")
    return FileRoute(attributes(root, "routeInfo").get("routeName", ""), waypoints)


def _number(given: dict[str, str], key: str, number: int) -> float:
    try:
        return float(given.get(key, ""))
    except ValueError:
        found = f"{key}={given[key][:40]!r}" if key in given else f"no {key}"
        raise UsageError(f"has {found} at waypoint {number}. Write a number such as 0.5.") from None


def _choose(routes: list[FileRoute], name: str | None) -> FileRoute:
    chosen = routes
    if name is not None:
        chosen = [route for route in routes if route.name.casefold() == name.strip().casefold()]
        chosen = chosen or [route for n, route in enumerate(routes, 1) if str(n) == name]
    if len(chosen) != 1:
        shown = enumerate(routes[:MAX_NAMES_SHOWN], 1)
        listed = ", ".join(f"{number} {route.name[:40]!r}" for number, route in shown)
        count = f"{len(chosen)} routes" if chosen else "no route"
        which = count if name is None else f"{count} named {name!r}"
        raise UsageError(f"has {which}. Set route.name to one of these names or numbers: {listed}.")
    if (size := len(chosen[0].waypoints)) > MAX_WAYPOINTS:
        raise UsageError(f"has {size} waypoints, over the limit of {MAX_WAYPOINTS}. Shorten it.")
    return chosen[0]


def _check(number: int, waypoint: Waypoint) -> None:
    for key, what, least, most, unit in (
        ("lat_deg", "latitude", -MAX_LATITUDE_DEG, MAX_LATITUDE_DEG, "°"),
        ("lon_deg", "longitude", -180, 180, "°"),
        ("radius_m", "turn radius", 0, MAX_RADIUS_M, " m"),
    ):
        if not least <= (value := waypoint.get(key, 0)) <= most:
            raise UsageError(
                f"has a {what} of {value:g}{unit} at waypoint {number}. "
                f"It must be from {least} to {most}{unit}."
            )
