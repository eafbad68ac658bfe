"""The bench as client, against replies written out byte for byte."""

import math

import pytest

from hil.base.units import DEG, KNOT
from tests.support.modbus import ORDER_ONLY, Bench, f32, rtu, tcp

ASK_ORDER = bytes.fromhex("01 03 00 00 00 01 84 0A")
MINUS_FIVE = bytes.fromhex("01 03 02 FF CE 78 20")
WRITTEN = rtu("01 10 0000 000E")
ASK_ANSWER = rtu("01 03 0064 0004")


def answer(echo, order):
    return rtu(f"01 03 08 {echo:04x} 0000 {f32(order)}")


def exchange(bench, sequence, echo, order):
    bench.offer(sequence)
    assert bench.hear(WRITTEN) == ASK_ANSWER
    return bench.hear(answer(echo, order))


def connected(toml="", **context):
    bench = Bench(toml, **context)
    exchange(bench, 0, 0, 0)
    return bench


def asking_order(toml=ORDER_ONLY):
    bench = Bench(toml)
    assert bench.offer() == ASK_ORDER
    return bench


def test_the_default_map_is_one_write_then_one_read():
    bench = Bench()
    sent = bench.offer(
        7, heading=-10 * DEG, yaw_rate=0.5 * DEG, rudder=-3 * DEG, setpoint=20 * DEG, speed=8 * KNOT
    )
    floats = "".join(map(f32, (350, 0.5, -3, 20, 8)))
    assert sent == rtu(f"01 10 0000 000E 1C 0007 0003 {350:08x} {floats}")
    assert bench.hear(WRITTEN) == ASK_ANSWER


def test_an_order_is_fresh_only_when_the_echo_has_moved_to_a_sequence_of_this_trial():
    bench = Bench()
    exchange(bench, 1, 1, 30)  # may be left from an earlier trial
    exchange(bench, 2, 1, 31)
    exchange(bench, 3, 500, 32)
    assert bench.inbox.orders == 0
    exchange(bench, 4, 4, -7.5)
    assert (bench.inbox.orders, bench.order_deg) == (1, pytest.approx(-7.5))


def test_one_exchange_is_in_flight_and_the_next_carries_the_newest_state():
    bench = connected()
    assert bench.offer(1)
    assert bench.offer(2) == bench.offer(3) == b""
    bench.hear(WRITTEN)
    assert bench.hear(answer(1, 0))[7:9] == (3).to_bytes(2)


@pytest.mark.parametrize("lockstep", [False, True])
def test_a_lagging_echo_is_read_again_at_a_modest_pace(lockstep):
    bench = connected(lockstep=lockstep)
    assert exchange(bench, 1, 0, 0) == b""
    reads = 0
    while bench.now < 0.05:
        assert bench.wait() == ASK_ANSWER
        bench.hear(answer(0, 0))
        reads += 1
    assert 5 < reads < 20
    bench.wait()
    bench.hear(answer(1, 4))
    assert (bench.inbox.last_echo, bench.side.wake_at) == (1, math.inf)


@pytest.mark.parametrize(("baud", "gap_s"), [(19200, 0.002005), (115200, 0.00175)])
def test_a_serial_line_gets_its_gap_between_frames(baud, gap_s):
    bench = Bench(f"baud = {baud}")
    bench.offer()
    assert bench.hear(WRITTEN) == bench.offer(1) == b""
    assert bench.wait() == ASK_ANSWER
    assert bench.now == pytest.approx(gap_s, rel=1e-3)


def after_injecting(bench, fault):
    bench.faults.active = {fault: 1.0}
    assert bench.offer(1)[0] == (247 if fault == "traffic" else 1)
    return bench


@pytest.mark.parametrize(
    ("fault", "reply", "cause", "words"),
    [
        ("corrupt", WRITTEN, "corrupt frame taken", "wrong CRC"),
        ("corrupt", rtu("01 90 03"), "unasked reply", "wrong CRC"),
        ("traffic", answer(1, 30), "unasked reply", "unit 247"),
        ("traffic", rtu("F7 83 02"), "unasked reply", "unit 247"),
    ],
)
def test_a_reply_to_a_frame_that_must_be_ignored_is_named(fault, reply, cause, words):
    bench = after_injecting(connected(), fault)
    bench.hear(reply)
    assert bench.inbox.rejected == {cause: 1}
    assert words in bench.inbox.advice[cause]
    assert bench.order_deg == 0


def test_a_slow_device_is_not_said_to_have_taken_a_corrupt_frame():
    bench = connected()
    bench.offer(1)
    bench.faults.active = {"corrupt": 1.0}
    bench.offer(2)
    sent = bench.wait()
    assert sent != rtu(sent[:-2].hex())
    bench.hear(WRITTEN)
    assert bench.inbox.rejected == {"no reply": 1, "late reply": 1}


def test_a_signed_order():
    bench = asking_order()
    bench.hear(MINUS_FIVE)
    assert bench.order_deg == pytest.approx(-5)


def test_a_signed_order_mapped_as_unsigned_is_rejected_and_not_clipped():
    bench = asking_order(ORDER_ONLY.replace("i16", "u16"))
    bench.hear(MINUS_FIVE)
    assert bench.order_deg == 0
    assert 'type = "i16" it would be -5' in bench.inbox.advice["implausible"]


@pytest.mark.parametrize(
    ("order", "registers"),
    [("ABCD", "C145 70A4"), ("CDAB", "70A4 C145"), ("BADC", "45C1 A470"), ("DCBA", "A470 45C1")],
)
def test_the_four_byte_orders(order, registers):
    bench = Bench(f"byte_order = '{order}'" + ORDER_ONLY.replace('"i16", scale = 0.1', '"f32"'))
    bench.offer()
    bench.hear(rtu("01 03 04" + registers))
    assert bench.order_deg == pytest.approx(-12.34)


def test_swapped_words_are_rejected_with_the_order_that_fits():
    bench = Bench(ORDER_ONLY.replace('"i16", scale = 0.1', '"f32"'))
    bench.offer()
    bench.hear(bytes.fromhex("01 03 04 70 A4 C1 45 31 73"))
    assert bench.inbox.orders == 0
    assert "word order" in bench.inbox.advice["implausible"]
    assert '"CDAB" it would be -12.34' in bench.inbox.advice["implausible"]


@pytest.mark.parametrize("order", [math.nan, math.inf])
def test_an_order_that_is_no_number_is_rejected(order):
    bench = connected()
    exchange(bench, 1, 1, order)
    assert (bench.inbox.orders, bench.inbox.rejected) == (0, {"not a number": 1})


def test_a_manuals_numbering_is_explained():
    bench = Bench(ORDER_ONLY.replace("address = 0", "address = 40001"))
    bench.offer()
    bench.hear(bytes.fromhex("01 83 02 C0 F1"))
    advice = bench.inbox.advice["exception"]
    assert "exception 2" in advice
    assert "40001 is usually address 0" in advice


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (rtu("01 04 02 0064"), "wrong function"),
        (rtu("01 84 02"), "wrong function"),
        (rtu("01 03 04 0064 0064"), "wrong registers"),
        (rtu("01 03 00"), "wrong registers"),
        (rtu("02 03 02 0064"), "wrong unit"),
        (rtu("01 03 02 0064")[:-1] + b"x", "bad checksum"),
    ],
)
def test_a_wrong_reply_is_counted_and_the_right_one_is_still_taken(reply, cause):
    bench = asking_order()
    bench.hear(reply)
    assert (bench.inbox.orders, bench.inbox.rejected) == (0, {cause: 1})
    bench.hear(MINUS_FIVE)
    assert bench.order_deg == pytest.approx(-5)


def test_an_acknowledgement_of_other_registers_is_not_taken():
    bench = Bench()
    bench.offer()
    assert bench.hear(rtu("01 10 0001 000E")) == b""
    assert bench.inbox.rejected == {"wrong registers": 1}


@pytest.mark.parametrize(
    ("heard", "cause"), [(b"", "no reply"), (MINUS_FIVE[:4], "noise"), (b"\xf8\x80" * 9, "noise")]
)
def test_a_request_is_given_up_after_the_time_out(heard, cause):
    bench = asking_order()
    if heard:
        bench.hear(heard)
    assert bench.wait() == ASK_ORDER
    assert (bench.now, bench.inbox.rejected) == (1, {cause: 1})


def test_a_corrupt_reply_does_not_cost_the_whole_time_out():
    bench = asking_order()
    bench.hear(MINUS_FIVE[:-1] + b"x")
    assert bench.wait() == ASK_ORDER
    assert bench.now <= 0.1


ORDER_THEN_ECHO = ORDER_ONLY + "echo = { address = 1 }\nsequence = { address = 10 }"
LATE = bytes.fromhex("01 03 04 00 14 00 02 3B F6")
IN_TIME = bytes.fromhex("01 03 04 00 1E 00 03 DA 34")


@pytest.mark.parametrize("reads", [[LATE, IN_TIME], [LATE + IN_TIME], [IN_TIME]])
def test_a_late_reply_is_not_the_answer_to_the_next_request(reads):
    bench, written = Bench(ORDER_THEN_ECHO), rtu("01 10 000A 0001")
    bench.offer(1)
    bench.hear(written)
    bench.hear(rtu("01 03 04 000A 0001"))
    bench.offer(2)
    bench.hear(written)
    bench.offer(3)
    bench.wait()
    bench.hear(written)
    for data in reads:
        bench.hear(data)
    assert (bench.inbox.orders, bench.order_deg) == (1, pytest.approx(3))
    bench.offer(4)
    bench.hear(written)
    bench.hear(rtu("01 03 04 0028 0004"))
    assert (bench.inbox.last_echo, bench.order_deg) == (4, pytest.approx(4))


@pytest.mark.parametrize("late", [rtu("01 03 02 0064"), rtu("01 83 06")])
def test_a_late_reply_is_seen_through_without_an_echo(late):
    bench = asking_order()
    bench.wait()
    bench.hear(late)
    assert bench.inbox.orders == 0
    bench.hear(MINUS_FIVE)
    assert bench.order_deg == pytest.approx(-5)


def test_a_reply_that_never_comes_leaves_no_lasting_doubt():
    bench = asking_order()
    for _ in range(3):
        bench.wait()
    bench.hear(MINUS_FIVE)
    assert bench.wait() == ASK_ORDER
    bench.hear(MINUS_FIVE)
    assert (bench.inbox.orders, bench.now) == (1, pytest.approx(3.1))


def test_a_late_reply_is_not_taken_for_another_register_of_the_same_size():
    bench = asking_order(ORDER_ONLY + "mode = { address = 50, from_pilot = true }")
    assert bench.hear(MINUS_FIVE) == rtu("01 03 0032 0001")
    assert bench.wait() == ASK_ORDER
    bench.hear(rtu("01 03 02 0063"))
    bench.hear(MINUS_FIVE)
    bench.hear(rtu("01 03 02 0063"))
    assert (bench.order_deg, bench.inbox.signals["mode"]) == (pytest.approx(-5), 99)


@pytest.mark.parametrize("transaction", [0, 1, 3])
def test_tcp_takes_only_the_reply_with_its_number(transaction):
    bench = Bench(ORDER_ONLY, "tcp")
    bench.offer()
    assert bench.wait() == tcp(2, "01 03 0000 0001")
    bench.hear(tcp(transaction, "01 03 02 0064") + tcp(2, "01 03 02 FFCE"))
    assert (bench.inbox.orders, bench.order_deg) == (1, pytest.approx(-5))


def test_tcp_refuses_a_reply_shorter_than_it_claims():
    bench = Bench(ORDER_ONLY, "tcp")
    bench.offer()
    bench.hear(tcp(1, "01 03 02 FF"))
    assert (bench.inbox.orders, bench.inbox.rejected) == (0, {"wrong registers": 1})


@pytest.mark.parametrize("before", [b"", b"\x00", b"\xff", b"boot v1.2\r\n", ASK_ORDER])
def test_an_adapters_echo_or_stray_bytes_may_come_first_and_reads_may_split_anywhere(before):
    stream = before + MINUS_FIVE
    for cut in range(len(stream)):
        bench = asking_order()
        bench.hear(stream[:cut])
        bench.hear(stream[cut:])
        assert (bench.order_deg, bench.inbox.rejected) == (pytest.approx(-5), {})


def test_the_echo_of_a_write_is_stripped_byte_by_byte():
    bench = Bench()
    sent = [bench.hear(bytes([byte])) for byte in bench.offer() + WRITTEN]
    assert sent[-1] == b"".join(sent) == ASK_ANSWER
    assert not bench.inbox.rejected


def test_the_echo_of_a_function_6_is_not_its_acknowledgement():
    bench = Bench("write_function = 6\nadapter_echo = true" + ORDER_THEN_ECHO)
    request = bench.offer(5)
    assert request == rtu("01 06 000A 0005")
    assert bench.hear(request) == b""
    assert bench.hear(request) == rtu("01 03 0000 0002")


def test_function_23_is_one_request():
    bench = Bench("write_function = 23\nunit = 9" + ORDER_THEN_ECHO)
    assert bench.offer(5) == rtu("09 17 0000 0002 000A 0001 02 0005")


def test_a_refused_write_yields_no_order():
    bench = Bench("[registers]\necho = false")
    bench.offer()
    assert bench.hear(rtu("01 90 02")) == b""
    assert bench.wait()[1] == 16


def test_a_heartbeat_keeps_orders_fresh_only_while_it_moves():
    bench = Bench(ORDER_ONLY + "heartbeat = { address = 1 }")

    def counts(beat, order):
        before = bench.inbox.orders
        bench.offer()
        bench.hear(rtu(f"01 03 04 {order:04x} {beat:04x}"))
        return bench.inbox.orders > before

    assert [counts(7, 10), counts(7, 11), counts(8, 11)] == [False, False, True]
    assert [counts(8, 12), counts(8, 12)] == [True, False]
    bench.now = 3.1
    assert not counts(8, 13)
    assert "heartbeat stays at 8" in bench.inbox.echo_trouble
    assert counts(9, 13)


def test_opening_writes_are_repeated_until_acknowledged_before_any_state():
    bench = Bench("at_start = [{ address = 7, table = 'coil', value = true }]" + ORDER_ONLY)
    engage = rtu("01 0F 0007 0001 01 01")
    assert bench.offer() == bench.wait() == engage
    assert bench.hear(rtu("01 0F 0007 0001")) == ASK_ORDER


def test_closing_writes_all_go_out_though_one_fails():
    bench = asking_order(
        "at_end = [{ address = 7, value = -2, type = 'i16' }, { address = 8, value = 0 }]"
        + ORDER_ONLY
    )
    first, second = rtu("01 10 0007 0001 02 FFFE"), rtu("01 10 0008 0001 02 0000")
    assert bench.side.end(0) == b""
    assert bench.wait() == first
    assert bench.now <= 0.1
    bench.hear(rtu("01 90 06"))
    assert bench.wait() == second
    assert bench.hear(rtu("01 10 0008 0001")) == first
    assert not bench.side.finished
    assert bench.hear(rtu("01 10 0007 0001")) == b""
    assert bench.side.finished


@pytest.mark.parametrize("noise", [b"\0", b"\0" * 4, b"\xff" * 3, b"gateway v1.2 ready\r\n"])
@pytest.mark.parametrize("size", [1, 5, 99])
def test_a_tcp_reply_is_found_behind_noise(noise, size):
    bench = Bench(ORDER_ONLY + "setpoint = false", "tcp")
    bench.offer()
    data = noise + tcp(1, "01 03 02 0032")
    for at in range(0, len(data), size):
        bench.hear(data[at : at + size])
    assert bench.order_deg == pytest.approx(5)
    assert set(bench.inbox.rejected) == {"noise"}


@pytest.mark.parametrize("cut", range(1, 11))
def test_a_tcp_reply_is_found_behind_noise_that_looks_like_a_header(cut):
    bench = Bench(ORDER_ONLY + "setpoint = false", "tcp")
    bench.offer()
    bench.hear(tcp(7, "01 03 02 0064")[:cut] + tcp(1, "01 03 02 0032"))
    assert bench.order_deg == pytest.approx(5)
    assert bench.inbox.rejected == {"noise": 1}


def test_a_motor_current_fits_an_unsigned_register():
    bench = Bench(ORDER_ONLY + 'motor_current = { address = 5, type = "u16", scale = 0.01 }')
    assert bench.offer(motor_current=2.5) == rtu("01 10 0005 0001 02 00FA")


@pytest.mark.parametrize("gap_s", [None, 0.012])
def test_a_gateway_that_needs_a_pause_gets_it_from_frame_gap_s(gap_s):
    bench = Bench(f"frame_gap_s = {gap_s}\n" * bool(gap_s) + "[registers]\necho = false", "tcp")
    asked, replied_at = bench.offer(), -1
    while not bench.inbox.orders and bench.now < 3:
        if asked and bench.now - replied_at >= 0.01:
            body = asked[6:12].hex() if asked[7] == 16 else "01 03 04" + f32(5)
            asked, replied_at = bench.hear(tcp(int.from_bytes(asked[:2]), body)), bench.now
        else:
            asked = bench.wait()
    if gap_s:
        assert (bench.order_deg, bench.now, bench.inbox.rejected) == (pytest.approx(5), gap_s, {})
    else:
        assert not bench.inbox.orders and "link.frame_gap_s" in bench.inbox.advice["no reply"]
