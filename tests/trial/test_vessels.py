"""Whole trials of vessels with several channels, with sound autopilots and with wrong ones."""

import subprocess
import sys
from pickle import dumps

import numpy as np
import pytest

from hil.base.errors import SettingError
from hil.studies.manoeuvre import study as standard
from hil.trial.load import load_config
from tests.support.ships import preset_ship
from tests.support.simulate import simulate
from tests.support.vessels import sail

COARSE = {"loop": {"rate_hz": 5}}
CALM = {"sea": {"wind_kn": 0, "current_kn": 0}}
SHORT_ROUTE = {"route": {"waypoints_m": [[8, 0], [20, 10]]}}
POSITION, DEPTH, SPEED = "final_position_error_m", "final_depth_error_m", "final_speed_error_kn"


def events(*tables):
    return {"event": list(tables)}


@pytest.mark.parametrize(
    ("layers", "bounds"),
    [
        (["dp-vessel", COARSE], {POSITION: 0.2, "final_error_deg": 0.5}),
        (["dp-vessel", COARSE, {"link": {"protocol": "text"}}], {POSITION: 0.2}),
        (["auv"], {"cross_track_max_m": 2, SPEED: 0.01}),
        (["auv-6dof", SHORT_ROUTE, "modbus-rtu"], {DEPTH: 0.1, SPEED: 0.01}),
    ],
)
def test_the_presets_pass_on_the_loopback(trial, layers, bounds):
    result = trial(*layers)
    result.assert_passed()
    assert "only the link" not in " ".join(result.reasons)
    assert all(result.measures[name] < bound for name, bound in bounds.items())


def test_a_ship_with_roll_sends_it_as_xdr(trial, tmp_path):
    result = trial("ferry", COARSE, out=tmp_path / "ferry")
    result.assert_passed()
    sent = [line for line in (tmp_path / "ferry/wire.log").read_text().split("$") if "XDR" in line]
    fields = [line.partition("*")[0].upper().split(",") for line in sent]
    rolls = [float(each[each.index("ROLL") - 2]) for each in fields]
    assert -min(rolls) == pytest.approx(result.measures["roll_max_deg"], abs=0.01)
    assert min(rolls) < -3


@pytest.mark.parametrize("factor", [0, -1], ids=["ignored", "reversed"])
@pytest.mark.parametrize(
    ("layers", "channel", "measure"),
    [
        (["dp-vessel", COARSE], "force_x", POSITION),
        (["dp-vessel", COARSE], "moment_n", "final_error_deg"),
        (["dp-vessel", COARSE, events()], "force_y", POSITION),
        (["dp-vessel", COARSE, CALM], "force_y", POSITION),
        (["dp-vessel", COARSE, CALM, events({"at_s": 1, "north_m": 1})], "force_x", POSITION),
        (["auv", SHORT_ROUTE], "thrust", SPEED),
        (["auv", SHORT_ROUTE], "rudder", "final_error_deg"),
        (["auv-6dof", SHORT_ROUTE], "stern_plane", DEPTH),
    ],
)
def test_a_pilot_that_gets_one_channel_wrong_fails(layers, channel, measure, factor):
    _, missed = sail(*layers, spoil=lambda order: order | {channel: order[channel] * factor})
    assert measure in missed


def test_a_steady_thrust_fails_when_another_speed_is_asked():
    layers = "auv", SHORT_ROUTE, events({"at_s": 5, "speed_kn": 2.3})
    assert sail(*layers)[1] == set()
    assert sail(*layers, spoil=lambda order: order | {"thrust": 15.4})[1] == {SPEED}


def test_a_move_out_and_back_does_not_pass_a_vessel_that_stayed():
    there_and_back = events({"at_s": 1, "east_m": 10}, {"at_s": 100, "east_m": 0})
    layers = "dp-vessel", COARSE, CALM, there_and_back
    assert sail(*layers)[1] == set()
    assert sail(*layers, spoil=lambda order: dict.fromkeys(order, 0.0))[1] == {POSITION}


@pytest.mark.parametrize(
    "change",
    [
        {"sea": {"current_kn": 2.5, "wind_kn": 30, "state": 4}},
        {"ship": {"heading_deg": 200, "mass_kg": 2e7}},
        {"ship": {"X_u": 0, "Y_v": 0, "N_r": 0}},
        {"force_y": {"rate_n_s": 1e4, "lag_s": 3}},
        {"sensors": {"position": {"noise_m": 0.5, "rate_hz": 1}}},
        events({"at_s": 1, "turn_deg": 180}),
        events({"at_s": 1, "north_m": 100, "east_m": -60}),
        events({"at_s": 100, "sea": {"current_kn": 2}}),
        events({"at_s": 1, "turn_deg": 10, "fault": "off", "target": "yaw_rate"}),
    ],
)
def test_the_defaults_follow_a_changed_station_trial(change):
    assert sail("dp-vessel", COARSE, change)[1] == set()


def test_with_no_position_the_emulator_stops_and_waits():
    fault = {"at_s": 80, "for_s": 60, "fault": "invalid", "target": "position"}
    rows, missed = sail("dp-vessel", COARSE, events({"at_s": 0, "north_m": 5}, fault))
    assert not missed
    assert abs(rows["north_m"][rows["t_s"] > 80] - 5).max() < 1


def test_a_start_from_rest_reaches_its_speed_and_depth():
    start = {"ship": {"speed_kn": 0}} | events({"at_s": 0, "speed_kn": 3})
    rows, missed = sail("auv-6dof", SHORT_ROUTE, start)
    assert not missed
    assert rows["speed_kn"][0] == 0 and rows["speed_kn"].max() < 3.15
    assert rows["depth_m"].max() < 15.3 and abs(rows["pitch_deg"]).max() < 25
    assert rows["thrust_n"][-1] == pytest.approx(12 * 3 * 1852 / 3600, rel=0.02)


def test_a_boat_can_steer_by_its_thrusters():
    ship = preset_ship("auv") | {"actuators": ["thrust", "moment_n"]}
    gear = {"thrust": {"limit_n": 40}, "moment_n": {"limit_nm": 10}}
    rows, missed = sail({"ship": ship, "link": {"protocol": "text"}, "loop": {"rate_hz": 50}}, gear)
    assert not missed
    assert rows["heading_deg"][-1] == pytest.approx(20, abs=0.1)
    assert np.isnan(rows["rudder_deg"]).all()


@pytest.mark.parametrize(
    ("preset", "measures"),
    [
        ("demo", set()),
        ("ferry", set()),
        ("dp-vessel", {POSITION}),
        ("auv-6dof", {DEPTH, SPEED, "cross_track_max_m"}),
    ],
)
def test_the_default_criteria_cover_what_is_controlled(preset, measures):
    config = load_config(preset)
    assert config.criteria.keys() == {"final_error_deg", *measures}
    assert load_config(config.as_layer()) == config


def test_the_six_degree_vehicle_extends_the_flat_one():
    flat, full = preset_ship("auv"), preset_ship("auv-6dof")
    assert {key for key in flat if flat[key] != full[key]} == {"dof", "actuators"}


@pytest.mark.parametrize(
    ("preset", "setting", "words"),
    [
        ("auv", "loop.rate_hz=20", "Hz or more"),
        ("auv", "ship.speed_kn=0", "start from rest"),
        ("auv", "event=[{at_s=1,speed_kn=7}]", "over thrust.limit_n"),
        ("auv", "sea.wind_kn=20", "would not act"),
        ("auv", "event=[{at_s=1,depth_m=3}]", "stern_plane"),
        ("auv", "link.protocol=nmea", "cannot carry"),
        ("auv-6dof", "event=[{at_s=1,depth_m=-3}]", ">= 0"),
        ("dp-vessel", "sea.rudder_bias_deg=3", "needs a rudder"),
        ("dp-vessel", "event=[{at_s=1,sea={rudder_bias_deg=3}}]", "needs a rudder"),
        ("dp-vessel", "event=[{at_s=1,speed_kn=3}]", "holds a position"),
        ("dp-vessel", "route.waypoints_m=[[100,0]]", "under way"),
        ("dp-vessel", "emulator.kp=3", "is for a rudder"),
    ],
)
def test_what_cannot_work_is_refused(preset, setting, words):
    with pytest.raises(SettingError, match=words):
        load_config(preset, sets=[setting])


def test_a_late_move_and_a_slowed_instant_thruster_are_refused():
    with pytest.raises(SettingError, match=f"last tenth, where {POSITION}"):
        load_config("dp-vessel", {"loop": {"duration_s": 100}}, events({"at_s": 95, "east_m": 3}))
    slow = events({"at_s": 1, "fault": "slow", "target": "force_x"})
    with pytest.raises(SettingError, match=r"force_x\.rate_n_s"):
        load_config("dp-vessel", {"force_x": {"rate_n_s": 0}}, slow)


def test_the_loop_and_the_emulator_need_no_numpy():
    code = (
        "import pickle, sys, hil.trial.loop_job as job, hil.trial.emulator as emulator\n"
        "config = pickle.load(sys.stdin.buffer)\n"
        "list(job.build_simulation(config).run(emulator.build_emulator(config), 1))\n"
        "assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], input=dumps(load_config("auv-6dof")), check=True)


@pytest.mark.parametrize(
    ("name", "words"), [("dp-vessel", "no rudder"), ("auv", "when the ship moves")]
)
def test_a_manoeuvre_needs_a_rudder_and_headway(name, words):
    from_rest = {"ship": {"speed_kn": 0}, "event": [{"at_s": 0, "speed_kn": 2}]}
    with pytest.raises(SettingError, match=words):
        standard.turn(load_config(name, from_rest if name == "auv" else {}))


def test_a_capsized_ship_fails(trial):
    result = trial("ferry", events({"at_s": 1, "turn_deg": 60}), sets=["ship.GM_m=0.1"])
    assert result.verdict == "FAIL"
    assert result.ending.code == "capsized"


def test_a_vessel_left_to_drift_slowly_fails(trial):
    idle = "\n".join(
        [
            "import re, sys",
            "for line in sys.stdin:",
            "    if sequence := re.search(r'sequence=(\\d+)', line):",
            "        print('force_x=0 force_y=0 moment_n=0\\necho=' + sequence[1], flush=True)",
        ]
    )
    link = {"link": {"protocol": "text", "command": [sys.executable, "-c", idle]}}
    calm = {"event": [], "sea": {"wind_kn": 6, "current_kn": 0}, "loop": {"duration_s": 100}}
    result = trial("dp-vessel", link, calm)
    assert all(check.met for check in result.criteria)
    assert result.verdict == "FAIL"


def test_a_vessel_on_station_feels_the_current_from_row_0():
    rows = simulate("dp-vessel", {"sea": {"current_kn": 1}, "loop": {"duration_s": 2}})
    assert rows["speed_kn"][0] == pytest.approx(1)
    assert (rows["north_m"][1], rows["east_m"][1]) == pytest.approx((0, 0), abs=1e-4)
