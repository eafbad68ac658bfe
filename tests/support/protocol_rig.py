"""Both ends of a protocol, joined in memory on a fake clock."""

import copy

from hil.base.state import FIRST_CONNECT_SEQUENCE, Channel, Leg, State
from hil.base.units import DEG, KNOT
from hil.link.faults import LinkFaults
from hil.link.protocols.interface import Context

RUDDER = Channel("rudder", "deg", DEG, 35, 180)
MOTOR = Channel("rudder", "", 1, 1, 10)
FORCES = (
    Channel("force_x", "n", 1, 2e5, 1e8),
    Channel("force_y", "n", 1, 2e5, 1e8),
    Channel("moment_n", "nm", 1, 5e6, 1e10),
)
OPTIONAL_SENSORS = {"heading2", "position2", "speed"}


def context(*needs, rate_hz=20, lockstep=False, channels=(RUDDER,), listen_for=()):
    return Context(
        rate_hz=rate_hz,
        lockstep=lockstep,
        channels=channels,
        needs=frozenset(needs),
        listen_for=listen_for,
    )


def ship(**changes):
    """A ship on a route, in a turn to port, with a different value in every field."""
    values = {
        "heading": 123.4 * DEG,
        "yaw_rate": -0.5 * DEG,
        "rudder": -10.5 * DEG,
        "setpoint": 90 * DEG,
        "speed": 12 * KNOT,
        "north": 1852.0,
        "east": -926.0,
        "north_rate": -3.0,
        "east_rate": 4.0,
        "wind_speed": 15 * KNOT,
        "wind_angle": -45 * DEG,
        "roll": 3.5 * DEG,
        "pitch": -1.25 * DEG,
        "leg": Leg("WP1", "WP2", 1852.0, 2778.0, 91 * DEG, 88.6 * DEG, 3704.0, 92.6, 6.0, False),
    }
    return State(**values | changes)


class Rig:
    """`seen` holds a copy of each state that reached the autopilot, who orders `order`."""

    def __init__(self, settings, trial=None, piece=1 << 20):
        self.context = trial or context()
        settings.check()
        settings.check_trial(self.context)
        self.faults, self.order_faults = LinkFaults(1, "out"), LinkFaults(1, "in")
        self.inbox = settings.new_inbox(self.context, self.order_faults)
        self.bench = settings.bench_side(self.context, self.inbox, self.faults)
        self.device = settings.device_side(self.context, self._autopilot)
        self.order = {channel.name: -channel.limit / 7 for channel in self.context.channels}
        self.seen, self.now, self.ticks, self._piece = [], 0.0, 0, piece

    @property
    def rudder_deg(self):
        return self.inbox.in_force["rudder"] / DEG

    def hear(self, *pieces):
        """Bytes from some other autopilot than the rig's."""
        for data in pieces:
            self.bench.receive(data, self.now)
        return self

    def offer(self, **changes):
        """The bytes of the next tick, which go nowhere."""
        state = ship(sequence=self.ticks % 65536, time=self.ticks / self.context.rate_hz, **changes)
        self.ticks += 1
        self.faults.time = self.order_faults.time = state.time
        self.inbox.release_delayed()
        return self.bench.offer(state, self.now)

    def tick(self, count=1, **changes):
        for _ in range(count):
            self._exchange(self.offer(**changes))
        return self

    def connect(self):
        self._exchange(self.bench.begin(self.now))
        for step in range(50):
            self._exchange(self.bench.offer(ship(sequence=FIRST_CONNECT_SEQUENCE + step), self.now))
            if self.inbox.orders:
                return self
        raise AssertionError("no order came")

    def _autopilot(self, state):
        self.seen.append(copy.deepcopy(state))
        return self.order

    def _exchange(self, to_device):
        """Carry bytes to and fro, and wake each side when it asks, for one period."""
        end, to_bench = self.now + 1 / self.context.rate_hz, b""
        while True:
            if to_device or to_bench:
                answer = self._carry(self.device, to_device)
                to_device, to_bench = self._carry(self.bench, to_bench + answer), b""
                self._advance(self.now + 1e-4)
                assert self.now < end + 1, "the two sides never stop talking"
                continue
            self._advance(min(self.bench.wake_at, self.device.wake_at, end))
            if self.now >= end:
                return
            if self.bench.wake_at <= self.now:
                to_device = self.bench.wake(self.now)
            if self.device.wake_at <= self.now:
                to_bench = self.device.wake(self.now)

    def _carry(self, side, data):
        pieces = (data[at : at + self._piece] for at in range(0, len(data), self._piece))
        return b"".join(side.receive(piece, self.now) for piece in pieces)

    def _advance(self, to):
        self.now = self.inbox.now = max(self.now, to)
