"""What every protocol in the registry must do, with its default settings."""

import math
import random
import tracemalloc

import msgspec
import pytest

from hil.base.errors import SettingError, Unperformable
from hil.base.state import SEQUENCES
from hil.base.units import DEG, short_way
from hil.link.protocols import PROTOCOLS
from tests.support.protocol_rig import FORCES, OPTIONAL_SENSORS, Rig, context, ship


# pypilot has fixed lines of the text protocol, with no echo and no lockstep.
@pytest.fixture(params=[name for name in PROTOCOLS.names() if name != "pypilot"])
def settings(request):
    def build(**keys):
        return msgspec.convert({"protocol": request.param, **keys}, PROTOCOLS.get(request.param))

    return build


def test_settings_survive_json(settings):
    stored = msgspec.json.encode(settings())
    assert msgspec.json.decode(stored, type=type(settings())) == settings()


@pytest.mark.parametrize("piece", [1, 7, 4096])
def test_state_and_order_cross_in_pieces_of_any_size(settings, piece):
    rig = Rig(settings(), piece=piece).connect().tick(5)
    got, sent = rig.seen[-1], ship()
    for name in ("heading", "yaw_rate", "rudder", "setpoint"):
        assert getattr(got, name) == pytest.approx(getattr(sent, name), abs=0.01 * DEG)
    assert (got.sequence, got.time) == (4, pytest.approx(0.2))
    assert not got.invalid and got.off <= {"position", *OPTIONAL_SENSORS}
    assert rig.rudder_deg == pytest.approx(-5, abs=0.01)
    assert not rig.inbox.rejected


@pytest.mark.parametrize("degrees", [-0.00001, 359.99999, -725.0, 1080.5])
def test_unwrapped_headings_arrive_within_the_circle(settings, degrees):
    got = Rig(settings()).connect().tick(2, heading=degrees * DEG).seen[-1].heading
    assert 0 <= got < math.tau + 1e-4
    assert abs(short_way(got - degrees * DEG)) < 0.01 * DEG


def test_lockstep_echoes_every_tick_through_the_wrap(settings):
    rig = Rig(settings(), context(lockstep=True)).connect()
    rig.ticks = SEQUENCES - 3
    assert [rig.tick().inbox.last_echo for _ in range(5)] == [65533, 65534, 65535, 0, 1]


def test_a_autopilot_that_orders_nothing_leaves_the_rudder_alone(settings):
    rig = Rig(settings(), context(lockstep=True)).connect().tick(2)
    rig.order = None
    assert rig.tick(3).rudder_deg == pytest.approx(-5, abs=0.01)


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e30, 185.0])
def test_an_absurd_order_never_moves_the_rudder(settings, value):
    rig = Rig(settings()).connect().tick(2)
    orders, rig.order = rig.inbox.orders, {"rudder": value}
    assert rig.tick(3).rudder_deg == pytest.approx(-5, abs=0.01)
    assert rig.inbox.orders == orders
    rig.order = {"rudder": 3.0}
    assert rig.tick(2).rudder_deg == pytest.approx(3, abs=0.01)


def test_an_inverted_autopilot_is_inverted_both_ways(settings):
    matched = Rig(settings(invert_rudder=True)).connect().tick(2)
    assert matched.seen[-1].rudder == pytest.approx(ship().rudder, abs=1e-3)
    assert matched.rudder_deg == pytest.approx(-5, abs=0.01)
    crossed = Rig(settings(invert_rudder=True))
    plain = Rig(settings())
    crossed.device = plain.device
    assert crossed.connect().tick(2).rudder_deg == pytest.approx(5, abs=0.01)
    assert plain.seen[-1].rudder == pytest.approx(-ship().rudder, abs=1e-3)


@pytest.mark.parametrize("sensor", ["heading", "yaw_rate"])
@pytest.mark.parametrize("fault", ["off", "invalid"])
def test_the_autopilot_learns_of_a_failed_sensor_and_of_its_return(settings, sensor, fault):
    rig = Rig(settings(), context(sensor, "validity", lockstep=True)).connect().tick(2)
    got = rig.tick(25, **{fault: frozenset([sensor])}).seen[-1]
    assert sensor in got.off | got.invalid
    assert rig.inbox.last_echo == 26
    got = rig.tick(1).seen[-1]
    assert sensor not in got.off | got.invalid


@pytest.mark.parametrize("fault", ["drop", "corrupt", "duplicate", "delay"])
def test_link_faults_strike_but_never_stall_lockstep(settings, fault):
    rig = Rig(settings(), context(lockstep=True)).connect()
    rig.faults.active = rig.order_faults.active = {fault: 0.5}
    assert [rig.tick().inbox.last_echo for _ in range(200)] == list(range(200))
    assert rig.faults.hits[fault] and rig.order_faults.hits[fault]


def test_a_dropped_state_never_reaches_the_autopilot(settings):
    rig = Rig(settings(), context(lockstep=True)).connect().tick(2)
    rig.faults.active = {"drop": 1.0}
    rig.tick(30, heading=1.0)
    assert all(state.heading == pytest.approx(ship().heading, abs=1e-3) for state in rig.seen)


def test_a_delayed_state_arrives_that_much_later(settings):
    rig = Rig(settings(), context(lockstep=True)).connect().tick(2)
    rig.faults.active = {"delay": 0.25}
    headings = [rig.tick(heading=1.0).seen[-1].heading for _ in range(7)]
    assert headings == pytest.approx([ship().heading] * 5 + [1.0] * 2, abs=1e-3)


def test_a_diverged_ship_raises_nothing(settings):
    rig = Rig(settings(), context("position", "motion")).connect()
    for value in (math.nan, math.inf, 1e300):
        fields = ("heading", "yaw_rate", "rudder", "north", "east", "north_rate", "roll")
        rig.tick(**dict.fromkeys(fields, value))
    assert rig.tick(3).seen[-1].heading == pytest.approx(ship().heading, abs=1e-3)


def test_forces_are_carried_or_refused(settings):
    try:
        rig = Rig(settings(), context("station", channels=FORCES))
    except Unperformable as refusal:
        assert "force_x" in str(refusal)
        return
    got = rig.connect().tick(3, target_north=50.0, sway=-0.25).seen[-1]
    assert (got.north, got.target_north, got.sway) == pytest.approx((1852, 50, -0.25))
    assert rig.inbox.in_force == pytest.approx(rig.order)


def test_traffic_past_the_line_is_refused_only_in_real_time(settings):
    if settings().transport != "serial":
        assert settings(baud=300).line_baud is None
        return
    settings(baud=300).check_trial(context(lockstep=True))
    with pytest.raises(SettingError, match="baud"):
        settings(baud=300).check_trial(context())


def test_noise_orders_nothing_is_not_hoarded_and_passes(settings):
    rig = Rig(settings()).connect().tick(2)
    rng, orders = random.Random(1), rig.inbox.orders
    noise = [rng.randbytes(2000) for _ in range(20)] + [b"x" * 2000, b"\0" * 2000] * 50
    tracemalloc.start()
    for data in noise:
        rig.bench.receive(data, rig.now)
        rig.device.receive(data, rig.now)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 50_000
    assert rig.inbox.orders == orders
    rig.order = {"rudder": 3.0}
    assert rig.tick(50).rudder_deg == pytest.approx(3, abs=0.01)


def spoil(data, rng):
    data = bytearray(data)
    for _ in range(rng.randrange(1, 4)):
        at, length = rng.randrange(len(data) + 1), rng.randrange(4)
        data[at : at + length] = rng.choice([b"", rng.randbytes(1), data[at : at + 9] * 2])
    return bytes(data)


def test_spoiled_traffic_raises_nothing_and_the_link_recovers(settings):
    rig, rng = Rig(settings(), context("position", "motion")).connect(), random.Random(2)
    for side in (rig.bench, rig.device):
        side.whole = side.receive
        side.receive = lambda data, now, side=side: side.whole(spoil(data, rng), now)
    for _ in range(500):
        assert abs(rig.tick().rudder_deg) <= 180
    del rig.bench.receive, rig.device.receive
    rig.order = {"rudder": 3.0}
    assert rig.tick(50).rudder_deg == pytest.approx(3, abs=0.01)
