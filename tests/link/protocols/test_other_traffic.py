"""Other devices' sentences, long lines, junk and split frames."""

import math

import pytest
from pynmeagps import calc_checksum

import hil
from hil.link.faults import LinkFaults
from hil.link.link import Sender
from hil.link.protocols.nmea.other_traffic import OtherTraffic
from hil.sim.events import LINE_FAULTS


def sent(kind, seconds=20, **line):
    faults = LinkFaults(0, "to-pilot")
    faults.active, traffic = {kind: 1.0}, OtherTraffic(faults, **line)
    for tick in range(20 * seconds):
        faults.time = tick / 20
        if data := traffic.due():
            yield data


@pytest.mark.parametrize("kind", ["traffic", "long-line"])
def test_the_sentences_are_sound(kind):
    lines = set(sent(kind))
    assert len(lines) >= 10
    for line in (line.decode().rpartition("\\")[2] for line in lines):
        body, checksum = line[1:].removesuffix("\r\n").split("*")
        assert checksum == calc_checksum(body)
        assert (len(line) <= 82) == (kind == "traffic")


def test_a_slow_line_gets_no_more_than_it_has_room_for():
    lines = list(sent("long-line", 100, bytes_s=480, spare_bytes_s=50))
    assert max(map(len, lines)) <= 120 and sum(map(len, lines)) <= 100 * 50 + 120


def test_a_full_line_cannot_perform_the_trial():
    with pytest.raises(hil.UsageError, match="higher baud rate"):
        line = {"baud": 4800, "send_hz": {"HDT": 10, "ROT": 10, "HTC": 1}, "order_hz": 5}
        hil.run({"link": line, "event": [{"at_s": 1, "fault": "junk"}]})


def test_a_split_frame_goes_out_whole_in_two_writes():
    class Port(list):
        def write(self, data):
            self.append(data)
            return len(data)

    sender = Sender(port := Port())
    assert sender.send(b"$HEHDT,1,T\r\n", cut=4)
    while sender.retry() < math.inf:
        pass
    assert port == [b"$HEH", b"DT,1,T\r\n"]


@pytest.mark.parametrize(
    ("protocol", "kinds"),
    [("nmea", LINE_FAULTS), ("nmea2000", ["traffic"]), ("modbus-rtu", ["traffic"])],
)
def test_the_emulator_steers_the_same_through_it(trial, protocol, kinds):
    events = [{"at_s": 1, "turn_deg": 20}, *({"at_s": 0, "fault": kind} for kind in kinds)]
    layer = {"link": {"protocol": protocol}, "loop": {"rate_hz": 5}, "event": events}
    result = trial(layer, {"twin": {"without": [*kinds]}})
    assert result.passed and result.measures["twin_difference_deg"] == 0
    assert result.link.injected.keys() == {f"{kind} to pilot" for kind in kinds}
