import tomllib

import pytest

from hil import UsageError
from hil.config.sources import presets
from hil.trial.load import load_config
from tests.support import run_cli

CLEAN = '[ship]\nK = 0.1\nmethod = "rk4"\n[link]\nprotocol = "modbus-rtu"\n'


def test_the_defaults():
    config = load_config()
    assert (config.ship.K, config.ship.T, config.ship.method) == (0.25, 10, "bilinear")
    assert (config.loop.rate_hz, config.loop.duration_s) == (20, 30)
    assert config.as_layer()["event"] == [{"at_s": 1, "turn_deg": 20}]
    assert config.as_layer()["criteria"] == {"final_error_deg": {"max": 5, "settled": True}}


def test_tables_merge_events_add_up_and_set_comes_last():
    first = {"ship": {"K": 0.1, "T": 20}, "event": [{"at_s": 1, "turn_deg": 10}]}
    second = {"ship": {"T": 30}, "event": [{"at_s": 2, "turn_deg": 15}]}
    config = load_config(first, second, sets=["ship.T=40", "ship.method=euler"])
    assert (config.ship.K, config.ship.T, config.ship.method) == (0.1, 40, "euler")
    assert [event.turn_deg for event in config.event] == [10, 15]
    assert load_config(first, {"event": []}).event == []
    replaced = load_config(first, sets=["event=[]", "event=[{at_s=3, turn_deg=-30}]"])
    assert [event.turn_deg for event in replaced.event] == [-30]
    sets = ["event=[]", "event=[{at_s=3, turn_deg=-30}]", "event=[{at_s=4, turn_deg=5}]"]
    assert [event.turn_deg for event in load_config(first, sets=sets).event] == [-30, 5]


def test_another_model_drops_the_keys_of_the_one_before():
    config = load_config("mariner", {"ship": {"model": "nomoto1"}})
    assert config.ship.nomoto() == (0.25, 10)
    assert config.ship.speed_kn == load_config("mariner").ship.speed_kn


def test_a_slower_ship_gets_longer_and_scaled_times():
    assert load_config("mariner").loop.duration_s > 60
    layer = {
        "loop": {"scale_to_ship": True, "duration_s": 100},
        "event": [{"at_s": 10, "turn_deg": 20}],
        "criteria": {"settling_s": {"max": 30, "to_s": 90}},
    }
    assert load_config(layer).loop.duration_s == 100
    slow = load_config("mariner", layer)
    factor = slow.loop.duration_s / 100
    limit = slow.criteria["settling_s"]
    assert factor > 2
    assert [slow.event[0].at_s, limit.max, limit.to_s] == pytest.approx(
        [10 * factor, 30 * factor, 90 * factor]
    )


def test_the_default_criterion_stays_and_follows_a_small_turn():
    assert load_config({"criteria": {"rise_s": {"max": 9}}}).criteria["final_error_deg"].max == 5
    small = {"ship": {"heading_deg": 358}, "event": [{"at_s": 1, "setpoint_deg": 2}]}
    assert load_config(small).criteria["final_error_deg"].max == 2
    assert load_config(sets=["criteria.final_error_deg=false"]).criteria["final_error_deg"] is False


@pytest.mark.parametrize("name", [name for name, path in presets().items() if path.is_file()])
def test_a_resolved_config_loads_as_itself(name):
    config = load_config(name, *["supply-vessel"] * name.startswith("station-keeping/"))
    assert load_config(config.as_layer()) == config


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN.upper(), CLEAN.lower(), f"\n# x\n\n{CLEAN}\n"],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "saved.toml").write_bytes(saved.encode())
    assert load_config(tmp_path / "saved.toml") == load_config(tomllib.loads(CLEAN))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[rudder]\nrate_deg = 3", "rudder.rate_deg|Did you mean rate_deg_s"),
        ("[rudr]", "Did you mean rudder"),
        ("duration_s = 3", "belongs under [loop]"),
        ("[ship]\nT1 = 3", "ship.T1|nomoto2"),
        ("[ship]\nmodel = 'nomoto'", "ship.model|Did you mean nomoto"),
        ("[loop]\nclock = 'real-time'", "loop.clock|Did you mean realtime"),
        ("[loop]\nrate_hz = '20 Hz'", "loop.rate_hz|must be a number"),
        ("[loop]\nrate_hz = true", "loop.rate_hz|must be a number"),
        ("[loop]\nrate_hz = -1", "loop.rate_hz|>= 0.1"),
        ("[ship]\nK = nan", "ship.K|finite"),
        ("[criteria]\nrise_s = { max = inf }", "criteria.rise_s.max|finite"),
        ("[ship]\nT = 0", "ship.T|cannot be 0"),
        ("[ship]\nT = 0.1", "loop.rate_hz|100 Hz or more"),
        ("[ship]\nK = 1e-12", "ship|does not turn"),
        ("[ship]\nK = 0,25", "line 2"),
        ("[link]\nbaud = 4800", "baud"),
        ("[link.send_hz]\nHDT = 5\nROT = 'x'", "link.send_hz.ROT|must be a number"),
        ("[loop]\nduration_s = 1e9", "loop.duration_s|ticks"),
        (
            "[route]\nwaypoints_m = [[900, 0]]\n[sea]\ncurrent_kn = 11\ncurrent_to_deg = 180",
            "sea.current_kn|too strong",
        ),
        ("[event]\nat_s = 1", "[[event]]"),
        ("[[event]]\nturn_deg = 1", "event #1.at_s|missing"),
        ("[[event]]\nat_s = 1", "event #1|does nothing"),
        ("loop.duration_s = 30\n[[event]]\nat_s = 31\nturn_deg = 5", "at_s|after the end"),
        ("loop.duration_s = 30\n[[event]]\nat_s = 28\nturn_deg = 5", "at_s|last tenth"),
        ("[[event]]\nat_s = 1\nfault = 'off'\ntarget = 'headin'", "target|Did you mean heading"),
        ("[[event]]\nat_s = 1\nfault = 'drop'\nby_deg = 3", "by_deg|share_pct"),
        ("[criteria]\novershoot = { max = 1 }", "Did you mean overshoot_deg"),
        ("[criteria]\nrise_s = 4", "{ max = 4 }"),
        ("[criteria]\nrise_s = { from_s = 4 }", "no limit"),
        ("loop.duration_s = 30\n[criteria]\nrise_s = { max = 4, to_s = 40 }", "outside the trial"),
        ("[criteria]\ncross_track_max_m = { max = 4 }", "route"),
    ],
)
def test_a_wrong_config_names_file_key_and_remedy(tmp_path, text, words):
    (tmp_path / "wrong.toml").write_text(text)
    with pytest.raises(UsageError) as raised:
        load_config(tmp_path / "wrong.toml")
    for word in ("wrong.toml", *words.split("|")):
        assert word in str(raised.value)


def test_a_wrong_config_exits_2_and_leaves_nothing(tmp_path):
    done = run_cli("run", "--set", "ship.\x1b[2J=1", "--port", "/dev/none", cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: --set: ship.\\x1b[2J: is not a known key")
    assert not list(tmp_path.iterdir())


def test_a_dry_run_prints_a_config_that_loads_and_where_each_value_came_from(tmp_path):
    printed = run_cli("run", "mariner", "modbus-rtu", "--set", "seed=7", "--dry-run").stdout
    origins = {line.split()[0]: line.split("# ")[-1] for line in printed.splitlines() if line}
    expected = {"seed": "--set", "Nvvr": "mariner", "protocol": "modbus-rtu", "clock": "default"}
    assert expected.items() <= origins.items()
    assert load_config(tomllib.loads(printed)) == load_config("mariner", "modbus-rtu", {"seed": 7})
