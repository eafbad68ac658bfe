"""Whole trials over NMEA 0183, text and NMEA 2000."""

import re
import time

import pytest

from tests.support import REAL_TIME
from tests.support.outside import OutsideAutopilot, order_and_echo, sentence

EACH = pytest.mark.parametrize("protocol", ["nmea", "text", "nmea2000"])
ROUTE = {
    "route": {"waypoints_m": [[300, 0], [600, 200]], "guidance": "pilot"},
    "loop": {"duration_s": 130, "rate_hz": 5},
    "criteria": {"cross_track_max_m": {"max": 10, "from_s": 115}},
}
FAULTS = {
    "loop": {"duration_s": 60, "rate_hz": 10},
    "event": [
        {"at_s": 1, "turn_deg": -20},
        {"at_s": 4, "fault": "off", "target": "heading", "for_s": 4},
        {"at_s": 10, "fault": "invalid", "target": "heading", "for_s": 2},
        {"at_s": 14, "fault": "drop", "share_pct": 30, "for_s": 10},
        {"at_s": 24, "fault": "corrupt", "share_pct": 20, "for_s": 5},
        {"at_s": 30, "fault": "delay", "delay_s": 0.5, "for_s": 5},
    ],
}


def link(**keys):
    return {"link": keys}


def steered_by(trial, answer, **keys):
    with OutsideAutopilot(answer) as autopilot:
        return trial(link(port=autopilot.port, **keys))


@pytest.mark.parametrize("protocol", ["text", "nmea2000"])
def test_the_protocol_does_not_change_the_turn(trial, protocol):
    other, usual = trial(link(protocol=protocol)), trial()
    other.assert_passed()
    assert other.samples["rudder_deg"] == pytest.approx(usual.samples["rudder_deg"], abs=0.1)


@pytest.mark.parametrize(
    "wiring",
    [
        link(protocol="nmea2000"),
        link(protocol="text", send="H{heading:.1f} S{setpoint:.1f}", order="R{rudder:.1f}"),
        link(send_hz={"HDG": 10, "HSC": 2}, variation_deg=30),
    ],
    ids=["nmea2000", "text", "nmea with no ticks"],
)
def test_real_time(trial, wiring):
    result = trial(REAL_TIME, wiring)
    result.assert_passed()
    assert not result.link.rejected


def test_the_4800_baud_preset_steers_on_a_paced_line(trial):
    result = trial("nmea-4800", REAL_TIME, {"emulator": {"kp": 0.4, "ki": 0, "kd": 0}})
    result.assert_passed()
    assert result.timing.reply_us.p50 > 150_000  # 95 bytes take 0.2 s


@EACH
def test_the_autopilot_keeps_a_route(trial, protocol):
    trial(ROUTE, link(protocol=protocol)).assert_passed()


@EACH
def test_faults_are_felt_and_repeat(trial, protocol):
    first, second = (trial(FAULTS, link(protocol=protocol)) for _ in range(2))
    first.assert_passed()
    orders = first.samples["order_deg"]
    assert list(orders) == list(second.samples["order_deg"])
    assert not orders[55:80].any() and not orders[102:120].any() and orders[85:100].all()


def test_a_relay_drive_follows_the_direction_order(trial):
    trial({"rudder": {"drive": "relay"}}, link(protocol="nmea2000")).assert_passed()


def test_the_trial_waits_until_engaged_and_ends_with_the_closing_line(trial):
    result = trial(link(start="engaged", at_start=["$PXYZ,GO"], at_end=["$PXYZ,STOP"]))
    result.assert_passed()
    sent = re.findall(r"^[\d.]+ > .*", (result.folder / "wire.log").read_text(), re.MULTILINE)
    assert "$PXYZ,GO*" in sent[0] and "$PXYZ,STOP*" in sent[-1]


def test_a_autopilot_that_reboots_on_opening_passes_with_nothing_against_it(trial):
    banners = [b"\xff\x00boot v1.2\r\nready\r\n"]

    def answer(order, sequence, _):
        if banners:
            time.sleep(0.3)
            return banners.pop() + order_and_echo(order, sequence)
        return order_and_echo(order, sequence)

    result = steered_by(trial, answer)
    result.assert_passed()
    assert not result.link.rejected


def test_a_reversed_autopilot_fails_until_the_rudder_is_inverted(trial):
    def answer(order, sequence, _):
        return order_and_echo(-order, sequence)

    result = steered_by(trial, answer)
    assert result.verdict == "FAIL" and "link.invert_rudder" in " ".join(result.reasons)
    steered_by(trial, answer, invert_rudder=True).assert_passed()


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (b"\xf8\x80\x00\xe6\x98\xfe\x1e\x86" * 50, "baud rate"),
        (sentence("IIRSA,0.0,A,,V"), "RSA"),
        (b"$AGROR,0.0,A,,V,B\r\n$PHILA,32768\r\n", "link.require_checksum"),
    ],
    ids=["wrong baud", "feedback", "no checksum"],
)
def test_a_autopilot_that_is_never_understood_is_invalid_with_the_cause(trial, reply, words):
    result = steered_by(trial, lambda *_: reply, connect_timeout_s=3)
    assert result.verdict == "INVALID" and words in " ".join(result.reasons)
