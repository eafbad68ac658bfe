"""Faults injected into the link, timed on ship time so that lockstep trials repeat."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from random import Random
from typing import Any, TypeVar

from hil.base.rng import stream

T = TypeVar("T")

SPLIT_EVERY_S = 1.0


class LinkFaults:
    """The faults in force on one direction of the link.

    `active` maps drop, corrupt and duplicate to the share of messages hit, and delay to seconds.
    Protocols keep the sequence and its echo out of it, or lockstep would stall.
    """

    def __init__(self, seed: int, direction: str) -> None:
        self.active: Mapping[str, float] = {}
        self.time = 0.0
        self.hits: Counter[str] = Counter()
        self.corrupt_as_lost = False
        self.stream: Callable[[str], Random] = lambda kind: stream(seed, f"link.{direction}.{kind}")
        self._rng = {
            kind: self.stream(kind) for kind in ("drop", "corrupt", "duplicate", "bit", "cut")
        }
        self._due_s: dict[str, float] = {}
        self._delayed: deque[tuple[float, Any]] = deque()

    def __bool__(self) -> bool:
        """False when `pass_on` would change nothing, so that callers can skip it."""
        return bool(self.active or self._delayed)

    def pass_on(self, messages: Iterable[T], corrupt: Callable[[T], T | None]) -> list[T]:
        """The messages that get through now. `corrupt` changes one, or gives None to lose it."""
        delay = self.active.get("delay", 0.0)
        for message in messages:
            if self._hits_at_random("drop"):
                continue
            passed: T | None = message
            if self._hits_at_random("corrupt"):
                passed = None if self.corrupt_as_lost else corrupt(message)
            if passed is not None:
                copies = 2 if self._hits_at_random("duplicate") else 1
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
        corrupted = bytearray(frame)
        # Five bits reach both digits of a checksum, and turn no text into a line end.
        corrupted[rng.randrange(max(len(frame) - spare_end, 1))] ^= 1 << rng.randrange(5)
        return bytes(corrupted)

    def cut(self, frame: bytes) -> int | None:
        """Where to split this frame, if it is to be."""
        due = len(frame) > 1 and self.hits_every("split", SPLIT_EVERY_S)
        return self._rng["cut"].randrange(1, len(frame)) if due else None

    def hits_every(self, kind: str, period_s: float) -> bool:
        """Whether a periodic fault is in force and due now."""
        hit = kind in self.active and self.time >= self._due_s.get(kind, 0.0)
        if hit:
            self.hits[kind] += 1
            self.postpone([kind], period_s)
        return hit

    def postpone(self, kinds: Iterable[str], by_s: float) -> None:
        self._due_s |= dict.fromkeys(kinds, self.time + by_s - 1e-6)

    def _hits_at_random(self, kind: str) -> bool:
        hit = kind in self.active and self._rng[kind].random() < self.active[kind]
        if hit:
            self.hits[kind] += 1
        return hit
