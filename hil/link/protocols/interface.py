"""What every protocol provides: bytes in and bytes out, with no I/O and no clock of its own.

`now` is monotonic wall time in seconds. Whatever a method returns is written to the port, whole
or not at all; `b""` sends nothing.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal

import msgspec

from hil.base.state import CHANNELS, THRUSTER_CHANNELS, Channel, Order, State

STEERING_CHANNEL = CHANNELS[0]
"""The order that `link.invert_rudder` acts on."""

Need = Literal[
    "heading",
    "yaw_rate",
    "rudder",
    "position",
    "route",
    "turns",
    "next_waypoint",
    "motion",
    "station",
    "depth",
    "speed",
    "validity",
    "heading2",
    "position2",
    "speed_log",
    "thrusters",
]

OneMessage = str | dict[str, Any]
"""A line, a CAN frame, or a register write: what the protocol's `at_start` lists."""


class Context(msgspec.Struct, frozen=True, kw_only=True):
    """What a protocol must know about the trial."""

    rate_hz: float
    lockstep: bool
    channels: tuple[Channel, ...]

    needs: frozenset[Need] = frozenset()
    """What must reach the autopilot for the trial to mean anything.

    A sensor's name: a fault acts on it. `validity`: a fault flags it invalid. `route`: the
    autopilot keeps the track. `motion`: the vessel has roll, pitch or depth to report. `station`:
    position, velocities and the target position. `depth`: depth, pitch and the target depth.
    `speed`: the speed and the target speed. `heading2`, `position2`, `speed_log`: the ship has
    that sensor. `thrusters`: it has thrusters, whose feedback the autopilot should get.
    `turns`: its route has planned turns, so the next waypoint is offered too.
    `next_waypoint`: the trial cannot do without that, and the turn radius.
    """

    listen_for: tuple[str, ...] = ()
    """Sentences that criteria wait for. If there are any, pass each good line to `Inbox.heard`."""

    messages: tuple[OneMessage, ...] = ()
    """Those that events will `send`."""

    operated: bool = False
    """An operator acts in the trial, or criteria judge the autopilot's states."""

    @property
    def channel_names(self) -> list[str]:
        return [each.name for each in self.channels]

    @property
    def thruster_channels(self) -> list[str]:
        """Each of these orders has a feedback of the same name, in `State.thrusters`."""
        return [name for name in self.channel_names if name in THRUSTER_CHANNELS]

    @property
    def rudder(self) -> Channel | None:
        return next((each for each in self.channels if each.name == STEERING_CHANNEL), None)

    @property
    def drives_motor(self) -> bool:
        """Whether the rudder order is a motor's -1 to 1, and not an angle."""
        return self.rudder is not None and not self.rudder.unit


Message = tuple[Hashable, bytes]
"""A valid message's kind, and its bytes. A newer one of the same kind takes its place in a flood.
The kind is None for one that the trial has no use for."""


class Side(ABC):
    """One end of a link."""

    wake_at: float = math.inf
    """When `wake` is next due."""

    @abstractmethod
    def receive(self, data: bytes, now: float) -> bytes:
        """Take any slice of the incoming stream. Never raise, and keep every buffer bounded."""

    def wake(self, now: float) -> bytes:
        """A time-out or a gap has run out."""
        return b""


class BenchSide(Side):
    """The bench's end. It reports what it hears to an `Inbox`."""

    messages: list[Message] | None = None
    """A list, if `receive` adds each message to it. The wire log then keeps those in the midst of
    junk, and without it the whole of each read that told the inbox something."""

    device_time_s: float | None = None
    """For a device whose time passes only as it is sent states: how far it has run."""

    @abstractmethod
    def offer(self, state: State, now: float) -> bytes:
        """The newest state. This is on the path from waking to sending, so keep it short.

        While connecting, ship time stays 0. When the loop runs late, ticks are skipped.
        """

    def begin(self, now: float) -> bytes:
        """Send the user's opening lines or writes. Called again while no order has come."""
        return b""

    def send(self, messages: Sequence[OneMessage], now: float) -> bytes:
        """Send these once, and never again. The settings' `check_message` has passed them."""
        raise NotImplementedError

    def end(self, now: float) -> bytes:
        """Send the user's closing lines or writes. No state is offered after this."""
        return b""

    @property
    def finished(self) -> bool:
        """After `end`: whether all of it has gone out. The loop waits a bounded time for this."""
        return True


Autopilot = Callable[[State], Order | None]
"""A control law. It gets each new state and returns an order in wire units, or nothing.

`State.time` is NaN if the link does not carry ship time. A sensor that the link does not carry,
or that has gone quiet, is in `State.off`.
"""


class DeviceSide(Side):
    """The autopilot's end, for the emulator. It calls an `Autopilot` and sends its orders."""
