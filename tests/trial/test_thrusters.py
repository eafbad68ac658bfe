"""The emulator on vessels with thrusters, and the suite station-keeping."""

import numpy as np
import pytest
from msgspec.structs import replace

from hil.trial.emulator import build_emulator
from hil.trial.load import load_config
from tests.support.ships import preset_ship
from tests.support.simulate import LOCKSTEP, judged
from tests.support.vessels import sail

COARSE = {"loop": {"rate_hz": 5}}
TEXT = {"link": {"protocol": "text"}}
DRIVE = {"lag_s": 1, "rate_pct_s": 15}
AZIMUTHS = {
    "thruster": [
        {"kind": "tunnel", "x_m": 30, "limit_n": 2e5, **DRIVE},
        {"kind": "azimuth", "x_m": -35, "y_m": -5, "limit_n": 4e5, **DRIVE},
        {"kind": "azimuth", "x_m": 22, "limit_n": 2e5, **DRIVE},
        {"kind": "azimuth", "x_m": -35, "y_m": 5, "limit_n": 4e5, **DRIVE},
    ]
}


def in_wind(**fault):
    sea = {"wind_kn": 30, "wind_from_deg": 60, "current_kn": 1, "current_to_deg": 240}
    return {
        "loop": {"duration_s": 200},
        "event": [{"at_s": 0, "sea": sea}, {"at_s": 100, **fault}],
        "criteria": {"position_max_m": {"max": 0.5, "from_s": 100}},
    }


@pytest.mark.parametrize("name", ["thruster-loss", "propeller-loss", "drive-off"])
def test_the_supply_vessel_holds_station_only_by_reallocating(name):
    config = load_config(f"station-keeping/{name}", "supply-vessel", COARSE, LOCKSTEP)
    sound, unaware = build_emulator(config), build_emulator(config)
    assert judged(config, sound)[0].verdict == "PASS"
    assert (
        judged(config, lambda state: unaware(replace(state, thrusters=None)))[0].verdict == "FAIL"
    )


@pytest.mark.parametrize("protocol", ["nmea", "text", "modbus-tcp"])
def test_orders_and_feedback_cross_each_wire(trial, protocol):
    lost = in_wind(fault="power-loss", target="thruster2")
    result = trial("supply-vessel", AZIMUTHS, COARSE, lost, {"link": {"protocol": protocol}})
    result.assert_passed()
    rows = result.samples
    assert rows["thruster2_n"][-1] == 0 and abs(rows["thruster2_order_pct"][-1]) == 20
    assert 30 < rows["azimuth3_deg"][-1] < 90
    assert not result.link.rejected


@pytest.mark.parametrize(
    ("kind", "target"),
    [("hard-over", "thruster3"), ("hard-over", "azimuth2"), ("jammed", "thruster1")],
)
def test_it_holds_station_through_other_faults(kind, target):
    assert not sail("supply-vessel", AZIMUTHS, COARSE, in_wind(fault=kind, target=target))[1]


def test_a_thruster_that_comes_back_is_used_again():
    rows, missed = sail(
        "supply-vessel", COARSE, in_wind(fault="power-loss", target="thruster1", for_s=30)
    )
    before, during, after = np.interp([99, 125, 200], rows["t_s"], rows["thruster1_pct"])
    assert not missed
    assert (during, after) == pytest.approx((0, before), abs=1) and before > 40


def test_late_feedback_is_not_taken_for_a_failure(trial):
    late = {"event": [{"at_s": 0, "fault": "delay", "delay_s": 0.6}]}
    result = trial("station-keeping/move", "supply-vessel", COARSE, TEXT, late)
    result.assert_passed()
    orders = np.array([rows for name, rows in result.samples.items() if "order_pct" in name])
    test_order = abs(orders) == 20
    assert not (test_order[:, 2:] & test_order[:, :-2]).any()


@pytest.mark.parametrize(
    ("actuators", "thrusters"),
    [
        ([], [{"kind": "azimuth", "x_m": -0.7, "limit_n": 40, "rate_deg_s": 90}]),
        ([], [{"kind": "main", "y_m": y, "limit_n": 30} for y in (-0.2, 0.2)]),
        (["rudder"], [{"kind": "main", "limit_n": 40}, {"kind": "tunnel", "x_m": 1, "limit_n": 9}]),
        (["thrust"], [{"kind": "tunnel", "x_m": 0.7, "limit_n": 15}]),
    ],
)
def test_any_mix_of_actuators_holds_a_heading_and_speed_under_way(actuators, thrusters):
    tables = {"thrust": {"limit_n": 40}} if "thrust" in actuators else {}
    vessel = {"ship": preset_ship("auv") | {"actuators": actuators}, "thruster": thrusters}
    rows, missed = sail(vessel, tables, TEXT, {"loop": {"rate_hz": 50, "duration_s": 30}})
    assert not missed
    assert rows["speed_kn"][-1] == pytest.approx(2.5, abs=0.02)
    assert rows["heading_deg"][-1] == pytest.approx(20, abs=1 if "rudder" in actuators else 0.1)


def test_the_thrust_stays_while_the_speed_log_is_invalid():
    fault = {"event": [{"at_s": 20, "fault": "invalid", "target": "speed"}]}
    assert not sail("auv", fault)[1]


def test_the_report_plots_each_thruster(trial, tmp_path):
    short = {"loop": {"duration_s": 20}, "output": {"report": True}}
    trial("supply-vessel", AZIMUTHS, COARSE, short, out=tmp_path / "trial")
    page = (tmp_path / "trial/report.html").read_text("utf-8")
    assert all(words in page for words in ("Thruster 4 (%)", "Azimuth 2 (", "Thrust (N)"))
    assert "thruster1 (tunnel)" in page
