"""`hil check` finds no fault in autopilots that pass a trial, and still finds each one's twin."""

import math

import pytest

from tests.support.sound_autopilots import Gateway, Law, Talker, UdpTalker

LAWS = {
    "plain": {},
    "low gain": {"kp": 0.15, "kd": 0},
    "low gain, with an integral": {"kp": 0.1, "kd": 1, "ki": 0.0002},
    "high gain": {"kp": 8, "kd": 40},
    "strong integral": {"ki": 0.1},
    "no rate gyro": {"has_gyro": False},
    "no rate gyro, high damping": {"has_gyro": False, "kd": 16, "heading_filter_s": 0.5},
    "dead band": {"dead_band": 3},
    "coarse orders": {"resolution": 5},
    "slow compass filter": {"heading_filter_s": 2, "kp": 0.6},
    "reference model": {"setpoint_filter_s": 4},
    "set-point ramp": {"setpoint_rate": 1},
    "set-point ramp and dead band": {"setpoint_rate": 1, "dead_band": 1, "resolution": 1},
    "slow reference model and dead band": {"setpoint_filter_s": 8, "dead_band": 2},
    "smoothed order": {"order_filter_s": 3, "kp": 0.5},
    "two filters": {"order_filter_s": 1.5, "heading_filter_s": 1.5, "kp": 0.5},
    "slow order ramp": {"order_rate": 0.5, "kp": 0.3, "kd": 3},
    "dead time": {"delay_s": 0.6},
    "small rudder limit": {"limit": 3},
    "order near the feedback": {"max_lead": 1},
    "spike filter": {"max_jump": 3, "dead_band": 2.5},
    "on and off": {"on_off": True, "kd": 20},
    "no wrap at north": {"wraps": False, "kd": 14},
}
SLOW_SENTENCES = {"link": {"send_hz": {"HDT": 2, "HTC": 1, "ROT": 2, "PHILT": 1}}}
LOCKSTEP = {"loop": {"clock": "lockstep"}, "link": {"send_hz": {"HDT": 20, "HTC": 20}}}
DEVICES = {
    "no echo": (Talker, {"echoes": False}),
    "udp": (UdpTalker, {}),
    "udp, no echo": (UdpTalker, {"echoes": False}),
    "htd only": (Talker, {"htd": True, "echoes": False}),
    "every 4th heading": (Talker, {"every_nth": 4}),
    "every 20th heading, no echo": (Talker, {"every_nth": 20, "echoes": False}),
    "every 2 s": (Talker, {"timer_s": 2, "echoes": False}),
    "1 Hz, with an echo": (Talker, {"timer_s": 1}),
    "5 Hz while headings come": (Talker, {"timer_s": 0.2, "needs_news": True}),
    "3 Hz while headings come": (Talker, {"timer_s": 0.33, "needs_news": True, "echoes": False}),
    "40 Hz": (Talker, {"timer_s": 0.025, "needs_news": True, "echoes": False}),
    "bursts": (Talker, {"burst_s": 0.25}),
    "long bursts, no echo": (Talker, {"burst_s": 1, "echoes": False}),
    "on a change": (Talker, {"on_change": True, "echoes": False}, {"link": {"timeout_s": 0}}),
    "seldom sentences": (Talker, {}, SLOW_SENTENCES),
    "seldom sentences, no echo": (Talker, {"echoes": False}, SLOW_SENTENCES),
    "steps on the tick": (Talker, {"needs_tick": True}, LOCKSTEP),
    "feedback while it warms up": (Talker, {"warm_up_s": 6, "extra": "AGRSA,0.0,A,,V"}),
    "silent while it warms up": (Talker, {"warm_up_s": 5, "echoes": False}),
    "starts in the search": (Talker, {"boot_s": 3.5, "timer_s": 1, "echoes": False}),
    "a second rudder that is not fitted": (Talker, {"extra": "AGROR,,V,,V,B"}),
    "a keypad": (Talker, {}, {"link": {"setpoint": "person"}}),
    "behind a serial line": (
        Talker,
        {"delay_s": 0.1},
        {"link": {"baud": 9600}, "loop": {"rate_hz": 5}},
    ),
    "a plc's scan": (Gateway, {"scan_s": 0.1}, "modbus-tcp"),
    "a gateway with its gap": (
        Gateway,
        {"deaf_s": 0.01},
        "modbus-tcp",
        {"link": {"frame_gap_s": 0.02}},
    ),
}


def assert_sound(diagnosis):
    found = {finding.code: finding for finding in diagnosis.findings}
    assert diagnosis.ok, [finding.text for finding in found.values() if finding.status == "fault"]
    assert "sign-right" in found and "reply-slow" not in found, found
    assert not any(finding.settings for finding in diagnosis.findings)


@pytest.mark.parametrize("name", LAWS)
def test_a_law_that_passes_a_trial_has_no_fault(name, check, trial):
    law = Law(**LAWS[name])

    def autopilot(got):
        return law(
            got.time_s, got.heading_deg, got.setpoint_deg, got.yaw_rate_deg_s, got.rudder_deg
        )

    long = {
        "loop": {"rate_hz": 10, "duration_s": 150},
        "criteria": {"final_error_deg": {"max": 5, "settled": False}},
    }
    result = trial("demo", long, {"link": {"clock": "ship"}}, autopilot=autopilot)
    assert result.passed, result.reasons
    assert_sound(check(Talker(law=Law(**LAWS[name]), echoes=False)))


@pytest.mark.parametrize("name", DEVICES)
def test_a_way_of_speaking_is_no_fault(name, check):
    kind, traits, *configs = DEVICES[name]
    assert_sound(check(kind(**traits), *configs))


@pytest.mark.parametrize("name", LAWS)
def test_the_same_law_with_its_sign_reversed_is_found(name, check):
    diagnosis = check(Talker(law=Law(**LAWS[name])), sets=["link.invert_rudder=true"])
    (sign,) = (finding.code for finding in diagnosis.findings if finding.topic == "sign")
    assert sign == "rudder-reversed"


@pytest.mark.parametrize("gain", [0.5, 2, 8])
def test_an_order_in_radians_shows_by_its_limit(gain, check):
    law = Law(kp=math.radians(gain), kd=0, limit=math.radians(35))
    (fault,) = (each for each in check(Talker(law=law)).findings if each.status == "fault")
    assert fault.code == "order-in-radians" and "link.rudder_unit_deg" in fault.text


def test_turning_the_long_way_round_north_is_noted(check):
    assert "long-way-round" in [each.code for each in check(Talker(law=Law(wraps=False))).findings]


@pytest.mark.parametrize(("deaf_s", "function"), [(0.01, 16), (0.03, 16), (0.01, 23)])
def test_the_gap_that_a_gateway_needs_is_found(deaf_s, function, check):
    gateway, link = Gateway(deaf_s=deaf_s), {"link": {"write_function": function}}
    (fault,) = (f for f in check(gateway, "modbus-tcp", link).findings if f.status == "fault")
    assert fault.code == "frame-gap-too-short"
    assert deaf_s < fault.figures["frame_gap_s"] < 3 * deaf_s
    assert check(gateway, "modbus-tcp", link, sets=fault.settings).ok
