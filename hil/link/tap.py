"""A copy of the bytes on the wire, for the wire log."""

from time import perf_counter

LOGGED_INPUT_BYTES_S = 1_000_000

Entry = tuple[float, str, bytes]
"""Seconds since the tap was made; `>` to the pilot, `<` from it or `#` for a remark; the bytes."""


class Tap:
    def __init__(self) -> None:
        self.bytes_sent = self.bytes_received = 0
        self._entries: list[Entry] = []
        self._origin = perf_counter()
        self._second_ends = 0.0
        self._allowance = self._left_out = 0

    def sent(self, now: float, data: bytes) -> None:
        self.bytes_sent += len(data)
        self._entries.append((now - self._origin, ">", data))

    def received(self, now: float, data: bytes) -> None:
        self.bytes_received += len(data)
        if now >= self._second_ends:
            self._second_ends, self._allowance = now + 1, LOGGED_INPUT_BYTES_S
        self._allowance -= len(data)
        if self._allowance >= 0:
            self._entries.append((now - self._origin, "<", data))
        else:
            self._left_out += len(data)

    def remark(self, text: str) -> None:
        self._entries.append((perf_counter() - self._origin, "#", text.encode()))

    def unread_input(self) -> bytes:
        """The pilot's bytes among the entries that `take` would give."""
        return b"".join(data for _, direction, data in self._entries if direction == "<")

    def take(self) -> list[Entry]:
        """The entries since the last call."""
        if self._left_out:
            self.remark(f"{self._left_out} bytes of input left out")
            self._left_out = 0
        entries, self._entries = self._entries, []
        return entries
