"""What real autopilots send, kind by kind."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pynmeagps import calc_checksum

from hil.link.protocols.nmea.sentences import SENTENCES
from hil.link.protocols.nmea.settings import NmeaSettings
from tests.support.protocol_rig import Rig, context

TEN = b"$AGROR,10.0,A,,V,B*2F\r\n"
FIVE = b"$AGROR,5.0,A,,V,B*1B\r\n"


def sentence(body):
    return f"${body}*{calc_checksum(body)}\r\n".encode()


def hear(*pieces, **keys):
    return Rig(NmeaSettings(**keys)).hear(*pieces)


@pytest.mark.parametrize(
    ("line", "degrees"),
    [
        (b"$AGROR,5.0,A,,V,B*1b\r\n", 5),
        (b"\x00" + FIVE + b"\x00", 5),
        (b"$AGROR,5.0,A,,V,B*1B \x00\r\n", 5),
        (b"\\s:pilot,c:1700000000*58\\" + FIVE, 5),
        (b"\xff\x00boot v1.2\r\n$Id: main.c 7 $\r\nready $ *\r\n" + FIVE, 5),
        (b"$PDBG,no checksum here\r\n$GPTXT,01,01,02,hello*2F\r\n" + FIVE, 5),
        (b"x" * 100_000 + FIVE, 5),
        (b"$AGROR,+005.0,A,,V,B*30\r\n", 5),
        (b"$AGROR,  5.0,A,,V,B*1B\r\n", 5),
        (b"$AGROR,5,A,,V,B*05\r\n", 5),
        (sentence("AGROR,-.5,A"), -0.5),
        (b"$AGROR,5.0,A,,V,B,,V,,V*1B\r\n", 5),
        (b"$AGROR,5.0,A,,V*75\r\n", 5),
        (b"$U1ROR,5.0,A,,V,B*79\r\n", 5),
        (b"$AGROR,-10.0,A,,V,B*02\r\n", -10),
        (b"$AGHTD,V,10.0,L,H,N,35.0,,,,90.0,,,T,A,A,A,100.0*44\r\n", -10),
        (sentence("AGHTD,V,35.0,R,H,N,35.0,,,,90.0,,,T,V,V,A,10.0"), 35),
        (sentence("AGHTD,V,0.0,,H"), 0),
        (sentence("AGHTD,V,5.000000,L,H,N" + ",35.000000" * 7 + ",T,A,A,A,92.300000"), -5),
    ],
    ids=lambda value: repr(value)[-45:],
)
def test_taken(line, degrees):
    rig = hear(line)
    assert (rig.inbox.orders, rig.rudder_deg) == (1, pytest.approx(degrees))
    assert not rig.inbox.rejected


@pytest.mark.parametrize("require_checksum", [True, False])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"$AGROR,5.0,A,,V,B*FF\r\n", "bad checksum"),
        (b"$AGROR,-35.0,A,,V,B*5\r\n", "bad checksum"),
        (b"$AGROR,5.0,A,,V,B*\r\n", "bad checksum"),
        (b"$AGR\xffR,5.0,A,,V,B*1B\r\n", "bad checksum"),
        (b"$AGROR,5.0,A,", "partial sentence"),
        (sentence("AGROR,5." + "0" * 5000 + ",A"), "too long"),
        (b"$AGROR,,A,,V,B*30\r\n", "empty field"),
        (sentence("AGROR"), "empty field"),
        (sentence("AGHTD,V,,,H"), None),
        (b"$AGROR,20.0,V,,V,B*3B\r\n", "flagged invalid"),
        (sentence("AGROR,20.0"), "flagged invalid"),
        *[
            (sentence(f"AGROR,{text},A,,V,B"), "not a number")
            for text in ("nan", "inf", "ovf", "?", "1_0", "1e1", "1.2.3", "-", "0x1")
        ],
        (sentence("AGROR,181,A"), "implausible"),
        (sentence("AGHTD,V,5.0,,H"), "no side"),
        (sentence("AGHTD,V,-5.0,L,H"), "no side"),
        (sentence("PHILA,-1"), "bad echo"),
        (sentence("PGROR,5.0,A"), None),
    ],
    ids=lambda value: repr(value)[:45],
)
def test_not_taken_and_the_next_order_is(line, cause, require_checksum):
    rig = hear(TEN, line, b"$", require_checksum=require_checksum)
    assert (rig.inbox.orders, rig.rudder_deg) == (1, pytest.approx(10))
    assert rig.inbox.rejected == ({cause: 1} if cause else {})
    assert rig.hear(FIVE[1:]).rudder_deg == pytest.approx(5)


def test_no_checksum_is_taken_only_on_request():
    line = b"$AGROR,5.0,A,,V,B\r\n"
    strict = hear(line).inbox
    assert (strict.orders, strict.rejected) == (0, {"no checksum": 1})
    assert "link.require_checksum" in strict.advice["no checksum"]
    assert hear(line, require_checksum=False).rudder_deg == pytest.approx(5)


def test_any_line_ending():
    rig = hear(b"$AGROR,1.0,A,,V,B*1F\n$AGROR,2.0,A,,V,B*1C\r$AGROR,3.0,A,,V,B*1D\r\r\n")
    assert (rig.inbox.orders, rig.rudder_deg, rig.inbox.rejected) == (3, pytest.approx(3), {})


def test_split_at_every_position():
    line = b"$AGROR,-12.5,A,,V,B*05\r\n"
    for cut in range(len(line)):
        rig = hear(line[:cut], line[cut:])
        assert (rig.inbox.orders, rig.rudder_deg) == (1, pytest.approx(-12.5))
        assert not rig.inbox.rejected


def test_no_single_wrong_bit_gives_another_order():
    for bit in range(len(FIVE) * 8):
        line = bytearray(FIVE)
        line[bit // 8] ^= 1 << bit % 8
        assert round(hear(TEN, bytes(line), b"\r\n").rudder_deg, 6) in (5, 10)


def test_unitless_rudder_is_scaled_both_ways():
    rig = hear(sentence("AGROR,-100,A"), rudder_unit_deg=0.35)
    assert rig.rudder_deg == pytest.approx(-35)
    assert b"RSA,-30.000,A" in rig.offer()


@pytest.mark.parametrize(
    ("fields", "engaged", "setpoint"),
    [
        ("V,,,M,N,,,,,,,,T", False, None),
        ("V,1.0,R,S,N,,,,,90.0,,,T", True, 90),
        ("V,1.0,R,H,N,,,,,359.0,,,M", True, 2),
        ("A,1.0,R,H,N,,,,,90.0,,,T", False, 90),
    ],
)
def test_htd_reports_the_autopilots_state(fields, engaged, setpoint):
    inbox = hear(sentence(f"AGHTD,{fields}"), variation_deg=3).inbox
    assert (inbox.is_engaged, inbox.reported_setpoint_deg, inbox.rejected) == (
        engaged,
        setpoint,
        {},
    )


def test_an_engaged_autopilots_empty_htd_is_counted():
    assert hear(sentence("AGHTD,V,,,H")).inbox.rejected == {"empty field": 1}


def test_of_angles_in_both_ror_and_htd_the_later_counts():
    rig = hear(TEN, sentence("AGHTD,V,3.0,L,H"))
    assert rig.rudder_deg == pytest.approx(-3) and "two orders" in rig.inbox.hints
    assert rig.hear(FIVE).rudder_deg == pytest.approx(5)


def test_only_good_sentences_are_heard():
    rig = Rig(NmeaSettings(), context(listen_for=("$AGALR,*,A,",)))
    alarm = sentence("AGALR,,001,A,V,Lost")
    rig.hear(alarm, alarm.replace(b"Lost", b"Last"), FIVE)
    assert rig.inbox.heard_counts == {"$AGALR,*,A,": 1}


FIELD = st.sampled_from(["", "A", "V", "L", "T", "M", "5", "-1.5", "nan", " ", "9" * 350, "PITCH"])
ADDRESS = st.sampled_from(["PHILA", "PHILT", *(f"II{kind}" for kind in ("ROR", "HTD", *SENTENCES))])
SENTENCE = st.tuples(ADDRESS, st.lists(FIELD, max_size=16)).map(
    lambda parts: sentence(",".join([parts[0], *parts[1]]))
)
SCRAP = st.sampled_from([b"$", b"*", b"\r", b"$AGROR,1", b"x" * 390, FIVE[:-2], FIVE])


@given(st.lists(SENTENCE | SCRAP | st.binary(max_size=8), max_size=12), st.integers(1, 50))
def test_how_a_stream_is_cut_changes_nothing(parts, size):
    stream = b"".join(parts) + b"\n"
    whole, cut = hear(stream), hear(*(stream[at : at + size] for at in range(0, len(stream), size)))
    assert (whole.inbox.orders, whole.rudder_deg) == (cut.inbox.orders, cut.rudder_deg)
    assert whole.inbox.rejected == cut.inbox.rejected
    assert isinstance(whole.device.receive(stream, 0.0), bytes)
