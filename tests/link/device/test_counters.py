import pytest

from hil.link.device.counters import Uptime


def restarts(readings, every_s=0.05):
    uptime = Uptime()
    return [n for n, value in enumerate(readings) if uptime.restart_shown(value, n * every_s)]


@pytest.mark.parametrize(
    "readings",
    [
        [ms % 2**16 for ms in range(60_000, 140_000, 50)],
        [ms % 2**16 * 0.001 for ms in range(60_000, 140_000, 50)],
        [ms % 2**32 for ms in range(2**32 - 500, 2**32 + 500, 50)],
        [(ms + 2**15) % 2**16 - 2**15 for ms in range(30_000, 70_000, 50)],
        [65535, 65535, 0, 0, 1],
        [500.0, 500.1, 500.05, 500.15],
    ],
    ids=["u16", "scaled", "u32", "signed", "first step", "out of order"],
)
def test_a_counter_that_wraps_is_no_restart(readings):
    assert restarts(readings) == []


@pytest.mark.parametrize(
    "readings", [[31, 32, 0], [64_000, 64_050, 900], [1.45, 1.5, 0.1], [9, 9, 1], [1, 1, 0]]
)
def test_a_fall_is_a_restart(readings):
    assert restarts(readings) == [2]
