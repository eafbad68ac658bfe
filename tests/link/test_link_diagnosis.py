"""What a trial that never connects says."""

import os
import random
import re
import struct
import subprocess
import sys
from types import SimpleNamespace

import pytest

from hil.diagnose.search import other_lines
from hil.link import link_diagnosis
from hil.link.faults import LinkFaults
from hil.link.link_diagnosis import detect_protocol, explain_silence
from hil.link.settings import LinkSettings
from hil.trial.build import link_context
from hil.trial.load import load_config
from tests.support.outside import sentence

WRONG_BAUD = b"\xf8\x80\x00\xe6\x98\xfe\x1e\x86" * 50
RTU_REQUEST = bytes.fromhex("01 03 00 00 00 02 C4 0B")
RTU_REPLY = bytes.fromhex("01 03 04 FF CE 00 07 EA 1A")
ORDER = b"$AGROR,5.0,A,,V,B*1B\r\n"


def explained(heard, *configs, port="/dev/ttyUSB0"):
    config = load_config(*configs, port=port)
    faults, context = LinkFaults(0, "test"), link_context(config)
    inbox = config.link.new_inbox(context, faults)
    if heard:
        config.link.bench_side(context, inbox, faults).receive(heard, 0.0)
    code, sentences = explain_silence(config.link, heard, inbox)
    return code, " ".join(sentences)


@pytest.mark.parametrize(
    ("heard", "preset", "code", "advice"),
    [
        (b"", "demo", "no-bytes", "TX"),
        (WRONG_BAUD, "demo", "garbled-line", "link.baud = 115200"),
        (WRONG_BAUD, "modbus-rtu", "garbled-line", "link.baud"),
        (b"\0" + RTU_REQUEST, "demo", "wrong-protocol", 'link.protocol = "modbus-rtu"'),
        (RTU_REPLY, "demo", "wrong-protocol", 'link.protocol = "modbus-rtu"'),
        (ORDER, "modbus-rtu", "wrong-protocol", 'link.protocol = "nmea"'),
        (b"$IIRSA,-10.5,A,,V*60\r\n" * 3, "demo", "sends-rsa", "docs/motor-drives.md"),
        (b"$AGROR,5.0,A,,V,B\r\n", "demo", "orders-rejected", "link.require_checksum"),
        (b"$AGROR,nan,A,,V,B*51\r\n", "demo", "orders-rejected", "not a number"),
        (b"\xff\x00boot v1.2\r\nready\r\n", "demo", "plain-text", '"ready"'),
    ],
)
def test_the_cause_is_told_from_the_bytes(heard, preset, code, advice):
    found, text = explained(heard, preset)
    assert found == code and advice in text


def can(pgn, data, source=7):
    return struct.pack("<IB3x8s", 1 << 31 | 2 << 26 | pgn << 8 | source, 8, bytes.fromhex(data))


N2K, ANGLE = {"protocol": "nmea2000", "port": "can://virtual/0"}, can(127245, "01ff1000ff7fffff")
STANDBY = ("00153ff8ffff7fff", "01" + "ff" * 7, "02" + "ff" * 7, "03" + "ff" * 7)
TEXT = {"protocol": "text", "order": "R{rudder}"}
UNUSABLE = {
    "HTD in standby": ({}, sentence("AGHTD,V,,,M,N,,,,,,,,T,A,A,A,"), "HTD.*angle.*mode M.*engage"),
    "ROR in standby": ({}, sentence("AGROR,0.0,V,,V,B"), "status A.*engaged"),
    "a heading order": (
        {},
        sentence("APHSC,90.0,T,,M"),
        "HSC gives a heading.*nmea.md.*motor-drives.md",
    ),
    "other PGNs": (N2K, can(65379, "3b9f4000ffffffff"), "PGN 65379 came.*127245"),
    "feedback": (N2K, can(127245, "00f8ff7f1000ffff"), "127245 from address 7.*position.*angle"),
    "a direction": (N2K, can(127245, "00f9ff7fff7fffff"), "no angle.*rudder.drive"),
    "main steering": (
        N2K,
        b"".join(can(127237, each) for each in STANDBY),
        "127237.*Main Steering",
    ),
    "another source": (N2K | {"pilot_source": 9}, ANGLE, "address 7.*link.pilot_source is 9"),
    "another rudder": (
        N2K | {"rudder_instance": 0},
        ANGLE,
        "instance 1.*link.rudder_instance is 0",
    ),
    "other lines": (TEXT, b"rudder: 1.5\nrudder: 2.5\n", r'"rudder: 2.5".*R\{rudder\}'),
    "lines like NMEA": (TEXT, sentence("PRUD,2.5"), r"PRUD,2.5.*R\{rudder\}"),
    "only reads": ({"protocol": "modbus-rtu", "role": "server"}, RTU_REQUEST, "none writes.*102"),
}


@pytest.mark.parametrize("case", UNUSABLE)
def test_good_messages_with_no_order_are_named_with_what_they_lack(case):
    link, heard, pattern = UNUSABLE[case]
    _, text = explained(heard, {"link": link}, port=link.get("port", "/dev/ttyUSB0"))
    assert re.search(pattern, text), text
    assert "link.protocol" not in text


def test_a_silent_udp_autopilot_points_to_the_order_port():
    assert "link.order_port" in explained(b"", port="udp://127.0.0.1:10110")[1]


def test_modbus_tcp_is_recognised():
    assert detect_protocol(bytes.fromhex("00 07 00 00 00 06 01 03 00 00 00 02")) == "modbus-tcp"


def test_a_plug_in_is_recognised_only_if_it_says_how(monkeypatch):
    class Marked(LinkSettings):
        @classmethod
        def recognises(cls, heard):
            return heard.startswith(b"@@")

    installed = {"plain": LinkSettings, "marked": Marked}
    table = SimpleNamespace(names=installed.keys, get=installed.get)
    monkeypatch.setattr(link_diagnosis, "PROTOCOLS", table)
    uncached = link_diagnosis.recognisable_protocols.__wrapped__
    monkeypatch.setattr(link_diagnosis, "recognisable_protocols", uncached)
    assert [detect_protocol(heard) for heard in (b"@@ 5\n", b"5\n")] == ["marked", "text"]
    assert explained(b"@@ 5\n")[0] == "wrong-protocol"


def test_noise_is_not_taken_for_a_protocol_and_is_safe_to_print():
    rng = random.Random(0)
    for _ in range(50):
        # A talker slower than the listener gives runs of zeros and a few other values.
        noise = bytes(rng.choices(b"\0\0\0\x06\x1b\x1e\x80\x86\xe0\xf8", k=400))
        assert detect_protocol(noise) == "noise"
    assert explained(noise)[1].isprintable()


def test_modbus_is_also_tried_with_its_usual_even_parity():
    link = load_config("modbus-rtu", port="/dev/ttyUSB0").link
    assert {"parity": "even", "baud": 19200} in [each.changes for each in other_lines(link)]


def test_a_trial_that_never_connects_gives_the_diagnosis(trial):
    autopilot = ["sh", "-c", r"while read -r line; do printf '$IIRSA,-10.5,A,,V*60\r\n'; done"]
    result = trial({"link": {"command": autopilot, "connect_timeout_s": 3}})
    assert result.verdict == "INVALID"
    assert "sends RSA" in result.reasons[0]


def test_a_trial_on_a_garbled_line_points_to_the_check(trial):
    near, far = os.openpty()
    noise = f"import os, time\nwhile True: os.write({near}, {WRONG_BAUD[:8]}); time.sleep(0.02)"
    with subprocess.Popen([sys.executable, "-c", noise], pass_fds=[near]) as device:
        try:
            result = trial({"link": {"connect_timeout_s": 2}}, port=os.ttyname(far))
        finally:
            device.kill()
            os.close(near)
            os.close(far)
    assert result.ending.code == "no-first-order"
    assert "`hil check` tries the usual rates" in result.reasons[0]
