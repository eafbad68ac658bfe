"""The real-time clock, on a fake time source."""

import random
from types import SimpleNamespace

import pytest

from hil.realtime import clocks


class FakeTime:
    """Each reading takes a microsecond, and each sleep runs 60 µs over."""

    def __init__(self):
        self.now = self.slept = 0.0
        self.overshoot_s = 60e-6
        self.budgets = []

    def read(self):
        self.now += 1e-6
        return self.now

    def serve(self, timeout_s, limit):
        self.budgets.append(limit)
        if timeout_s > 0:
            self.now += timeout_s + self.overshoot_s
            self.slept += timeout_s + self.overshoot_s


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
    assert time.now == pytest.approx(clock.start + 1, abs=1e-4)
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


def frames(time, clock, works):
    """How late each frame is written, after a tick that works for so long."""
    for tick, work in enumerate(works):
        clock.wait(tick)
        time.now += work
        clock.hold()
        yield time.now - clock.due


@pytest.mark.parametrize("usual", [15e-6, 60e-6, 200e-6])
def test_frames_leave_on_time_whatever_the_work_and_the_lead_follows_it(time, usual):
    clock, rng = clocks.RealTimeClock(1000, time.serve), random.Random(1)
    late = list(frames(time, clock, [usual * rng.uniform(0.7, 1.3) for _ in range(2000)]))
    assert 0 <= min(late) <= max(late[200:]) < 3e-6
    assert clock.lead < 2 * usual + 12e-6


def test_a_tick_on_cold_caches_is_on_time(time):
    clock = clocks.RealTimeClock(1000, time.serve)
    assert max(frames(time, clock, ([22e-6] * 15 + [40e-6]) * 200)) < 3e-6


def test_stalls_do_not_lengthen_the_lead(time):
    clock = clocks.RealTimeClock(1000, time.serve)
    late = list(frames(time, clock, ([30e-6] * 19 + [700e-6]) * 100))
    assert clock.lead < 60e-6
    assert late[-1] == pytest.approx(700e-6 - clock.lead, abs=1e-5)


def test_slow_work_leaves_the_autopilot_most_of_the_period(time):
    clock = clocks.RealTimeClock(1000, time.serve)
    late = list(frames(time, clock, [600e-6] * 500))
    assert (clock.lead, late[-1]) == pytest.approx((400e-6, 200e-6), abs=1e-5)


def test_the_alarm_is_due_soon_after_each_write_and_each_sleep(time):
    set_for = []
    alarm = SimpleNamespace(set=lambda after, every: set_for.append((time.now + after, every)))
    clock = clocks.RealTimeClock(1000, time.serve, alarm=alarm)
    list(frames(time, clock, [30e-6] * 10))
    first, every = set_for[-1]
    assert 0 < first - clock.due < 300e-6
    clock.wait(10)
    assert clock.due - 200e-6 < first + every < clock.due


def test_it_spins_longer_on_a_core_that_wakes_slowly(time):
    clock = clocks.RealTimeClock(1000, time.serve)
    time.overshoot_s = 5e-6
    list(frames(time, clock, [0.0] * 500))
    assert time.slept > 0.5 * 0.83
    time.overshoot_s = 150e-6
    assert max(list(frames(time, clock, [30e-6] * 500))[200:]) < 3e-6
