"""The bench as server, against requests written out byte for byte."""

import pytest

from hil.base.units import DEG
from tests.support.modbus import ORDER_ONLY, Bench, f32, rtu, tcp

SERVER = "role = 'server'\n"
ASK_HEADING = rtu("01 03 0004 0002")
HEADING_90 = rtu("01 03 04" + f32(90))


def serving(toml="", kind="rtu"):
    bench = Bench(SERVER + toml, kind)
    bench.offer(1, heading=90 * DEG)
    return bench


def test_a_controller_reads_the_state_and_writes_its_order():
    bench = serving()
    assert bench.hear(ASK_HEADING) == HEADING_90
    for sequence in (1, 2):
        bench.offer(sequence)
        reply = bench.hear(rtu(f"01 10 0064 0004 08 {sequence:04x} 0000 {f32(-5)}"))
        assert reply == rtu("01 10 0064 0004")
    assert (bench.inbox.last_echo, bench.order_deg) == (2, pytest.approx(-5))


def test_function_23_writes_and_reads():
    bench = serving("[registers]\necho = false")
    assert bench.hear(rtu("01 17 0004 0002 0066 0002 04" + f32(3))) == rtu("01 17 04" + f32(90))
    assert bench.order_deg == pytest.approx(3)


def test_half_of_an_order_is_never_taken():
    bench = serving("[registers]\necho = false")
    bench.hear(rtu("01 10 0066 0002 04" + f32(1)))
    assert bench.hear(rtu("01 06 0066 C145")) == rtu("01 06 0066 C145")
    assert bench.inbox.orders == 1
    bench.hear(rtu("01 06 0067 70A4"))
    assert bench.order_deg == pytest.approx(-12.34)


def test_an_echo_with_no_order_ever_written_is_no_order():
    bench = serving()
    for sequence in (1, 2, 3):
        bench.offer(sequence)
        bench.hear(rtu(f"01 06 0064 {sequence:04x}"))
    assert bench.inbox.orders == 0


def test_polling_alone_is_no_order():
    bench = serving(ORDER_ONLY + "alarm = { address = 1 }")
    bench.hear(rtu("01 06 0000 0005"))
    bench.hear(rtu("01 03 0000 0001"))
    bench.hear(rtu("01 06 0001 0001"))
    assert (bench.inbox.orders, bench.inbox.signals) == (1, {"alarm": 1})


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        ("01 03 9C41 0002", "01 83 02"),  # 40001
        ("01 03 0066 0003", "01 83 02"),
        ("01 04 0004 0002", "01 84 02"),
        ("01 06 0004 0000", "01 86 02"),  # the heading is the bench's to write
        ("01 03 0000 0000", "01 83 03"),
        ("01 03 0000 007E", "01 83 03"),
        ("01 10 0066 0002 02 0001", "01 90 03"),
        ("01 10 0066 0000 00", "01 90 03"),
        ("01 17 0004 0002 0066 0002 02 0001", "01 97 03"),
        ("01 05 0000 1234", "01 85 03"),
        ("01 11", "01 91 01"),
    ],
)
def test_a_wrong_request_gets_its_exception_and_is_counted(request_, reply):
    assert serving().hear(rtu(request_)) == rtu(reply)
    bench = serving(kind="tcp")
    assert bench.hear(tcp(9, request_)) == tcp(9, reply)
    assert bench.inbox.rejected == {"exception": 1}
    assert bench.hear(tcp(10, "01 03 0004 0002")) == tcp(10, "01 03 04" + f32(90))


def test_other_units_get_no_answer_and_are_named_until_ours_is_asked():
    bench, other = serving(), rtu("02 03 0004 0002")
    assert bench.hear(other) == b""
    assert "unit 2" in bench.inbox.advice["wrong unit"]
    assert bench.hear(ASK_HEADING) == HEADING_90
    assert bench.hear(other + rtu("02 03 04 0000 0000")) == b""
    assert bench.hear(ASK_HEADING) == HEADING_90
    assert bench.inbox.rejected == {"wrong unit": 1}


def test_the_wrong_baud_rate_is_named():
    bench = serving()
    assert bench.hear(b"\xf8\x80\x00\xe6\x98\xfe\x1e\x86" * 50) == b""
    assert "link.baud" in bench.inbox.advice["noise"]


def test_the_reply_waits_for_the_gap():
    bench = serving("baud = 9600")
    assert bench.hear(ASK_HEADING) == b""
    assert bench.wait() == HEADING_90
    assert bench.now == pytest.approx(0.004, rel=0.01)


def test_an_adapters_echo_is_not_a_request():
    bench = serving("[registers]\necho = false")
    for request in (ASK_HEADING, rtu("01 06 0066 0000"), rtu("01 06 0066 0000"), ASK_HEADING):
        reply = bench.hear(request)
        assert reply
        assert bench.hear(reply) == b""
    assert not bench.inbox.rejected


def test_tcp_requests_may_come_together_or_after_half_of_one():
    bench, ask, reply = serving(kind="tcp"), "FF 03 0000 0001", "FF 03 02 0001"
    assert bench.hear(tcp(1, ask) + tcp(2, ask) + tcp(3, ask)[:9]) == tcp(1, reply) + tcp(2, reply)
    bench.now = 1
    assert bench.hear(tcp(1, ask)) == tcp(1, reply)


def test_opening_and_closing_values_wait_to_be_read():
    bench = serving(
        "at_start = [{ address = 20, value = 1 }]\nat_end = [{ address = 20, value = 2 }]"
    )
    bench.side.begin(0)
    assert bench.hear(rtu("01 03 0014 0001")) == rtu("01 03 02 0001")
    bench.side.end(0)
    assert not bench.side.finished
    assert bench.hear(rtu("01 03 0014 0001")) == rtu("01 03 02 0002")
    assert bench.side.finished


def in_pieces(bench, data, size):
    return b"".join(bench.hear(data[at : at + size]) for at in range(0, len(data), size))


@pytest.mark.parametrize("size", [1, 3, 99])
@pytest.mark.parametrize("before", [b"", b"\xff", ASK_HEADING, rtu("02 03 04 0141 0000")])
def test_a_broadcast_write_is_applied_with_no_reply(size, before):
    bench = serving("[registers]\necho = false")
    bench.hear(before)
    assert in_pieces(bench, rtu("00 10 0066 0002 04" + f32(-7)), size) == b""
    assert bench.order_deg == pytest.approx(-7)
    assert bench.hear(ASK_HEADING) == HEADING_90


def test_a_broadcast_for_other_units_is_no_fault():
    bench = serving()
    assert bench.hear(rtu("00 06 0400 0001")) + bench.hear(rtu("00 03 0004 0002")) == b""
    assert not bench.inbox.rejected and "broadcast" in bench.inbox.hints


@pytest.mark.parametrize("size", [1, 3, 999])
@pytest.mark.parametrize("data", ["", "0001", "0103 0004 0002 0110" * 20])
@pytest.mark.parametrize("function", [9, 65, 100, 127])
def test_an_unknown_function_gets_exception_1(function, data, size):
    bench = serving()
    for before in (b"", ASK_HEADING, rtu("02 03 04 0141 0000")):
        bench.hear(before)
        asked = rtu(f"01 {function:02x} {data}")
        assert in_pieces(bench, asked, size) == rtu(f"01 {function | 0x80:02x} 01")
    assert bench.hear(rtu(f"02 {function:02x} {data}")) == b""
    assert bench.hear(ASK_HEADING) == HEADING_90


def test_data_that_looks_like_an_unknown_request_is_not_answered():
    assert in_pieces(serving(), rtu("02 03 04" + rtu("01 41").hex()), 1) == b""
