"""Whatever bytes come, no side raises or hoards them, and the next good frame is taken."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hil.link.protocols.modbus import rtu_framing
from tests.support.modbus import ORDER_ONLY, Bench, ModbusRig, rtu, tcp

MINUS_FIVE = rtu("01 03 02 FFCE")
FUNCTIONS = (1, 2, 3, 4, 5, 6, 7, 8, 11, 12, 15, 16, 17, 20, 21, 22, 23, 24, 43, 0x83, 0x90, 0x97)
COMMON_BYTES = (0, 0, 0, 1, 1, 2, 3, 4, 8, 14, 16, 100, 102, 255)


def nonsense(rng, kind):
    """Mostly frames with a sound envelope, since those get furthest."""
    data = bytes(rng.choice(COMMON_BYTES) for _ in range(rng.choice((0, 1, 3, 4, 4, 7, 9, 13))))
    body = (bytes([1, rng.choice(FUNCTIONS)]) + data).hex()
    frame = rtu(body) if kind == "rtu" else tcp(rng.randrange(4), body)
    return rng.choice((frame, frame, frame[:-1], frame[1:], rng.randbytes(40)))


@pytest.mark.parametrize("kind", ["rtu", "tcp"])
@pytest.mark.parametrize("role", ["client", "server"])
def test_both_ends_recover_from_nonsense(kind, role):
    rng = random.Random(1)
    rig = ModbusRig(
        f"role = '{role}'\nregisters.x = {{ address = 1, table = 'coil', value = 1 }}", kind
    )
    rig.offer(0)
    for _ in range(4000):
        for side in (rig.side, rig.device):
            side.receive(nonsense(rng, kind), rig.now)
            assert len(side._framing._buffer) <= 600
    for sequence in range(1000, 1060):
        rig.tick(sequence)
    assert rig.inbox.last_echo == 1059


@settings(max_examples=150)
@given(
    junk=st.lists(st.sampled_from([b"\x01", b"\x03", b"\x83", b"\x00", b"\xff", b"\x02", b"x"])),
    cut=st.integers(1, 9),
)
def test_a_reply_is_found_behind_any_junk(junk, cut):
    bench, stream = Bench(ORDER_ONLY), b"".join(junk) + MINUS_FIVE
    bench.offer()
    for start in range(0, len(stream), cut):
        bench.hear(stream[start : start + cut])
    assert (bench.inbox.orders, bench.order_deg) == (1, pytest.approx(-5))


def test_no_single_wrong_bit_moves_the_rudder():
    for bit in range(8 * len(MINUS_FIVE)):
        bench = Bench(ORDER_ONLY)
        bench.offer()
        bench.hear((int.from_bytes(MINUS_FIVE) ^ 1 << bit).to_bytes(len(MINUS_FIVE)))
        bench.wait()
        assert (bench.inbox.orders, bench.inbox.rejected.total()) == (0, 1)


@pytest.mark.parametrize("babble", [b"x", b"\x01", b"\x01\x03\xf0", b"\x01\x03\x00"])
def test_babble_costs_few_checksums(babble, monkeypatch):
    bench, checked, is_whole = Bench(ORDER_ONLY), [], rtu_framing.is_whole
    monkeypatch.setattr(
        rtu_framing, "is_whole", lambda frame: checked.append(frame) or is_whole(frame)
    )
    bench.offer()
    bench.hear(babble * 100_000 + MINUS_FIVE)
    assert bench.order_deg == pytest.approx(-5)
    assert len(checked) < 10
