"""The bench steers with the reference firmware: the host build, and the sketch in QEMU."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import bench_configs
import hil
from hil.trial.emulator import emulator_gains
from hil.trial.load import load_config
from tests.support import require_tool
from tests.support.firmware import host_firmware, make

GAINS = {"kp": 2.5, "ki": 0.08, "kd": 12.0}
# Hard over across north against weather helm, then without the rate sensor, then the compass.
ROUGH_TRIAL = {
    "ship": {"heading_deg": 330},
    "sea": {"rudder_bias_deg": 2},
    "loop": {"duration_s": 90},
    "event": [
        {"at_s": 1, "turn_deg": 70},
        {"at_s": 15, "for_s": 10, "fault": "invalid", "target": "yaw_rate"},
        {"at_s": 30, "for_s": 3, "fault": "invalid", "target": "heading"},
    ],
}
ACCEPTANCE = sorted(Path(bench_configs.__file__).with_name("acceptance").glob("*.toml"))
over_both_protocols = pytest.mark.parametrize("protocol", ["nmea", "modbus-rtu"])


@over_both_protocols
def test_host_build_agrees_with_the_emulator(trial, protocol):
    command = [str(host_firmware()), *(f"--{name}={gain}" for name, gain in GAINS.items())]
    emulated = trial(ROUGH_TRIAL, {"link": {"protocol": protocol}, "emulator": GAINS})
    compiled = trial(ROUGH_TRIAL, {"link": {"protocol": protocol, "command": command}})
    compiled.assert_passed()
    assert max(compiled.samples["order_deg"]) == 35
    # A heading that rounds the other way on the wire moves the order by 0.001 * kd / 0.5 s.
    for column, within in {"order_deg": 0.03, "rudder_deg": 0.03, "heading_deg": 0.002}.items():
        assert compiled.samples[column] == pytest.approx(emulated.samples[column], abs=within)


@pytest.mark.parametrize("scenario", ACCEPTANCE, ids=lambda path: path.stem)
def test_host_build_passes_acceptance(trial, scenario):
    trial(scenario, {"link": {"command": [str(host_firmware())]}}).assert_passed()


def test_host_build_steers_the_same_as_ship_time_passes_32_bits(trial):
    later = {"loop": {"start_time_s": 4294960}, "twin": {"start_time_s": 0}}
    result = trial("demo", later, {"link": {"command": [str(host_firmware())]}})
    assert result.passed and result.measures["twin_difference_deg"] == 0


@over_both_protocols
def test_sketch_in_qemu_passes_the_demo_trial(trial, tmp_path, protocol):
    require_tool("avr-gcc")
    require_tool("qemu-system-avr")
    sets = ["loop.clock=lockstep", "link.timeout_s=30", "link.connect_timeout_s=60"]
    sets.append("output.report=false")
    arguments = [f"--out={tmp_path / 'qemu'}", *(f"--set={setting}" for setting in sets)]
    hil_command = shlex.join([sys.executable, "-m", "hil"])
    make("qemu", f"PROTOCOL={protocol}", f"HIL={hil_command}", f"ARGS={shlex.join(arguments)}")
    in_qemu = hil.load(tmp_path / "qemu")
    in_qemu.assert_passed()
    on_host = trial("demo", {"link": {"protocol": protocol, "command": [str(host_firmware())]}})
    assert in_qemu.samples["order_deg"] == pytest.approx(on_host.samples["order_deg"], abs=0.005)


@pytest.mark.parametrize("ship", ["demo", "tanker-linear"])
def test_host_build_filters_waves_as_the_emulator_does(trial, ship):
    """Both start with the filter off, and must find the waves for themselves."""
    waves = {"at_s": 2, "sea": {"state": 5, "wave_from_deg": 100}}
    layer = {"loop": {"rate_hz": 5, "duration_s": 300}, "event": [waves]}
    command = [str(host_firmware())]
    if ship != "demo":
        gains = asdict(emulator_gains(load_config(ship, layer)))
        command += [f"--{name}={gain}" for name, gain in gains.items()]
        command.append("--ship=-0.019,-124.1,16.4,46,2.32")
    emulated, compiled = trial(ship, layer), trial(ship, layer, {"link": {"command": command}})
    rudder = compiled.samples["rudder_deg"]
    assert rudder == pytest.approx(emulated.samples["rudder_deg"], abs=0.1)
    assert abs(np.diff(rudder[500:])).max() * 5 < compiled.config["rudder"]["rate_deg_s"]
