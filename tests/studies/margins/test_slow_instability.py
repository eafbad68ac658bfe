"""Under the probe's steady push, the heading error must not go on growing."""

import msgspec
import pytest

from hil.studies.judge.command import judge_again
from hil.studies.margins.judging import find_margins
from hil.trial.load import load_config
from tests.support import run_cli
from tests.support.margins import Pid, dead_band, study, theory
from tests.support.outside import OutsideAutopilot, order_and_echo

SLOW_LOOP = {"loop": {"rate_hz": 5}}
GAINS = {"mariner-linear": (5, 100), "tanker-linear": (9, 580), "ferry": (3, 55)}  # kp and kd
NOISE = {"sensors": {"heading": {"noise_deg": 0.1}, "yaw_rate": {"noise_deg_s": 0.005}}}
GUSTS = {"sea": {"wind_kn": 20, "wind_from_deg": 60, "gust_pct": 10}}
MOTOR = {"rudder": {"drive": "speed"}}


def assert_slowly_unstable(result):
    assert (result.trial.verdict, result.finding.margins) == ("FAIL", {})
    assert result.trial.codes[0] == "margins-unstable" and result.finding.slowly_unstable


@pytest.mark.parametrize("ki", [-0.03, -0.002])
@pytest.mark.parametrize("ship", GAINS)
def test_an_integral_of_the_wrong_sign_fails_in_one_run_on_a_slow_ship(tmp_path, ship, ki):
    kp, kd = GAINS[ship]
    for name, autopilot in (("emulator", None), ("rounded", Pid(kp, ki, kd, step=0.1, rate_hz=5))):
        result = study(tmp_path / name, autopilot, ship, SLOW_LOOP, {"emulator": {"ki": ki}})
        assert_slowly_unstable(result)
        assert len(result.runs) == 1


@pytest.mark.parametrize(("ki", "verdict"), [(-0.002, "FAIL"), (0, "PASS"), (0.0005, "PASS")])
@pytest.mark.parametrize(
    ("kp", "kd", "habits", "layer"),
    [
        (2, 14, {"step": 0.1}, {}),
        (1, 7, {"step": 0.1}, {}),
        (0.6, 14, {}, {}),
        (2, 14, {"shape": dead_band(1)}, {}),
        (2, 14, {"every": 5, "step": 0.1}, {}),
        (2, 14, {}, NOISE),
        (2, 14, {}, GUSTS),
        (2, 14, {}, {"sensors": {"heading": {"bias_deg": 3}}}),
    ],
    ids=["rounded", "half gain", "slow to settle", "dead band", "1 Hz", "noise", "gusts", "bias"],
)
def test_only_the_sign_of_the_integral_decides(tmp_path, kp, kd, habits, layer, ki, verdict):
    result = study(tmp_path, Pid(kp, ki, kd, rate_hz=5, **habits), SLOW_LOOP, layer)
    assert result.trial.verdict == verdict, result.reasons
    assert result.finding.slowly_unstable == (verdict == "FAIL")


@pytest.mark.parametrize(
    ("ki", "verdict"), [(-0.03, "FAIL"), (-0.002, "FAIL"), (0, "PASS"), (0.2, "PASS")]
)
def test_a_motor_drive_is_pushed_too(tmp_path, ki, verdict):
    assert study(tmp_path, None, MOTOR, {"emulator": {"ki": ki}}).trial.verdict == verdict


def test_a_strong_integral_works_the_push_off_without_moving_the_margins(tmp_path):
    found = study(tmp_path, Pid(2, 0.15, 14, 1)).finding.margins["phase_margin_deg"].value
    assert found == pytest.approx(theory(2, 0.15, 14, 1)["phase_margin_deg"], abs=0.3)


@pytest.mark.parametrize(("ki", "verdict"), [(-0.002, "FAIL"), (0, "PASS")])
def test_helm_that_cancels_the_push_is_invalid_until_the_push_is_reversed(tmp_path, ki, verdict):
    push_deg = load_config({"probe": {}}).probe.push_deg
    result = study(tmp_path, Pid(2, ki, 14, step=0.1), {"sea": {"rudder_bias_deg": -push_deg}})
    first, status, _ = result.runs[0]
    assert (first.verdict, status, result.trial.verdict) == ("INVALID", "drifting", verdict)


def test_any_trial_with_a_probe_is_pushed_after_its_last_event(trial):
    turn = {"event": [{"at_s": 20, "turn_deg": 20}], "probe": {}}
    trial(SLOW_LOOP, turn, {"emulator": {"ki": 0}}).assert_passed()
    result = trial(SLOW_LOOP, turn, {"emulator": {"ki": -0.002}})
    assert result.verdict == "FAIL"
    assert result.codes[0] == "margins-unstable"
    assert find_margins(load_config(result.config), result.samples).slowly_unstable
    time, push = result.samples["t_s"], result.samples["push_deg"]
    assert not push[time <= 20].any()
    assert push[-1] == result.config["probe"]["push_deg"]


def test_an_outside_autopilot_that_rounds_its_orders_fails(tmp_path):
    sums = {}

    def with_integral(order, sequence, time):
        heading = float(next(x for x in reversed(autopilot.lines) if "HDT" in x).split(",")[1])
        tick = round(time * 5)
        sums[tick] = sums.get(tick - 1, 0.0) + ((180 - heading) % 360 - 180) / 5
        return order_and_echo(round(order - 0.002 * sums[tick], 1), sequence)

    sets = ("loop={clock='lockstep',rate_hz=5}", "link={timeout_s=30,connect_timeout_s=60}")
    with OutsideAutopilot(with_integral) as autopilot:
        words = (*(f"--set={each}" for each in sets), "--port", autopilot.port, "--out", tmp_path)
        done = run_cli("margins", "--set=output.report=false", *words)
    assert done.returncode == 1, done.stdout + done.stderr
    assert "slowly unstable" in done.stdout


@pytest.mark.parametrize(("verdict", "margin"), [("PASS", 60.0), ("FAIL", None)])
def test_a_stored_trial_with_no_push_keeps_its_verdict(tmp_path, verdict, margin):
    """An earlier release stored no margins for a loop that it found slowly unstable."""
    ran = study(tmp_path, Pid(2, -0.01, 14), {"probe": {"push_deg": 1e-9}}).runs[0][0]
    del ran.samples["push_deg"], ran.config["probe"]["push_deg"]
    measures = ran.measures | {"phase_margin_deg": margin}
    stored = msgspec.structs.replace(ran, verdict=verdict, measures=measures)
    stored.samples = ran.samples
    assert judge_again(stored, sets=["criteria.heading_rms_deg.max=5"]).verdict == verdict
