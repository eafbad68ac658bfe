"""Whole trials against autopilots on sockets, which share no code with the bench."""

import socket
import sys

import pytest

from hil.base.errors import SettingError
from hil.link.datagram_lines import DatagramLines
from hil.link.protocols.nmea.framing import kind_of_line
from hil.trial.load import load_config
from tests.support.network_autopilot import TEXT_LINK, NetworkAutopilot, NmeaLaw, text_law
from tests.support.outside import sentence
from tests.support.ports import free_port

SHORT = {"loop": {"rate_hz": 5}, "link": {"clock": "ship"}}
PROTOCOLS = {"nmea": (NmeaLaw, {}), "text": (lambda: text_law, TEXT_LINK)}


def cut(lines, size):
    data = b"".join(lines)
    return [data[at : at + size] for at in range(0, len(data), size)]


PACKINGS = {
    "a line each, with no end": lambda lines: [line.strip() for line in lines],
    "ends only between lines": lambda lines: [b"".join(lines).strip()],
    "C strings, and debug prints": lambda lines: [b"ok\n", *(x.strip() + b"\0" for x in lines)],
    "a gateway that cuts lines": lambda lines: cut(lines, 13),
    "a gateway that sends few bytes": lambda lines: cut(lines, 3),
}


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("packing", PACKINGS)
def test_lines_in_datagrams(packing, protocol, trial):
    law, link = PROTOCOLS[protocol]
    with NetworkAutopilot(law(), PACKINGS[packing]) as autopilot:
        result = trial("demo", SHORT, {"link": link}, port=autopilot.port)
    assert (result.verdict, result.link.rejected) == ("PASS", {})
    assert result.link.fresh_ticks == result.ticks - 1


def test_a_banner_with_a_line_end_does_not_hold_up_orders_with_none():
    lines = DatagramLines(kind_of_line)
    assert lines.missing_end(sentence("APTXT,ready")) == b""
    assert lines.missing_end(sentence("AGROR,1,A").strip()) == b"\n"


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("scheme", ["tcp", "udp"])
def test_an_autopilot_that_speaks_first_is_answered(scheme, protocol, trial):
    law, link = PROTOCOLS[protocol]
    port = free_port(socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM)
    with NetworkAutopilot(law(), scheme=scheme, calls=port) as autopilot:
        result = trial("demo", SHORT, {"link": link | {"listen": True}}, port=autopilot.port)
    assert result.verdict == "PASS"


@pytest.mark.parametrize("scheme", ["tcp", "udp"])
def test_the_emulator_can_speak_first(scheme, trial):
    emulate = ["emulate", "--set", "link.listen=true", "--port", f"{scheme}://:{{port}}"]
    link = {"listen": True, "command": [sys.executable, "-m", "hil", *emulate]}
    assert trial("demo", {"link": link | {"clock": "ship"}}, port=f"{scheme}://:0").passed


def test_a_bench_that_listens_in_vain_says_where(trial):
    result = trial("demo", {"link": {"listen": True, "connect_timeout_s": 0.2}}, port="tcp://:0")
    assert result.verdict == "INVALID" and "The bench listens on" in " ".join(result.reasons)


@pytest.mark.parametrize(
    "link", [{"port": "/dev/ttyUSB0"}, {"port": "udp://:5000", "order_port": "udp://:5001"}]
)
def test_listening_where_it_has_no_meaning_is_refused(link):
    with pytest.raises(SettingError, match=r"link\.listen"):
        load_config({"link": link | {"listen": True}})
