"""The bridge in simavr, wired to a second emulated board that runs the stand-in sketch."""

import os
import pty
import subprocess
import sys
import tty

import pytest

from tests.support import REAL_TIME, ROOT
from tests.support.card import Card
from tests.support.firmware import behind_bridge, on_virtual_board, stand_in


@pytest.fixture(scope="module")
def card():
    with Card(behind_bridge(stand_in("uno"))) as card:
        yield card


def settled(card):
    """The bridge reports on the step before."""
    card.run(0.2)
    return card.run(0.02)


@pytest.mark.parametrize("prescaler", [4, 2, 1], ids=["490 Hz", "3.9 kHz", "31 kHz"])
def test_it_measures_a_duty_with_no_new_upload(card, prescaler):
    card.ask("F", 0, prescaler)
    card.ask("W", 3, 64)
    for state, wire in {1: "speed", 2: "starboard", 4: "port", 8: "clutch"}.items():
        card.wire(**{wire: 3})
        assert settled(card)[2][state] == pytest.approx(0.25, abs=0.015)


def test_it_measures_a_pulse(card):
    card.wire(speed=9)
    card.ask("S", 9, 1730)
    assert settled(card)[1] == pytest.approx(1730, abs=7)  # the rig's steps are 6.3 µs


def test_it_gives_the_voltages(card):
    card.wire(rudder=100, current=101)
    card.inputs = 3210, 456, 0
    assert (card.ask("A", 0), card.ask("A", 1)) == (657, 93)


def test_when_the_bench_falls_silent_it_asserts_both_end_switches(card):
    card.wire(active_low=16, end_starboard=4, end_port=8)
    card.inputs = 0, 0, 0
    assert (card.ask("R", 4), card.ask("R", 8)) == (1, 0)
    card.lines.clear()
    card.send("PTEST", "L", 4, 1200)
    card.send("PTEST", "L", 8, 0)
    card.run(1.5)  # a step with no tick in it
    flags, _, _ = card.run(0.02)
    assert [line[7] for line in card.lines if line.startswith("$PTEST")] == ["0", "1"]
    assert flags == 4
    assert (card.ask("R", 4), card.ask("R", 8)) == (1, 0)


def test_a_turn_through_it_is_as_on_the_virtual_board(trial):
    short = {"loop": {"duration_s": 20}, "link": {"timeout_s": 30, "pins": {"boot_s": 4}}}
    bridged, direct = (
        trial("motor-boat", "fenix", short, {"link": {"command": way(stand_in("mega"))}})
        for way in (behind_bridge, on_virtual_board)
    )
    bridged.assert_passed()
    apart = bridged.samples["heading_deg"] - direct.samples["heading_deg"]
    assert (apart + 180) % 360 - 180 == pytest.approx(0 * apart, abs=0.7)


def test_as_a_serial_port_in_real_time(trial):
    """Only the way there is checked, since the rig may run slower than the ship."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    rig = subprocess.Popen(behind_bridge(stand_in("uno")), stdin=ours, stdout=ours)
    pins = {"baud": 9600, "boot_s": 0.5, "starboard": "D3", "port": "D5"}
    link = {"port": os.ttyname(theirs), "send_hz": {"HDM": 5}, "pins": pins}
    drive = {
        "rudder": {"drive": "speed", "rate_deg_s": 5},
    }
    try:
        result = trial(REAL_TIME, drive, {"link": link})
    finally:
        rig.kill()
        rig.wait()
        os.close(ours), os.close(theirs)
    assert result.ending.kind == "completed"
    assert result.link.orders > 0


CARD_THAT_STOPS = """
import sys
from tests.support.card import sentence
for line in sys.stdin:
    if line.startswith("$PHILP") and not 20 < int(line.split(",")[1]) < 32768:
        sys.stdout.buffer.write(sentence("PHILM", line.split(",")[1], 0, 0, 0, 1))
        sys.stdout.flush()
"""


def test_a_card_that_stops_answering_is_not_the_autopilots_fault(trial, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    pins = {"pulse": "D9", "boot_s": 0}
    result = trial({"link": {"command": [sys.executable, "-c", CARD_THAT_STOPS], "pins": pins}})
    assert (result.verdict, result.codes[0]) == ("INVALID", "no-echo")
