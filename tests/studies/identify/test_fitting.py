from itertools import pairwise

import msgspec
import numpy as np
import pytest

from hil.base.errors import UsageError
from hil.base.maths import FLOATS
from hil.base.units import DEG
from hil.plant.ships import SHIPS
from hil.plant.ships.interface import Weather
from hil.studies.identify import ship_file
from hil.studies.identify.fitting import validate
from hil.studies.identify.fitting.fit import fit
from hil.studies.identify.fitting.model import FittedShip
from hil.studies.identify.result import LogSource
from hil.studies.identify.study import find
from tests.support import heading_error as scoring
from tests.support import hulls, voyages
from tests.support.voyages import as_run, autopilot, holds, square_wave, step, voyage, zigzag

MARINER = {"K": 0.185, "T": 118, "T2": 7.8, "T3": 18.5, "duration_s": 900, "dt": 0.5}


def values(found):
    return {name: figure.value for name, figure in found.parameters.items()}


def findings(fitted, other=None, model="auto"):
    def sources(log):
        return [] if log is None else [LogSource(as_run(log), {}, [], None)]

    return find(sources(fitted), sources(other), model)


@pytest.mark.parametrize(
    ("keys", "model"),
    [
        ({"model": "nomoto1", "K": 0.2, "T": 9}, FittedShip(0.2, 9)),
        ({"model": "nomoto1", "K": -0.05, "T": -80}, FittedShip(-0.05, -80)),
        ({"model": "nomoto2", "K": 0.2, "T1": 30, "T2": 3, "T3": 7}, FittedShip(0.2, 30, 3, 7)),
        ({"model": "norrbin", "K": 0.2, "T": 9, "n3": 0.4}, FittedShip(0.2, 9, n3=0.4 / DEG**2)),
    ],
)
@pytest.mark.parametrize("rows", [1, 2])
def test_predictions_agree_with_the_bench_ships(keys, model, rows):
    dt, rudder = 0.05, 20 * DEG * np.sin(np.arange(1200) / 150)
    ship = msgspec.convert(keys, SHIPS.get(keys["model"])).build(dt, FLOATS)
    headings = [0.0]
    for before, after in pairwise(rudder):
        ship.step([before], [after], Weather())
        headings.append(ship.heading)
    push = np.tile(model.push(rudder, dt), (rows, 1))
    assert model.turn(push, dt, np.zeros(rows))[-1] == pytest.approx(headings, abs=0.005 * DEG)


@pytest.mark.parametrize("method", ["likelihood", "response", "differences", "recursive", "step"])
def test_every_method_reads_a_step(method):
    log = voyage(step, offset_deg=0, noise_deg=0.02, duration_s=140)
    found = fit([as_run(log, with_rate=True)], method=method)
    assert values(found) == pytest.approx({"K": 0.15, "T": 12}, rel=0.02)
    assert found.offsets_deg[0].value == pytest.approx(0, abs=0.2)
    assert holds(found.parameters["T"], 12)


def test_a_zigzag_has_no_step_to_read():
    with pytest.raises(UsageError, match="no rudder step found"):
        fit([as_run(voyage(zigzag()))], method="step")


@pytest.mark.parametrize("method", ["likelihood", "response"])
def test_higher_orders_are_recovered(method):
    second = fit([as_run(voyage(zigzag(), **MARINER))], "nomoto2", method)
    assert values(second) == pytest.approx({"K": 0.185, "T1": 118, "T2": 7.8, "T3": 18.5}, rel=0.05)
    cubic = fit([as_run(voyage(square_wave, K=0.18, T=27, n3=0.4))], "norrbin", method)
    assert values(cubic) == pytest.approx({"K": 0.18, "T": 27, "n3": 0.4}, rel=0.05)


@pytest.mark.parametrize(
    ("ship", "model", "code"),
    [
        ({"gust_deg": 1.5, "wave_deg": 0.7}, "nomoto1", "simplest"),
        ({"gust_deg": 1.5, "seed": 2}, "nomoto1", "weather"),
        (MARINER, "nomoto2", "best"),
        ({"K": 0.18, "T": 27, "n3": 0.1}, "norrbin", "best"),
    ],
)
def test_the_true_model_is_chosen(ship, model, code):
    found = fit([as_run(voyage(zigzag(), **ship))])
    assert (found.model, found.choice.code) == (model, code)


def test_validation_logs_choose_the_model_and_are_not_fitted():
    ship = {"K": 0.18, "T": 27, "n3": 0.4}
    found = findings(voyage(zigzag(), **ship), voyage(zigzag(5), **ship | {"K": 0.2}))
    assert "norrbin was chosen" in found.why_chosen and "validation logs" in found.why_chosen
    assert found.figures["K_over_T"] == pytest.approx(0.18 / 27, rel=0.02)


def test_one_zigzag_of_a_hull_predicts_others_better_than_least_squares():
    fitted, *others = (
        hulls.as_log(hulls.sail(["tanker", hulls.SLOW_LOOP], hulls.zigzag(*size, 3)))
        for size in ((20, 10), (10, 10), (-35, 5))
    )
    found = fit([as_run(fitted)])
    assert (found.model, found.choice.code) == ("norrbin", "nonlinear")
    for other in others:
        plain = scoring.error_deg(scoring.least_squares([fitted]), other)
        assert scoring.error_deg(vars(found.ship), other) < 0.7 * plain


@pytest.mark.parametrize(("method", "delay_s"), [("auto", 6), ("response", 2)])
def test_a_late_heading_is_fitted_as_a_delay(method, delay_s):
    log = voyage(zigzag(), K=0.1, T=20)
    log[1] = np.interp(log[0] - delay_s, log[0], log[1])
    found = fit([as_run(log)], method=method)
    assert values(found) == pytest.approx({"K": 0.1, "T": 20}, rel=0.01)
    assert found.ship.delay_s == pytest.approx(delay_s, abs=0.1)
    assert holds(found.parameters["T"], 20) and holds(found.derived["delay_s"], delay_s)


def test_a_small_zigzag_is_not_taken_for_course_keeping():
    def helm(t, heading, rate, rudder):
        return -10 * np.sign(heading) if abs(heading) > 1 else np.copysign(10, rudder)

    log = voyage(helm, duration_s=120)
    assert values(fit([as_run(log)])) == pytest.approx({"K": 0.15, "T": 12}, rel=0.03)


def test_a_first_order_ship_gets_no_confident_second_time_constant():
    found = fit([as_run(voyage(zigzag()))], "nomoto2")
    assert found.parameters["T2"].interval is None
    assert "not clearly show a second time constant" in found.notes[0]


def test_an_unstable_ship_under_an_autopilot():
    found = findings(voyage(autopilot(kp=2, kd=25), K=-0.1, T=-40))
    assert values(found.fit) == pytest.approx({"K": -0.1, "T": -40}, rel=0.02)
    assert found.fitted[0].whole is None


def test_a_neutral_ship_has_only_k_over_t():
    found = fit([as_run(voyage(autopilot(kp=2, kd=25), K=40, T=8000, gust_deg=1))])
    assert found.parameters["K"].interval is None
    assert holds(found.derived["K_over_T"], 0.005)


def test_quick_random_rudder_on_a_drifting_heading():
    sides = np.random.default_rng(1).choice([-8, 8], 400)
    log = voyage(lambda t, *_: sides[int(t / 3)], duration_s=1000, offset_deg=3)
    assert values(fit([as_run(log)])) == pytest.approx({"K": 0.15, "T": 12}, rel=0.02)


def test_compass_faults_and_gaps_do_not_move_the_fit():
    log = voyage(zigzag(), duration_s=400)
    log[1, 300] += 40
    log[1, 700:] += 8
    run = as_run(np.delete(log, slice(1000, 1200), axis=1))
    assert len(run.stretches) == 2
    assert values(fit([run])) == pytest.approx({"K": 0.15, "T": 12}, rel=0.02)


def test_logs_share_the_ship_and_keep_their_offsets():
    runs = [as_run(voyage(zigzag(), offset_deg=3)), as_run(voyage(step, offset_deg=-2, dt=0.5))]
    found = fit(runs)
    assert values(found) == pytest.approx({"K": 0.15, "T": 12}, rel=0.01)
    assert [offset.value for offset in found.offsets_deg] == pytest.approx([3, -2], abs=0.1)
    assert not found.notes


def test_logs_of_different_ships_are_not_averaged_with_confidence():
    found = fit([as_run(voyage(zigzag(), K=K)) for K in (0.1, 0.2)], "nomoto1")
    assert "disagree on K" in found.notes[0]
    assert holds(found.parameters["K"], 0.102) and holds(found.parameters["K"], 0.198)


def test_the_recursion_shows_k_drifting():
    slow, fast = (voyage(zigzag(), K=K, duration_s=400) for K in (0.1, 0.2))
    fast[0] += 500
    a, b, _ = fit([as_run(np.hstack([slow, fast]))]).drifts[0].coefficients
    assert (b / a)[[len(a) // 4, -1]] == pytest.approx([0.1, 0.2], rel=0.1)


@pytest.mark.parametrize("helm", ["rudder sequence (open loop)", "autopilot, five turns"])
def test_intervals_cover_the_truth(helm):
    hits = [voyages.covered(helm, sea, seed) for sea in voyages.SEAS for seed in range(3)]
    assert np.mean(hits) >= 0.85


def test_a_long_log_under_an_autopilot_is_not_overconfident():
    log = voyage(autopilot(), duration_s=10_000, dt=0.25, **voyages.SEAS["gusts and waves"])
    low, high = fit([as_run(log)]).parameters["T"].interval
    assert 10 < low < 12 < high < 14


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (lambda: voyage(lambda *_: 0), "rudder moves by only"),
        (lambda: voyage(square_wave, K=1e-5), "heading moves by only"),
        (lambda: voyage(autopilot((0,)), gust_deg=3), "course keeping"),
        (lambda: voyage(autopilot((0,)), gust_deg=1.5, wave_deg=0.7), "course keeping"),
        (lambda: voyage(square_wave, K=1e-5, wave_deg=2), "does not follow the rudder"),
        (lambda: voyage(zigzag()) * [[1], [1], [-1], [1]], "--invert-rudder"),
        (lambda: voyage(autopilot()) * [[1], [1], [-1], [1]], "--invert-rudder"),
        (lambda: voyage(zigzag())[:, :20], "too short"),
    ],
)
def test_logs_that_would_mislead_are_refused(log, cause):
    with pytest.raises(UsageError, match=cause):
        fit([as_run(log())])


def test_validation_keeps_and_refits_the_offset():
    found = findings(voyage(zigzag()), voyage(square_wave, offset_deg=-1, seed=1))
    whole = found.validated[0].whole
    assert (found.verdict, found.model) == ("good", "nomoto1")
    assert whole.offset_deg == pytest.approx(-1, abs=0.05)
    assert whole.refitted_deg < 1
    assert whole.kept_deg == pytest.approx(0.15 * 2 * 300 / 3**0.5, rel=0.15)  # a steady drift


def test_another_ship_is_no_good():
    found = findings(voyage(zigzag()), voyage(zigzag(), K=0.04))
    assert found.verdict == "no good"


def test_a_higher_order_is_proposed_and_widens_the_intervals():
    found = findings(voyage(zigzag(), **MARINER), model="nomoto1")
    assert (found.verdict, found.fit.choice.better_model) == ("not validated", "nomoto2")
    assert holds(found.fit.parameters["K"], 0.18)


def test_no_model_is_the_better_of_two_guesses():
    time = np.arange(0, 200, 0.2)
    steady_turn = as_run(np.array([time, 2 * time, np.sin(time), 0 * time]))
    assert validate.ahead(FittedShip(0.1, 10), steady_turn, 10).no_model_deg < 1e-6


@pytest.mark.parametrize("rate", [2.3, 12])
def test_the_gear_rate_is_read_from_ramps(rate):
    assert ship_file.rate_deg_s([as_run(voyage(zigzag(), gear_deg_s=rate))]) == pytest.approx(
        rate, 0.03
    )


def test_a_rudder_that_sways_or_jumps_shows_no_gear_rate():
    assert ship_file.rate_deg_s([as_run(voyage(lambda t, *_: 10 * np.sin(t / 8)))]) is None
    assert ship_file.rate_deg_s([as_run(voyage(zigzag(), gear_deg_s=999))]) is None
