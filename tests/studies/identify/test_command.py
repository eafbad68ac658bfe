import json
import os
from pathlib import Path

import numpy as np
import pytest

from hil.studies.identify import identify
from hil.studies.identify.fitting.fit import fit
from hil.studies.identify.logs.column import LogOptions
from hil.studies.identify.logs.reading import read
from hil.trial.load import load_config
from tests.support import esso, run_cli
from tests.support.browser import open_page
from tests.support.heading_error import error_deg, least_squares
from tests.support.suites import hil
from tests.support.voyages import save, square_wave, voyage, zigzag

REPORTED = ["unix-ms-prefix.log", "rudder-late-in-second.log", "xdr-rudder.log", "n2k-log.raw"]
REPORTED += ["titles-no-header.dat", "day-serial-time.csv"]


@pytest.fixture
def log(tmp_path):
    return save(tmp_path / "zigzag.csv", voyage(zigzag(), gear_deg_s=3))


def test_json_and_config(log, tmp_path):
    other = save(tmp_path / "other.csv", voyage(square_wave))
    out = tmp_path / "ship"
    done = hil("identify", log, "--validate", other, "--speed-kn", 14, "--out", out, "--json")
    found = json.loads(done.stdout)
    assert [found[key] for key in ("K", "T", "offset_deg")] == pytest.approx([0.15, 12, 1], 0.02)
    assert found["verdict"] == "good"
    assert found["logs"][0]["columns"]["rudder"] == "column 3 'rudder [deg]', in deg"
    config = load_config(found["config"])
    assert (config.ship.speed_kn, config.rudder.rate_deg_s) == (14, 3)
    assert config.ship.nomoto() == pytest.approx((found["K"], found["T"]), 0.001)
    assert "zigzag.csv" in config.ship.source


def test_a_bare_time_column_is_seconds_only_if_that_gives_a_likely_ship(tmp_path):
    time, heading, rudder, _ = voyage(zigzag(), dt=0.3, duration_s=200)
    header = "time,heading [deg],rudder [deg]"
    seconds = save(tmp_path / "s.csv", (time, heading, rudder), header)
    minutes = save(tmp_path / "min.csv", (time / 60, heading, rudder), header)
    done = hil("identify", minutes, "--out", tmp_path / "refused")
    assert done.exit_code == 2 and "--unit time=min" in done.stderr
    for log, *more in ((seconds,), (minutes, "--unit", "time=min")):
        done = hil("identify", log, *more, "--json", "--out", tmp_path / log.stem)
        assert json.loads(done.stdout)["K"] == pytest.approx(0.15, 0.05)


def test_nothing_is_overwritten(log):
    before = log.read_bytes()
    done = hil("identify", log, "--out", log)
    assert (done.exit_code, "overwritten" in done.stderr) == (2, True)
    assert log.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        (["--unit", "ruder=deg"], "Did you mean rudder?"),
        (["--column", "rudder=9"], "The columns are"),
        (["--from-s", 900], "no rows in the window"),
        (["--invert-rudder"], "sign looks reversed"),
        (["--model", "nomoto2", "--method", "step"], "only nomoto1"),
        (["--model", "abkowitz"], "needs the position"),
        (["--validate", "zigzag.csv"], "the same run"),
    ],
)
def test_mistakes_exit_2_and_write_nothing(log, monkeypatch, arguments, cause):
    monkeypatch.chdir(log.parent)
    done = hil("identify", log, *arguments)
    assert (done.exit_code, cause in done.stderr) == (2, True), done.output
    assert list(log.parent.iterdir()) == [log]


@pytest.mark.parametrize(
    "ship",
    [
        {"model": "nomoto1", "K": 0.2, "T": 8},
        {"model": "nomoto2", "K": 0.2, "T1": 14, "T2": 2, "T3": 5},
        {"model": "norrbin", "K": 0.2, "T": 8, "n3": 0.1},
    ],
    ids=lambda ship: ship["model"],
)
def test_a_trial_gives_its_ship_back(trial, tmp_path, ship):
    turns = [{"at_s": 1, "turn_deg": 30}, {"at_s": 30, "turn_deg": -50}]
    layer = {"ship": ship | {"speed_kn": 7}, "rudder": {"rate_deg_s": 9}, "event": turns}
    folder = trial(layer, sets=["loop.duration_s=70"]).folder
    config = load_config(identify(folder, model=ship["model"], out=tmp_path / "s").files["config"])
    for key in ship.keys() - {"model"}:
        assert getattr(config.ship, key) == pytest.approx(ship[key], 0.02)
    assert (config.ship.speed_kn, config.rudder.rate_deg_s) == (7, 9)


def test_a_quick_boat_gets_the_loop_rate_it_needs(trial, tmp_path):
    boat = voyage(zigzag(), K=1, T=0.3, dt=0.02, duration_s=30, gear_deg_s=60)
    result = trial(identify(save(tmp_path / "boat.csv", boat), out=tmp_path / "s").files["config"])
    assert result.config["loop"]["rate_hz"] == 40
    result.assert_passed()


def test_a_late_heading_and_a_needless_order_still_give_a_ship_that_runs(trial, tmp_path):
    log = voyage(zigzag(), noise_deg=0.001, dt=0.02, duration_s=100)
    log[1, 100:] = log[1, :-100].copy()
    path = save(tmp_path / "late.csv", log[:3], "time [s],heading [deg],rudder [deg]")
    found = identify(path, model="nomoto2", method="response", out=tmp_path / "s")
    result = trial(found.files["config"])
    assert found.figures["T"] + result.config["rudder"]["delay_s"] == pytest.approx(14, 0.01)
    assert result.config["loop"]["rate_hz"] <= 100
    result.assert_passed()


def test_the_page_draws_and_names_stay_text(tmp_path):
    log = save(tmp_path / "<img src=x onerror=y>.csv", voyage(zigzag()))
    with open_page(identify(log, out=tmp_path / "ship").files["report"]) as page:
        assert page.inner_text("h1") == log.name
        assert page.locator(".js-plotly-plot").count() == 5


def test_the_default_predicts_other_real_runs_better_than_least_squares():
    errors = []
    for run, other in esso.PAIRS:
        own = fit([read(esso.path_of(run), run, LogOptions()).run]).ship
        ships = vars(own), least_squares([esso.log_of(run)])
        errors.append([error_deg(ship, esso.log_of(other)) for ship in ships])
    own, plain = np.median(errors, axis=0)
    assert own <= plain


def test_the_emulator_passes_acceptance_on_a_real_ship(tmp_path):
    config = identify(esso.path_of("14_03_39"), out=tmp_path / "ship").files["config"]
    quick = ["--set", "loop.clock=lockstep", "--set", "output.report=false"]
    quick += ["--set", "link.connect_timeout_s=60"]
    done = run_cli("suite", "acceptance", "--with", config, *quick, "--out", tmp_path / "suite")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("name", REPORTED)
def test_logs_in_layouts_that_people_reported_give_their_ship(name):
    if "HIL_DATA" not in os.environ:
        pytest.skip("needs the reported logs under HIL_DATA")
    columns = {"time": "1", "heading": "2", "rudder": "3"} if name.endswith(".dat") else {}
    run = read(Path(os.environ["HIL_DATA"], "reported", name), name, LogOptions(columns)).run
    ship = fit([run]).ship
    assert [vars(ship)[key] for key in "KT"] == pytest.approx([0.15, 8], rel=0.05)
