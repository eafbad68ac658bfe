"""What a trial that never connects says."""

import random

import pytest

from hil.diagnose.variants import other_lines
from hil.link.faults import LinkFaults
from hil.link.link_diagnosis import detect_protocol, explain_silence
from hil.trial.build import link_context
from hil.trial.load import load_config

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
    return " ".join(explain_silence(config.link, heard, inbox))


@pytest.mark.parametrize(
    ("heard", "preset", "words"),
    [
        (b"", "demo", "No bytes"),
        (WRONG_BAUD, "demo", "baud rate is probably wrong (link.baud = 115200)"),
        (WRONG_BAUD, "demo", "`hil check` tries the usual rates"),
        (WRONG_BAUD, "modbus-rtu", "baud rate is probably wrong"),
        (b"\0" + RTU_REQUEST, "demo", 'link.protocol = "modbus-rtu"'),
        (RTU_REPLY, "demo", 'link.protocol = "modbus-rtu"'),
        (ORDER, "modbus-rtu", 'link.protocol = "nmea"'),
        (b"$IIRSA,-10.5,A,,V*60\r\n" * 3, "demo", "sends RSA"),
        (b"$AGROR,5.0,A,,V,B\r\n", "demo", "link.require_checksum"),
        (b"$AGROR,nan,A,,V,B*51\r\n", "demo", "not a number"),
        (b"\xff\x00boot v1.2\r\nready\r\n", "demo", '"ready"'),
    ],
)
def test_the_cause_is_told_from_the_bytes(heard, preset, words):
    assert words in explained(heard, preset)


def test_a_silent_udp_pilot_points_to_the_order_port():
    assert "link.order_port" in explained(b"", port="udp://127.0.0.1:10110")


def test_modbus_tcp_is_recognised():
    assert detect_protocol(bytes.fromhex("00 07 00 00 00 06 01 03 00 00 00 02")) == "modbus-tcp"


def test_noise_is_not_taken_for_a_protocol_and_is_safe_to_print():
    rng = random.Random(0)
    for _ in range(50):
        # A talker slower than the listener gives runs of zeros and a few other values.
        noise = bytes(rng.choices(b"\0\0\0\x06\x1b\x1e\x80\x86\xe0\xf8", k=400))
        assert detect_protocol(noise) == "noise"
    assert explained(noise).isprintable()


def test_modbus_is_also_tried_with_its_usual_even_parity():
    link = load_config("modbus-rtu", port="/dev/ttyUSB0").link
    assert {"parity": "even", "baud": 19200} in [each.changes for each in other_lines(link)]


def test_a_trial_that_never_connects_gives_the_diagnosis(trial):
    pilot = ["sh", "-c", r"while read -r line; do printf '$IIRSA,-10.5,A,,V*60\r\n'; done"]
    result = trial({"link": {"command": pilot, "connect_timeout_s": 3}})
    assert result.verdict == "INVALID"
    assert "sends RSA" in result.reasons[0]
