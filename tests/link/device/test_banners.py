import pytest

from hil.link.device.banners import StartLine


@pytest.mark.parametrize(
    "line",
    [
        "Fenix",
        "setup done",
        "Nomoto helm, model B",
        "Heading controller 2.1",
        "Ready, waiting for heading",
        "Starting in standby",
        "fw=1.2.3 mode=standby",
    ],
)
def test_a_banner_is_not_taken_for_a_report(line):
    assert not StartLine(line, 0.0).is_report


@pytest.mark.parametrize(
    "line", ["SD log flushed", "V=12.5", "Mode: STANDBY", "No fix", "IMU not ready", "Kp 2.0"]
)
def test_a_report_is_no_banner(line):
    assert StartLine(line, 0.0).is_report and not StartLine(line, 0.0).is_greeting
