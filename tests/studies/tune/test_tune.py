import json
import tomllib
from dataclasses import asdict

import control
import numpy as np
import pytest
from click.testing import CliRunner

from hil.base.errors import UsageError
from hil.control.pid import Gains
from hil.studies.tune.command import command
from hil.studies.tune.corner_cases import CornerCases
from hil.studies.tune.search import tune
from hil.trial.emulator import emulator_gains
from hil.trial.load import load_config
from tests.support import run_cli
from tests.support.simulate import LOCKSTEP, judged


def test_tuned_gains_beat_the_rule_in_a_real_trial(trial):
    done = run_cli("tune", "motor-boat")
    assert done.returncode == 0 and "# phase_margin_deg" in done.stdout
    weak = {"ship": {"K": 0.35, "T": 2.6}, "loop": {"duration_s": 60}}
    config = load_config("motor-boat")
    rule = asdict(emulator_gains(config, 0.05))
    tuned = trial(tomllib.loads(done.stdout), weak)
    placed = trial("motor-boat", {"emulator": rule}, weak)
    assert tuned.passed
    for name in ("overshoot_deg", "settling_s"):
        assert tuned.measures[name] < placed.measures[name]


def test_a_ship_that_no_gains_can_hold():
    ship = ["--set=ship.K=-0.5", "--set=ship.T=-1", "--set=rudder.delay_s=2"]
    done = run_cli("tune", *ship, "--spread=0", "--json")
    assert done.returncode == 1 and "No gains were found" in done.stderr
    assert json.loads(done.stdout)["settles"] is False


def test_margins_are_python_controls():
    config = load_config("mariner", {"loop": {"rate_hz": 2}, "rudder": {"delay_s": 1}})
    gains, dt = Gains(5.0, 0.05, 100.0), 0.5
    (proposal,) = CornerCases(config, 0.0).evaluate([gains], 2)
    s, z, kept = control.tf("s"), control.tf([1, 0], 1, dt), np.exp(-dt / 1.0)
    rad_s = np.geomspace(1e-3, 5, 2000)
    yaw = control.c2d(0.185 * (1 + 18.5 * s) / (1 + 118 * s) / (1 + 7.8 * s), dt, "tustin")
    law = (gains.kp + gains.ki * dt / (z - 1)) * control.c2d(1 / s, dt, "tustin") + gains.kd
    loop = control.frd(law * yaw * (1 - kept) / (z - kept) / z**2, rad_s, smooth=True)
    gain, phase, nearest, _, crossover, _ = control.stability_margins(loop)
    found = proposal.nominal.margins
    assert found.phase_margin_deg == pytest.approx(phase, abs=0.5)
    assert found.gain_margin_db == pytest.approx(20 * np.log10(gain), abs=0.3)
    assert found.crossover_rad_s == pytest.approx(crossover, rel=0.02)
    assert found.peak_sensitivity == pytest.approx(1 / nearest, rel=0.02)


def test_a_spread_that_is_no_number_is_refused_by_name():
    done = run_cli("tune", "--spread=nan")
    assert done.returncode == 2 and "'--spread': nan cannot be used" in done.stderr


def test_other_vessels_are_refused():
    with pytest.raises(UsageError, match="rudder alone"):
        tune("auv")


@pytest.fixture
def coarse(monkeypatch):
    monkeypatch.setattr("hil.studies.tune.search.ROUNDS", 1)


def test_a_sea_trades_speed_for_less_rudder_work(coarse):
    """Tried on waves of another seed than those that it was tuned in."""
    sea = {"sea": {"state": 4, "wave_from_deg": 30}, "loop": {"rate_hz": 5}}
    calm, rough = (tune(layer, spread_pct=0) for layer in ({"loop": sea["loop"]}, sea))
    assert calm.tuned.sea is None and not rough.wave_filter
    trial = {"seed": 9, "event": [], "loop": {"duration_s": 300}}
    ours, theirs = (judged(load_config(LOCKSTEP, t.config, sea, trial))[0] for t in (rough, calm))
    assert ours.measures["rudder_travel_deg"] < theirs.measures["rudder_travel_deg"] / 2
    assert ours.measures["rate_limited_pct"] < 5
    assert ours.measures["heading_rms_deg"] < 1.2 * theirs.measures["heading_rms_deg"]


def test_a_sea_that_no_plain_gains_can_bear_gets_the_wave_filter(coarse):
    sets = ["--set=loop.rate_hz=2", "--set=sea.wave_yaw_deg=2"]
    done = CliRunner().invoke(command, ["bulk-carrier", "--spread=0", *sets])
    assert done.exit_code == 0 and "needs a wave filter" in done.stdout
    trial = {"seed": 9, "event": [], "loop": {"duration_s": 300}}
    summary, _ = judged(load_config(LOCKSTEP, tomllib.loads(done.stdout), trial))
    assert summary.measures["rate_limited_pct"] < 5
