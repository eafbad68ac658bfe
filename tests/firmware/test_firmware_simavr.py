"""The sketch on a Mega 2560 in simavr, with Arduino's bootloader and a real watchdog."""

import pytest

from tests.support.firmware import host_firmware, virtual_mega

# simavr runs slower than the wall clock on a busy computer, and so does its bootloader.
QUICK = {"loop": {"rate_hz": 5}, "link": {"clock": "ship", "connect_timeout_s": 200}}


def test_the_sketch_passes_behind_the_bootloader(trial):
    on_mega = trial("demo", QUICK, {"link": {"command": virtual_mega()}})
    on_mega.assert_passed()
    assert "quiet for up to 10.0 s" in (on_mega.folder / "wire.log").read_text()
    on_host = trial("demo", QUICK, {"link": {"command": [str(host_firmware())]}})
    assert on_mega.samples["order_deg"] == pytest.approx(on_host.samples["order_deg"], abs=0.005)
    assert on_mega.link.device == {"version": "$PHILB,reference autopilot 1.0"}


@pytest.mark.parametrize("protocol", ["nmea", "modbus-rtu"])
def test_a_watchdog_reset_is_a_fail_that_says_when(trial, protocol):
    command = virtual_mega("watchdog.c", bootloader=False)
    link = {"protocol": protocol, "command": command, "timeout_s": 2, "clock": "ship"}
    result = trial("demo", {"link": link, "loop": {"duration_s": 20}})
    assert (result.verdict, result.codes[0]) == ("FAIL", "restarted")
    assert 0 < result.causes[0].figures["at_s"] <= result.samples["t_s"][-1]
