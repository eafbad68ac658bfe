"""Manoeuvres against published reference runs, closed forms and python-control."""

import json
import math

import control
import numpy as np
import pytest

from hil.base.units import KNOT
from hil.record.samples import read_samples
from hil.studies.manoeuvre import study as manoeuvre
from hil.studies.manoeuvre.figures import TurnFigures, ZigzagFigures, imo_limits
from hil.trial.load import load_config
from tests.support.browser import open_page
from tests.support.suites import hil

SOLAS_GEAR = ["rudder.rate_deg_s=2.32", "rudder.lag_s=0"]


def test_kvlcc2_matches_its_reference_rows():
    result = manoeuvre.imo(load_config("kvlcc2"))
    runs = result.figures["runs"]
    for side, distances, tens, twenties in (
        ("starboard", (3.063, 3.013), (5.03, 13.42), (10.68, 15.28)),
        ("port", (2.922, 2.759), (7.02, 9.08), (13.67, 11.87)),
    ):
        turn = runs[f"turn {side}"]
        assert (turn.advance_m / 7, turn.tactical_diameter_m / 7) == pytest.approx(
            distances, abs=0.01
        )
        assert runs[f"10/10 {side}"].overshoots_deg == pytest.approx(tens, abs=0.1)
        assert runs[f"20/20 {side}"].overshoots_deg == pytest.approx(twenties, abs=0.1)
    turn = runs["turn starboard"]  # these three are from shipmmg
    assert turn.transfer_m / 7 == pytest.approx(1.291, abs=0.01)
    assert turn.time_to_90_s == pytest.approx(25.64, abs=0.1)
    assert turn.steady_yaw_rate_deg_s == pytest.approx(3.192, abs=0.02)
    assert [limit.limit for limit in result.limits] == [4.5, 5, 2.5, 20, 40, 25]
    assert result.figures["met"]
    assert not result.notes


@pytest.mark.parametrize(
    ("order", "angle", "reversal_s", "overshoots"),
    [
        (1, 10, 38.1, (10.37, 20.97)),
        (1, -20, 40.2, (28.05, 55.21)),
        (2, -10, 32.4, (6.57, 11.69)),
        (2, 20, 34.5, (19.49, 34.23)),
    ],
)
def test_mariner_zigzags(order, angle, reversal_s, overshoots):
    first_order = ["ship.model=nomoto1", "ship.K=0.185", "ship.T=107.3"] if order == 1 else []
    config = load_config("mariner-linear", sets=[*SOLAS_GEAR, *first_order, "ship.heading_deg=355"])
    figures = manoeuvre.zigzag(config, angle).figures
    assert figures["overshoots_deg"][:2] == pytest.approx(overshoots, abs=0.1)
    assert figures["reversals_s"][0] == pytest.approx(reversal_s, abs=0.1)
    assert len(figures["overshoots_deg"]) == len(figures["reversals_s"]) == 4


def test_a_probe_in_the_config_does_not_move_the_rudder():
    plain, probed = (manoeuvre.zigzag(load_config(layer)) for layer in ({}, {"probe": {}}))
    assert probed.figures == plain.figures


def test_step_reads_back_k_and_t():
    config = load_config(sets=["rudder.rate_deg_s=0", "ship.K=0.3", "ship.T=8"])
    figures = manoeuvre.step(config, -5).figures
    assert figures["steady_yaw_rate_deg_s"] == pytest.approx(-1.5, rel=1e-3)
    assert (figures["K"], figures["time_to_63_pct_s"]) == pytest.approx((0.3, 8), rel=1e-3)


def test_turning_circle_matches_python_control_on_any_heading():
    config = load_config(
        "mariner-linear", sets=[*SOLAS_GEAR, "ship.heading_deg=200", "sea.state=5"]
    )
    result = manoeuvre.turn(config, -20)
    times = np.arange(0, 200, 0.02)
    ship = control.tf([0.185 * 18.5, 0.185], [118 * 7.8, 118 + 7.8, 1, 0])
    heading = control.forced_response(ship, times, np.minimum(2.32 * times, 20)).outputs
    path = np.cumsum(np.exp(1j * np.radians(heading))) * 15 * KNOT * 0.02
    quarter, half = np.interp([90, 180], heading, path)
    expected = {
        "advance_m": quarter.real,
        "transfer_m": quarter.imag,
        "tactical_diameter_m": half.imag,
        "steady_diameter_m": 2 * 15 * KNOT / math.radians(0.185 * 20),
    }
    assert {name: result.figures[name] for name in expected} == pytest.approx(expected, rel=1e-3)
    assert "calm water" in result.notes[0]


def test_spiral_of_a_stable_ship_is_its_gain():
    figures = manoeuvre.spiral(load_config(sets=["rudder.backlash_deg=2"])).figures
    expected = 0.25 * np.array(figures["rudder_angles_deg"])
    assert figures["yaw_rates_deg_s"] == pytest.approx(expected, abs=1e-3)
    assert figures["course_stable"]


@pytest.mark.parametrize("first_deg", [10, -10])
def test_spiral_finds_the_loop_of_an_unstable_ship(first_deg):
    ship = ["ship.model=norrbin", "ship.K=-0.08", "ship.T=-20", "ship.n3=-4"]
    figures = manoeuvre.spiral(load_config(sets=ship), first_deg).figures
    # r − 4·r³ = −0.08·δ has roots at ±0.5 °/s, and folds at r = 1/√12.
    assert figures["course_stable"] is False
    assert figures["loop_height_deg_s"] == pytest.approx(1.0, abs=0.01)
    assert figures["loop_width_deg"] == pytest.approx(2 * (2 / 3) / math.sqrt(12) / 0.08, abs=0.5)


@pytest.mark.parametrize(
    ("length_s", "first", "second"), [(5, 10, 25), (20, 15, 32.5), (45, 20, 40)]
)
def test_imo_limits_follow_length_over_speed(length_s, first, second):
    turns = [TurnFigures(advance, 1, 400, *[None] * 5) for advance in (440, 460)]
    zigzags = [ZigzagFigures([9.0], [], 100)] * 2
    limits = imo_limits(turns, zigzags, zigzags, 100, length_s)
    assert [limit.limit for limit in limits[3:5]] == [first, second]
    assert [limit.met for limit in limits] == [False, True, True, True, False, True]


def test_command_prints_what_it_stores(tmp_path):
    done = hil("manoeuvre", "turn", "motor-boat", "--json", "--out", tmp_path)
    assert done.exit_code == 0
    figures = json.loads(done.stdout)
    assert figures == json.loads((tmp_path / "manoeuvre.json").read_text())
    assert figures["steady_diameter_m"] == pytest.approx(40.42, abs=0.01)
    samples = read_samples(tmp_path / "samples.csv")
    assert samples["rudder_deg"][-1] == 35
    assert samples["north_m"].max() == pytest.approx(figures["advance_m"], abs=0.01)


def test_a_diverging_ship_gives_a_reason_and_no_steady_figure(tmp_path):
    ship = ["--set", "ship.K=-0.5", "--set", "ship.T=-5", "--set", "output.report=false"]
    done = hil("manoeuvre", "turn", *ship, "--json", "--out", tmp_path)
    figures = json.loads(done.stdout)
    assert done.exit_code == 1
    assert "course-unstable" in figures["problems"][0]
    assert figures["steady_diameter_m"] is None
    assert figures["advance_m"] > 0


def test_the_linear_tanker_is_lost_in_a_zigzag():
    result = manoeuvre.zigzag(load_config("tanker-linear"), 20)
    assert result.codes == ["diverged"]
    assert result.figures["overshoots_deg"] == []


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("turn frigate --rudder-deg 35", "rudder.limit_deg"),
        ("step --rudder-deg 0", "0.1°"),
        ("zigzag --rudder-deg nan", "nan"),
        ("imo", "ship.length_m"),
        ("imo mariner --rudder-deg 10", "--rudder-deg"),
        ("imo mariner --set ship.speed_kn=0", "ship.speed_kn"),
        ("step --set ship.K=1e12 --set rudder.rate_deg_s=0", "units"),
    ],
)
def test_refusals_name_the_cause_and_write_nothing(tmp_path, words, cause):
    done = hil("manoeuvre", *words.split(), "--out", tmp_path / "out")
    assert done.exit_code == 2
    assert cause in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("manoeuvre imo kvlcc2", "Limits met"),
        ("manoeuvre imo bulk-carrier", "Not judged"),
        ("manoeuvre imo bulk-carrier --set ship.T=200", "2.51 L to port, over the limit of 2.5 L"),
        ("manoeuvre spiral", "course_stable"),
        ("manoeuvre spiral --set ship.K=-0.5 --set ship.T=-5", "Not completed"),
        ("manoeuvre zigzag", "fourth_overshoot_deg"),
        ("predict --rudder-deg 5", "new_heading_deg"),
    ],
)
def test_each_page_gives_its_result(tmp_path, words, expected):
    hil(*words.split(), "--out", tmp_path)
    assert expected in (tmp_path / "report.html").read_text("utf-8")


def test_a_page_draws_and_keeps_text_as_text(tmp_path):
    words = "--turn-deg 30 --target-range-nm 1 --target-bearing-deg 0 --target-course-deg 180"
    words += " --target-speed-kn 9 --set ship.source='<script>alert(1)</script>'"
    assert "dcpa_nm" in hil("predict", *words.split(), "--out", tmp_path).stdout
    with open_page(tmp_path / "report.html") as page:
        page.get_by_text("standing on").wait_for()
        assert "<script>alert(1)</script>" in page.inner_text("main")


@pytest.mark.parametrize(
    ("angle", "expected"),
    [
        (35, (3.55, 6.40, 0.62, 6.01)),
        (-35, (3.71, 6.65, -0.60, 6.04)),
        (15, (4.68, 7.91, 0.56, 6.55)),
    ],
)
def test_the_mariner_turns_as_the_published_model_does(angle, expected):
    turn = manoeuvre.turn(load_config("mariner"), angle).figures
    lengths = [turn[name] / 160.93 for name in ("advance_m", "tactical_diameter_m")]
    found = *lengths, turn["steady_yaw_rate_deg_s"], turn["steady_speed_kn"] * 1852 / 3600
    assert found == pytest.approx(expected, rel=0.01)


def test_the_tanker_is_the_kvlcc2_at_full_scale():
    config = load_config("tanker")
    turn = manoeuvre.turn(config).figures
    found = [turn[name] / 320 for name in ("advance_m", "tactical_diameter_m")]
    assert found == pytest.approx((3.063, 3.013), abs=0.01)
    assert max(config.ship.nomoto()) < 0


def test_no_limit_is_judged_outside_the_models_range():
    linear = manoeuvre.imo(load_config("mariner-linear"))
    assert [limit.met for limit in linear.limits] == [None] * 6
    assert (linear.figures["met"], linear.within_range) == (None, False)
    assert "the rudder reached 35°" in linear.range_notes[0]
