"""A sweep's row against the same config as a whole trial, over the wire."""

import tomllib

import numpy as np
import pytest

from hil.config.sources import find
from hil.studies.sweep.loading import run_directly
from tests.support.sweeps import plan_of, swept

TURN = {"at_s": 1, "turn_deg": 20}
FERRY = tomllib.loads(find("ferry").read_text("utf-8")) | {"loop": {"duration_s": 5}}


def assert_same(row, result):
    assert row["verdict"] == result.verdict, (row, result.reasons)
    judged = {check.measure: check.value for check in reversed(result.criteria)}
    for name, value in (judged | result.measures).items():
        close = pytest.approx(np.float64(value), abs=0.002, rel=1e-4, nan_ok=True)
        assert float(row[name] or "nan") == close, name


CASES = {
    "the default duration": ("ship.K=0.03:0.4:4 ship.T=3:40:4", {}, 3),
    "the default criterion": ("event.0.turn_deg=0:12:13", {"emulator": {"kp": 0.1}}, 4),
    "no turn among turns": ("event.0.turn_deg=-60:60:13", {}, 6),
    "across north": ("ship.heading_deg=300:355:12", {"link": {"protocol": "modbus-rtu"}}, 10),
    "never steered": (
        "emulator.kp=0:2:12",
        {"emulator": {"ki": 0, "kd": 0}, "criteria": {"final_error_deg": {"max": 90}}},
        0,
    ),
    "divergence": (
        "emulator.kp=0.2:8:12",
        {"ship": {"K": -0.5, "T": -1.5}, "emulator": {"kd": 0.5}},
        0,
    ),
    "sea and sensors": (
        "seed=1,2 sea.wave_height_m=0:2:4 sensors.heading.noise_deg=0:0.1:3",
        {"sea": {"wind_kn": 20, "gust_pct": 20}},
        23,
    ),
    "ships in waves": ("ship.T=5:20:4 sea.wave_period_s=3:12:3", {"sea": {"state": 5}}, 10),
    "a hull in waves": ("sea.wave_from_deg=0:180:12", FERRY | {"sea": {"state": 5}}, 8),
    "faults and windows": (
        "event.1.by_deg=2:20:4 rudder.rate_deg_s=4:10:3",
        {
            "loop": {"duration_s": 60},
            "event": [TURN, {"at_s": 30, "for_s": 3, "fault": "jump", "target": "heading"}],
            "criteria": {"recovery_s": {"max": 12, "from_s": 33}, "rise_s": {"max": 9, "to_s": 30}},
        },
        10,
    ),
    "a relay": ("rudder.lag_s=0:0.5:12", {"rudder": {"drive": "relay"}}, 5),
    "a motor": ("rudder.dead_band=0:0.3:12", {"rudder": {"drive": "speed", "delay_s": 0.2}}, 5),
    "scaled times": ("ship.T=9:10:30", {"loop": {"scale_to_ship": True}, "event": [TURN]}, 0),
    "a capsize": (
        "ship.GM_m=0.02:0.35:12",
        FERRY | {"loop": {"duration_s": 300}, "event": [{"at_s": 1, "turn_deg": 90}]},
        3,
    ),
    "a swing": ("emulator.kd=-3.5:7.5:12", {"emulator": {"kp": 1.4, "ki": 0}}, 0),
    "running on": ("emulator.kp=0.2:0.4:30", {"emulator": {"ki": 0, "kd": 1}}, 2),
    "a route": ("ship.speed_kn=8,12", {"route": {"waypoints_m": [[150, 40]]}}, 1),
}


@pytest.mark.parametrize("case", CASES)
def test_a_row_is_its_trial(case, tmp_path, trial):
    vary, layer, run = CASES[case]
    plan, rows = swept(tmp_path / "sweep", vary, layer)
    assert not plan.why_trials
    result = trial(plan.config(plan.settings_of(run)).as_layer())
    assert_same(rows[run], result)
    if case == "divergence":
        assert rows[run]["reason"] == "the ship diverged" and result.ending.code == "diverged"
    if case == "a capsize":
        assert rows[run]["reason"] == "the ship capsized" and result.ending.code == "capsized"
    if case == "running on":
        assert result.passed and result.ticks > 601
    if case == "never steered":
        assert [row["verdict"] for row in rows[:2]] == ["FAIL", "PASS"]


def test_the_base_config_and_set_give_the_row(tmp_path, trial):
    """With the base ship's gains, and the duration of the row's own ship."""
    _, rows = swept(tmp_path / "sweep", "ship.T=10:65:12")
    result = trial(tmp_path / "sweep/base.toml", sets=["ship.T=65"])
    assert_same(rows[-1], result)
    assert result.config["loop"]["duration_s"] > 30
    retuned = trial(sets=["ship.T=65"]).measures["overshoot_deg"]
    assert result.measures["overshoot_deg"] > retuned + 3


def test_a_row_in_waves_has_the_wave_filter_as_a_plain_trial_does(tmp_path, trial):
    _, rows = swept(tmp_path / "sweep", "sea.wave_yaw_deg=0:2.2:12")
    assert_same(rows[-1], trial(sets=["sea.wave_yaw_deg=2.2"]))
    _, rows = swept(tmp_path / "gains", "emulator.kd=2:13:12", {"sea": {"state": 5}})
    assert_same(rows[-1], trial(sets=["sea.state=5", "emulator.kd=13"]))


ALONE = [
    *((vary, layer) for vary, layer, _ in CASES.values() if "GM_m" not in vary),
    ("ship.T=0.5:6:12 loop.rate_hz=20,25", {"ship": {"K": 0.02}}),  # a pace on a finer step
    ("ship.T=5:20:4 loop.duration_s=10:40:4 criteria.final_error_deg.max=0.1,3", {}),
    ("sea.wave_height_m=0:2:12", {"event": [TURN, {"at_s": 9, "sea": {"state": 4}}]}),
    ("event.1.at_s=5,20 ship.T=5:40:12", {"event": [TURN, {"at_s": 20, "turn_deg": -20}]}),
    ("ship.speed_kn=10:24:12", "frigate"),
    ("ship.GM_m=1:2:12", FERRY),
    ("ship.Nr=-0.06:-0.04:12 loop.rate_hz=8", "kvlcc2"),
]


def verdict_and_codes(outcomes, run):
    verdict, causes = outcomes.verdicts[outcomes.verdict_of[run]]
    return verdict, [(cause.code, cause.figures.get("measure")) for cause in causes]


@pytest.mark.parametrize(("vary", "layer"), ALONE, ids=[vary for vary, _ in ALONE])
def test_runs_together_are_runs_alone(vary, layer):
    """Alone, each is loaded in full and steps on floats."""
    plan = plan_of(vary, layer)
    together = run_directly(plan, plan.values(range(plan.runs)))
    for run in range(0, plan.runs, 3):
        alone = run_directly(plan, plan.values(range(run, run + 1)))
        assert verdict_and_codes(together, run) == verdict_and_codes(alone, 0)
        for name, (value,) in alone.figures.items():
            np.testing.assert_allclose(together.figures[name][run], value, atol=1e-6, err_msg=name)


def test_python_control_finds_the_same_errors(tmp_path):
    from benchmarks import sweep

    gains = {"kp": sweep.KP, "ki": sweep.KI, "kd": sweep.KD}
    layer = {"emulator": gains, "link": {"protocol": "modbus-rtu"}, "loop": {"duration_s": 30}}
    _, rows = swept(tmp_path, "ship.K=0.1:0.5:4 ship.T=4:20:3", layer)
    ships = [{name: float(row[f"ship.{name}"]) for name in "KT"} for row in rows]
    errors = sweep.final_errors_by_python_control(ships)
    assert [float(row["final_error_deg"]) for row in rows] == pytest.approx(errors, abs=1e-5)


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        ("nmea-4800", "link.decimals"),
        ({"link": {"send_hz": {"HDT": 1, "HTC": 1}}}, "link.send_hz"),
        ({"link": {"protocol": "text"}}, "text"),
        ({"event": [TURN, {"at_s": 5, "fault": "drop"}]}, "link has faults"),
        ({"event": [TURN, {"at_s": 5, "fault": "off", "target": "heading"}]}, "lost sensor"),
        ({"probe": {}}, "margins"),
        ({"link": {"port": "tcp://127.0.0.1:1"}}, "outside"),
    ],
)
def test_what_the_link_changes_runs_as_trials(layer, cause):
    assert cause in plan_of("ship.T=8,12", layer).why_trials


def test_trials_side_by_side(tmp_path, trial):
    layer = {"event": [TURN, {"at_s": 0, "fault": "delay", "delay_s": 1}]}
    plan, rows = swept(tmp_path / "sweep", "event.1.delay_s=0.1,6", layer, jobs=2)
    assert [(row["verdict"], row["reason"]) for row in rows] == [
        ("PASS", ""),
        ("FAIL", "missed final_error_deg"),
    ]
    assert_same(rows[1], trial(plan.config(plan.settings_of(1)).as_layer()))
