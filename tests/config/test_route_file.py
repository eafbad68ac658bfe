import codecs
import os
import zipfile
from pathlib import Path

import pytest

from hil.base.errors import SettingError
from hil.config.route_file import MAX_BYTES, read_route
from hil.record.folder import load
from hil.studies.suite.plan import plan_suite
from hil.trial.load import load_config
from hil.trial.regression import TrialTask

POINTS = """<rtept lat="54.5" lon="10.25"><ele/><time>noon</time><name> Bülk </name></rtept>
<rtept lon="10.25" lat="54.505">
<extensions><m:rpt xmlns:m="urn:m" lat="1" lon="2"/></extensions></rtept>
<rtept lat="54.51" lon="10.26"><ele>1,5</ele><fix>GPS</fix></rtept>"""
RTZ = """<?xml version="1.0" encoding="UTF-8"?>
<route xmlns="http://www.cirm.org/RTZ/1/1" version="1.1"><routeInfo routeName="Out"/><waypoints>
<defaultWaypoint radius="0.1"><leg geometryType="Orthodrome" portsideXTD="0.1"/></defaultWaypoint>
<waypoint id="7" name="A"><position lat="54.5" lon="10.25"/></waypoint>
<waypoint id="3" radius="0.2"><position lat="54.505" lon="10.25"/>
<leg geometryType="Loxodrome"/></waypoint>
<waypoint id="9" radius=""><position lat="54.51" lon="10.26"/><leg/></waypoint>
<waypoint id="1" radius="0"><position lat="54.52" lon="10.26"/></waypoint>
</waypoints></route>"""


def gpx(body=f"<rte>{POINTS}</rte>", encoding="UTF-8"):
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n'
        f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>'
    )


@pytest.fixture
def save(tmp_path):
    def save(data, name="route.gpx"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return save


@pytest.mark.parametrize(
    "data",
    [
        gpx(),
        codecs.BOM_UTF8 + gpx().replace("\n", "\r\n").encode(),
        gpx(encoding="UTF-16").encode("utf-16"),
        gpx(encoding="ISO-8859-1").encode("latin-1"),
        "\n\n" + gpx().replace("1.1", "1.0").replace("1/1", "1/0"),
        gpx(f'<wpt lat="1" lon="1"/><rte/><rte>{POINTS}</rte><trk><trkseg><trkpt/></trkseg></trk>'),
    ],
    ids=["plain", "bom-crlf", "utf-16", "latin-1", "gpx-1.0", "with-tracks"],
)
def test_gpx_as_plotters_save_it(save, data):
    assert [tuple(each.values()) for each in read_route(save(data))] == [
        *((54.5, 10.25, "Bülk"), (54.505, 10.25, ""), (54.51, 10.26, ""))
    ]


@pytest.mark.parametrize("zipped", [False, True])
def test_rtz_has_radii_in_miles_and_defaults(save, zipped):
    path = save(RTZ, "out.rtz")
    if zipped:
        with zipfile.ZipFile(path := path.with_suffix(".rtzp"), "w", zipfile.ZIP_DEFLATED) as file:
            file.writestr("Out.RTZ", RTZ)
    waypoints = read_route(path)
    assert [each.get("radius_m") for each in waypoints] == [185.2, 370.4, 185.2, None]
    assert [each["leg"][0] for each in waypoints] == list("grgg")
    plain = read_route(save(RTZ.replace('geometryType="Orthodrome"', "")))
    assert {each["leg"] for each in plain} == {"rhumb-line"}


TWO = gpx(
    f"<rte><name>Out</name>{POINTS}</rte><rte><name>Home</name>{POINTS.replace('54.', '55.')}</rte>"
)
ENTITY = '<!DOCTYPE gpx [<!ENTITY a "aaaa">]><gpx><rte><name>&a;</name></rte></gpx>'


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TWO, "has 2 routes. Set route.name .* 1 'Out', 2 'Home'"),
        (gpx("<trk/>"), r"has no route \(recorded tracks: 1"),
        ("<route><waypoints/></route>", "has no route"),
        ("<kml/>", "neither GPX nor RTZ"),
        ("", "not valid XML"),
        (gpx()[:-20], "not valid XML.*line"),
        (gpx(encoding="nonsense"), "not valid XML"),
        (b"PK\x03\x04 and no more", "damaged"),
        (ENTITY, "entities"),
        (gpx().replace("54.505", "54,505"), "not valid GPX.*54,505"),
        (gpx().replace('lat="54.505"', ""), "not valid GPX.*latitude"),
        (gpx().replace("54.505", "nan"), "latitude of nan° at waypoint 2"),
        (gpx().replace("10.26", "190"), "longitude of 190° at waypoint 3"),
        (gpx(f"<rte>{POINTS}{'<name>' * 5000}{'</name>' * 5000}</rte>"), "not valid GPX"),
        (RTZ.replace('"0.2"', '"0,2"'), "radius='0,2' at waypoint 2"),
        (RTZ.replace('"0.2"', '"-1"'), "turn radius of -1852 m at waypoint 2"),
        (
            RTZ.replace('"0.2"', '"2"'),
            r"route.gpx, the turn radius of 3704 m \(2 NM\) at waypoint 2",
        ),
        (gpx() + " " * MAX_BYTES, "too large"),
        (gpx("<rte>" + '<rtept lat="1" lon="1"/>' * 10_001 + "</rte>"), "10001 waypoints"),
        (gpx('<rte><rtept lat="1" lon="1"/></rte>'), "two waypoints"),
    ],
    ids=lambda value: str(value)[:20] if len(value) < 70 else "file",
)
def test_a_file_that_gives_no_one_route_is_refused_with_the_cause(save, data, message):
    with pytest.raises(SettingError, match=message):
        load_config({"route": {"file": str(save(data))}})


def test_a_container_that_unpacks_too_large_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "big.rtzp", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("big.rtz", RTZ + " " * MAX_BYTES)
    with pytest.raises(SettingError, match="too large"):
        read_route(path)


@pytest.mark.parametrize("name", ["home", "2"])
def test_a_later_layer_may_choose_among_several_routes(save, name):
    config = load_config({"route": {"file": str(save(TWO))}}, sets=[f"route.name={name}"])
    assert config.route.waypoints[0].lat_deg == config.link.origin_lat_deg == 55.5


def test_the_path_starts_at_the_config_that_names_it(save):
    save(gpx(), "trials/out.gpx")
    trial = save('[route]\nfile = "out.gpx"', "trials/out.toml")
    assert load_config(trial).route.source == "out.gpx"
    assert plan_suite([str(trial.parent)]).configs["out"].route.source == "out.gpx"
    with pytest.raises(SettingError, match=r"route.file: out.gpx cannot be read"):
        load_config(trial, sets=["route.file=out.gpx"])


def test_a_file_replaces_a_presets_route_and_gives_the_first_heading(save):
    route = {"route": {"file": str(save(gpx().replace('lon="10.25" lat', 'lon="10.24" lat')))}}
    config = load_config("auv", route)
    assert config.route.waypoints_m is None
    assert config.ship.heading_deg == pytest.approx(310.7, abs=0.1)
    assert load_config(route, {"ship": {"heading_deg": 0}}).ship.heading_deg == 0


def test_a_stored_trial_needs_no_file(save, trial):
    path = save(RTZ, "out.rtz")
    first = trial({"route": {"file": str(path), "guidance": "pilot"}, "loop": {"rate_hz": 2}})
    first.assert_passed()
    path.unlink()
    again = trial(load(first.folder).config)
    assert again.measures == first.measures
    assert TrialTask.of(again.config) == TrialTask.of(first.config)
    again.config["route"]["waypoints"][1]["radius_m"] = 300
    assert TrialTask.of(again.config) != TrialTask.of(first.config)


@pytest.mark.parametrize("name", ["route.gpx", "route.rtz"])
def test_reported_files_end_where_they_are_said_to(name):
    if not (path := Path(os.environ.get("HIL_DATA", "none"), "reported", name)).exists():
        pytest.skip("HIL_DATA does not name the folder with the reported files")
    route = load_config({"route": {"file": str(path)}}).route
    assert route.marks()[-1].point == pytest.approx((1202, 499), abs=0.6)
