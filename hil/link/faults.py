"""Faults injected into the link, timed on ship time so that lockstep trials repeat."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from hil.base.rng import stream

T = TypeVar("T")


class LinkFaults:
    """The faults in force on one direction of the link.

    `active` maps drop, corrupt and duplicate to the share of messages hit, and delay to seconds.
    Protocols keep the sequence and its echo out of it, or lockstep would stall.
    """

    def __init__(self, seed: int, direction: str) -> None:
        self.active: Mapping[str, float] = {}
        self.time = 0.0
        self.hits: Counter[str] = Counter()
        self._rng = {
            kind: stream(seed, f"link.{direction}.{kind}")
            for kind in ("drop", "corrupt", "duplicate", "bit")
        }
        self._delayed: deque[tuple[float, Any]] = deque()

    def __bool__(self) -> bool:
        """False when `pass_on` would change nothing, so that callers can skip it."""
        return bool(self.active or self._delayed)

    def pass_on(self, messages: Iterable[T], corrupt: Callable[[T], T | None]) -> list[T]:
        """The messages that get through now. `corrupt` spoils one, or gives None to lose it."""
        delay = self.active.get("delay", 0.0)
        for message in messages:
            if self._strikes("drop"):
                continue
            passed = corrupt(message) if self._strikes("corrupt") else message
            if passed is not None:
                copies = 2 if self._strikes("duplicate") else 1
                self._delayed.extend([(self.time + delay, passed)] * copies)
                if delay:
                    self.hits["delay"] += 1
        due = []
        # When the fault ends the line drains at once, or its effect would outlast it.
        while self._delayed and (not delay or self._delayed[0][0] <= self.time + 1e-9):
            due.append(self._delayed.popleft()[1])
        return due

    def flip_bit(self, frame: bytes, spare_end: int = 0) -> bytes:
        """The frame with one bit wrong, outside its last `spare_end` bytes."""
        rng = self._rng["bit"]
        spoiled = bytearray(frame)
        spoiled[rng.randrange(max(len(frame) - spare_end, 1))] ^= 1 << rng.randrange(4)
        return bytes(spoiled)

    def _strikes(self, kind: str) -> bool:
        hit = kind in self.active and self._rng[kind].random() < self.active[kind]
        if hit:
            self.hits[kind] += 1
        return hit
