"""A protocol's two sides, joined with no port between them."""

import select
from collections.abc import Sequence
from time import perf_counter

from hil.link.ports.interface import Port
from hil.link.protocols.interface import DeviceSide


class MemoryPort(Port):
    """The device answers within `write`, on the caller's thread."""

    def __init__(self, address: str, device: DeviceSide) -> None:
        self.address, self._device, self._answers = address, device, b""

    def waitables(self) -> list[int]:
        return []

    def wait(self, timeout_s: float, also: Sequence[int]) -> tuple[bool, bool]:
        device = self._device
        timeout_s = 0.0 if self._answers else min(timeout_s, device.wake_at - perf_counter())
        others = select.select(also, (), (), max(timeout_s, 0.0))[0]
        if (now := perf_counter()) >= device.wake_at:
            self._answers += device.wake(now)
        return bool(self._answers), bool(others)

    def read(self, limit: int) -> bytes:
        data, self._answers = self._answers[:limit], self._answers[limit:]
        return data

    def write(self, data: bytes) -> int:
        self._answers += self._device.receive(data, perf_counter())
        return len(data)

    def close(self) -> None:
        pass
