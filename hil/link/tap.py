"""A copy of the bytes on the wire, for the wire log, with a limit on what a flood can take.

Input is logged as it was read while there is room. Junk and messages each have their own, which
grows with every tick. With no room for junk, only the messages in it are logged. With none for
messages, only the newest of each kind in a tick is, which is the one that the tick acts on.
"""

from collections.abc import Hashable, Sequence
from time import perf_counter

from hil.link.protocols.interface import Message

# Room, in characters of the log.
MAX_ROOM = 32_768  # past this it stops growing
JUNK_PER_TICK, JUNK_PER_S = 128, 1_000
MESSAGES_PER_TICK, MESSAGES_PER_S = 512, 5_000
LINE_OVERHEAD = 14  # the time and the direction

MAX_HELD = 32
MAX_UNFINISHED_BYTES = 260  # fewer stray bytes than this may yet become a frame
_TEXT = bytes(range(32, 127)) + b"\t\r\n"

Entry = tuple[float, str, bytes]
"""Seconds since the start; `>` to the autopilot, `<` from it or `#` for a remark; the bytes."""


class WireRecorder:
    def __init__(self) -> None:
        self.binary = False  # whether the log shows hex
        self.bytes_sent = self.bytes_received = 0
        self._entries: list[Entry] = []
        self._held: dict[Hashable, Entry] = {}
        self._origin = self._ticked_at = self._remark_at = perf_counter()
        self._junk_room = self._message_room = float(MAX_ROOM)
        self._reads = 0  # since the last message
        self._after_gap = False
        # The start of a message counts in these until its end comes, and takes it out again.
        self._junk = self._left_out = 0

    def tick(self, now: float) -> int:
        """Make room for what comes next. Returns the bytes of junk that are now to be counted."""
        passed_s, self._ticked_at = now - self._ticked_at, now
        if self._junk_room < MAX_ROOM:
            self._junk_room += JUNK_PER_TICK + JUNK_PER_S * passed_s
        if self._message_room < MAX_ROOM:
            self._message_room += MESSAGES_PER_TICK + MESSAGES_PER_S * passed_s
        if self._held or self._left_out:
            self.flush(remark=now >= self._remark_at)
        if self._junk <= MAX_UNFINISHED_BYTES:
            return 0
        junk, self._junk = self._junk, 0
        return junk

    def flush(self, remark: bool = True) -> None:
        """Log what was held back, and say how much was left out."""
        self._entries += self._held.values()
        self._held.clear()
        if remark and self._left_out > 0:
            self.remark(f"{self._left_out} bytes left out")
            self._left_out, self._remark_at = 0, perf_counter() + 1

    def sent(self, now: float, data: bytes) -> None:
        self.bytes_sent += len(data)
        if self._held:  # a flood of requests draws a flood of replies
            self._hold(len(data), (now - self._origin, ">", data))
        else:
            self._entries.append((now - self._origin, ">", data))

    def received(self, now: float, data: bytes, messages: Sequence[Message]) -> None:
        """`messages` are those that this data completed."""
        self.bytes_received += len(data)
        self._reads += 1
        time, width, useful = now - self._origin, 3 if self.binary else 1, 0
        for kind, frame in messages:
            if kind:
                useful += len(frame)
        rest = len(data) - useful
        odd = len(data.translate(None, _TEXT)) if rest > 0 and not self.binary else 0
        cost = useful * width + LINE_OVERHEAD * (self._reads if self._reads < useful else useful)
        junk_cost = len(data) * width + 3 * odd + LINE_OVERHEAD - cost
        if useful:
            self._reads = 0
        if self._held or cost > self._message_room or junk_cost > self._junk_room:
            return self._keep_messages(time, messages, len(data))
        self._message_room -= cost
        self._junk_room -= junk_cost
        if self.binary and rest:
            self._junk += len(data) - sum(len(frame) for _, frame in messages)
        elif odd and odd > rest / 5:  # plain text that fits is a debug print
            self._junk += rest
        if self._after_gap and messages:
            self._after_gap = False
            if messages[0][0] and messages[0][1] not in data:  # its start was left out
                self._entries.append((time, "<", messages[0][1]))
        self._entries.append((time, "<", data))

    def remark(self, text: str) -> None:
        self._entries.append((perf_counter() - self._origin, "#", text.encode()))

    def unread_input(self) -> bytes:
        """The autopilot's bytes among the entries that `take` would give."""
        return b"".join(data for _, direction, data in self._entries if direction == "<")

    def take(self) -> list[Entry]:
        """The entries since the last call."""
        entries, self._entries = self._entries, []
        return entries

    def _keep_messages(self, time: float, messages: Sequence[Message], read: int) -> None:
        for kind, frame in messages:
            if not kind:
                continue
            read -= len(frame)
            cost = len(frame) * (3 if self.binary else 1) + LINE_OVERHEAD
            if self._held or cost > self._message_room:
                self._hold(kind, (time, "<", frame))
            else:
                self._message_room -= cost
                self._entries.append((time, "<", frame))
        self._after_gap = True
        self._junk += read
        self._left_out += read

    def _hold(self, kind: Hashable, entry: Entry) -> None:
        if kind not in self._held and len(self._held) >= MAX_HELD:
            self._left_out += len(self._held.pop(next(iter(self._held)))[2])
        if older := self._held.pop(kind, None):
            self._left_out += len(older[2])
        self._held[kind] = entry
