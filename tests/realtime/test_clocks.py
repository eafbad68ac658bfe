"""The real-time clock, on a fake time source."""

import pytest

from hil.realtime import clocks


class FakeTime:
    """Each reading takes a microsecond, and each sleep runs 100 µs over."""

    def __init__(self):
        self.now = self.slept = 0.0
        self.budgets = []

    def read(self):
        self.now += 1e-6
        return self.now

    def serve(self, timeout_s, limit):
        self.budgets.append(limit)
        if timeout_s > 0:
            self.now += timeout_s + 100e-6
            self.slept += timeout_s + 100e-6


@pytest.fixture
def time(monkeypatch):
    fake = FakeTime()
    monkeypatch.setattr(clocks, "perf_counter", fake.read)
    return fake


def test_deadlines_are_absolute_and_most_of_the_time_is_slept(time):
    clock, lateness = clocks.RealTimeClock(1000, time.serve), []
    for tick in range(1001):
        lateness.append(clock.wait(tick))
        time.now += 50e-6
    assert 0 <= min(lateness) <= max(lateness) < 2e-6
    assert time.now == pytest.approx(1, abs=1e-3)
    assert time.slept > 0.8


def test_after_a_stall_the_ticks_catch_up_and_the_port_is_still_heard(time):
    clock = clocks.RealTimeClock(100, time.serve)
    clock.wait(0)
    time.now += 0.035
    time.budgets.clear()
    lateness = [clock.wait(tick) for tick in (1, 2, 3)]
    assert lateness == pytest.approx([0.025, 0.015, 0.005], abs=1e-4)
    assert time.budgets == [64] * 3
    assert clock.wait(4) < 2e-6
