"""Runs the device's side of a protocol on a port."""

import math
from collections import deque
from collections.abc import Sequence
from time import perf_counter

from hil.base.system import select_on_time
from hil.link.link import READ_BYTES, Sender
from hil.link.ports.interface import Port
from hil.link.protocols.interface import DeviceSide

CHECK_S = 0.1


class SerialLineDelay:
    """Holds bytes for as long as a serial line would take to carry them."""

    def __init__(self, byte_s: float) -> None:
        self._byte_s, self._free_at = byte_s, 0.0
        self._in_flight: deque[tuple[float, bytes]] = deque()

    @property
    def next_arrival(self) -> float:
        return self._in_flight[0][0] if self._in_flight else math.inf

    def carry(self, data: bytes, now: float) -> bytes:
        """Put bytes on the line, and take those that have reached its far end."""
        if data:
            self._free_at = max(self._free_at, now) + len(data) * self._byte_s
            self._in_flight.append((self._free_at, data))
        arrived = b""
        while self.next_arrival <= now:
            arrived += self._in_flight.popleft()[1]
        return arrived


def serve(
    side: DeviceSide,
    port: Port,
    until: Sequence[int] = (),
    byte_s: tuple[float, float] | None = None,
) -> None:
    """Until one of the descriptors is readable. `byte_s` is a byte's time, in and out."""
    sender, now = Sender(port), perf_counter()
    inward, outward = (SerialLineDelay(each) for each in byte_s or (0.0, 0.0))
    next_check = now
    while True:
        wake_at = side.wake_at if side.wake_at < next_check else next_check
        if byte_s:
            wake_at = min(wake_at, inward.next_arrival, outward.next_arrival)
        if sender.unsent:
            wake_at = min(wake_at, perf_counter() + sender.retry())
        timeout = wake_at - perf_counter()
        ready = select_on_time([*port.waitables(), *until], (), (), timeout if timeout > 0 else 0)[
            0
        ]
        if ready and ready[-1] in until:
            return
        now = perf_counter()
        data = port.read(READ_BYTES) if ready else b""
        if byte_s:
            data = inward.carry(data, now)
        reply = side.receive(data, now) if data else b""
        if now >= side.wake_at:
            reply += side.wake(now)
        if byte_s:
            reply = outward.carry(reply, now)
        if reply:
            sender.send(reply)
        if now >= next_check:
            port.check()
            next_check = now + CHECK_S
