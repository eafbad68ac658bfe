import tomllib

import pytest

from hil.config.sources import find
from hil.studies.suite.plan import plan_suite
from hil.trial.load import load_config
from tests.support.simulate import missed
from tests.support.suites import PLAIN_AUTOPILOT, hil, suite, verdicts, write_suite

TRIALS = sorted(find("acceptance").glob("*.toml"))
HARD_TURNS = {"compass-invalid-in-turn", "compass-loss", "large-turn", "large-turn-port"}
FOR_ANY_VESSEL = {
    *("across-north", "across-south", "large-turn", "large-turn-port", "turn-port"),
    *("turn-starboard", "late-clock", "rate-gyro-loss", "rate-gyro-invalid"),
    *("compass-invalid-in-turn", "course-knob", "late-clock-16-bit", "late-clock-signed"),
    "speed-log-loss",
}
SMALL_SHIP = {"ship": {"K": 0.12, "T": 8, "speed_kn": 0.5, "length_m": 3}}


def assert_all_pass(*options):
    done = suite("acceptance", "--out", "out", *options)
    assert done.exit_code == 0, done.stdout
    assert verdicts("out") == {trial.stem: "PASS" for trial in TRIALS}


def assert_emulator_passes(trial, configs):
    for name, config in configs.items():
        if config.may_ignore_operator:  # the operator's signals need a link
            result = trial(config.as_layer(), {"loop": {"clock": "lockstep"}})
            assert result.passed and "operator-ignored" not in result.codes, result.reasons
        else:
            assert not missed(config), name


def test_the_emulator_passes():
    assert_all_pass("--set", "loop.rate_hz=2")


@pytest.mark.parametrize("protocol", ["modbus-rtu", "modbus-tcp"])
@pytest.mark.parametrize("name", ["compass-invalid", "compass-loss", "noisy-link"])
def test_the_emulator_passes_the_faults_on_modbus(trial, protocol, name):
    trial(f"acceptance/{name}", protocol, sets=["loop.rate_hz=2"]).assert_passed()


def test_a_plain_pilot_passes():
    assert_all_pass("--set", f"link.command={PLAIN_AUTOPILOT}", "--set", "loop.rate_hz=2")


@pytest.mark.parametrize(
    ("fault", "name", "measure"),
    [
        ("no-wrap", "across-north", "heading_max_deg"),
        ("no-anti-windup", "large-turn", "late_overshoot_deg"),
        ("no-integral", "weather-helm", "final_error_deg"),
        ("trusts-invalid", "compass-invalid", "order_max_deg"),
        ("trusts-stale", "compass-loss", "order_max_deg"),
        ("no-checksum", "noisy-link", "order_max_deg"),
    ],
)
def test_each_faulty_pilot_misses_the_limit_meant_for_it_by_far(trial, fault, name, measure):
    wiring = {"link": {"command": [*PLAIN_AUTOPILOT, fault]}, "loop": {"rate_hz": 5}}
    result = trial(f"acceptance/{name}", wiring)
    assert result.verdict == "FAIL"
    assert any(c.value > 1.5 * c.limit for c in result.criteria if c.measure == measure)


def test_a_pilot_with_no_standby_is_told_that_it_was_not_tested(trial):
    result = trial(
        "acceptance/standby", {"link": {"command": PLAIN_AUTOPILOT}, "loop": {"rate_hz": 2}}
    )
    assert result.passed and "operator-ignored" in result.codes


def test_a_pilot_that_reckons_its_heading_passes_the_compass_loss(trial):
    wiring = {"link": {"command": [*PLAIN_AUTOPILOT, "reckons"]}, "loop": {"rate_hz": 5}}
    result = trial("acceptance/compass-loss", wiring)
    result.assert_passed()
    assert result.samples["heading_deg"][199 * 5] == pytest.approx(60, abs=3)


@pytest.mark.parametrize("ship", ["mariner", "frigate", "bulk-carrier", "motor-boat", SMALL_SHIP])
def test_the_limits_scale_to_other_ships(trial, ship):
    rate = {"loop": {"rate_hz": 20 if ship == "motor-boat" else 5}}
    configs = plan_suite(["acceptance"], ship, rate).configs
    assert len(configs) == len(TRIALS)
    assert_emulator_passes(trial, configs)


@pytest.mark.parametrize("path", TRIALS, ids=lambda path: path.stem)
def test_no_trial_is_passed_by_doing_nothing_or_names_a_rig(path):
    assert missed(load_config(path, {"loop": {"rate_hz": 2}}), lambda _: {"rudder": 0.0})
    table = tomllib.loads(path.read_text("utf-8"))
    assert table["title"] and table["requirement"]
    assert table.keys().isdisjoint({"rudder", "link"})
    assert table.get("ship", {}).keys() <= {"heading_deg"}
    assert table["loop"].keys() <= {"scale_to_ship", "duration_s", "max_duration_s", "start_time_s"}


def test_it_takes_at_most_90_minutes_even_if_every_trial_runs_on():
    loops = [config.loop for config in plan_suite(["acceptance"]).configs.values()]
    assert sum(loop.max_duration_s or loop.duration_s for loop in loops) <= 90 * 60


@pytest.mark.parametrize(
    ("vessel", "rate_hz", "apply"),
    [
        ("dp-vessel", 2, FOR_ANY_VESSEL),
        ("auv", 50, {"weather-helm"}),
        ("auv-6dof", 50, {"weather-helm"}),
    ],
)
def test_what_does_not_apply_to_a_vessel_is_skipped_and_the_rest_passes(vessel, rate_hz, apply):
    done = suite("acceptance", "--out", "out", "--with", vessel, "--set", f"loop.rate_hz={rate_hz}")
    assert done.exit_code == 0, done.stdout
    assert verdicts("out") == {t.stem: "PASS" if t.stem in apply else "SKIPPED" for t in TRIALS}


def test_a_model_that_cannot_stop_a_hard_turn_is_spared_those_trials(trial):
    configs = plan_suite(["acceptance"], "tanker-linear").configs
    assert {path.stem for path in TRIALS} - configs.keys() == HARD_TURNS
    assert_emulator_passes(trial, configs)
    assert len(plan_suite(["acceptance"], "kvlcc2").configs) == len(TRIALS)


def test_a_motor_drive_is_spared_the_loss_of_its_feedback_in_a_turn(trial):
    configs = plan_suite(["acceptance"], "sailing-yacht", {"loop": {"rate_hz": 10}}).configs
    assert {path.stem for path in TRIALS} - configs.keys() == {"sensor-dropouts"}
    assert_emulator_passes(trial, configs)


TURN = "[[event]]\nat_s = 1\nturn_deg = 20\n"
ROUTE = "[route]\nwaypoints_m = [[500, 0]]\n"
DIVE = "[[event]]\nat_s = 1\ndepth_m = 9\n"
JAM = '[[event]]\nat_s = 1\nfault = "jammed"\ntarget = "{}"\n'


@pytest.mark.parametrize(
    "text", [DIVE, JAM.format("thrust"), "[criteria]\ndepth_rms_m = { max = 1 }"]
)
def test_a_trial_for_another_vessel_is_skipped(text):
    write_suite(other=text)
    (entry,) = plan_suite(["suite"], "motor-boat").suite.entries
    assert "does not apply to this vessel" in entry.skipped


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (ROUTE + TURN, [], "set-point"),
        (DIVE, [], "stern_plane"),
        (JAM.format("ruder"), ["--with", "dp-vessel"], "ruder"),
        ("", ["--with", "auv", "--set", "event=[{at_s=1,turn_deg=20}]"], "set-point"),
    ],
)
def test_a_mistake_in_the_users_own_files_is_not_skipped(text, options, words):
    write_suite(wrong=text)
    done = suite("suite", *options, "--set", "loop.rate_hz=50")
    assert done.exit_code == 2 and words in done.stderr


@pytest.mark.parametrize(
    "link",
    [
        ["link.protocol=text", 'link.order=["R{rudder} T{thrust}", "E{echo}"]'],
        ["link.protocol=text", 'link.order=["T{thrust}", "E{echo}"]'],
        [
            *("link.protocol=modbus-tcp", "link.default_map=true"),
            'link.registers.order_thrust={address=106, type="f32"}',
        ],
    ],
)
@pytest.mark.parametrize("command", [["run"], ["suite", "acceptance", "--with"]])
def test_an_order_for_a_channel_that_the_vessel_lacks_exits_2(command, link):
    done = hil(*command, "motor-boat", *(word for each in link for word in ("--set", each)))
    assert done.exit_code == 2 and "has an order for thrust" in done.stderr
