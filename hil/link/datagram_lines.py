"""Lines in UDP datagrams, where many devices leave out the line end."""

import re
from collections.abc import Callable, Hashable

_LINE_END = re.compile(rb"[\r\n]")
_MAX_LINE_BYTES = 1024
_MAX_KINDS = 64


class DatagramLines:
    """A datagram's end is a line's end, but a serial gateway cuts its stream anywhere.

    So a kind of line that has once come with a line end is always waited for, and so is a part of
    a line from such a device. `kind_of` gives None for anything but one message.
    """

    def __init__(self, kind_of: Callable[[bytes], Hashable]) -> None:
        self._kind_of = kind_of
        self._ended_kinds: set[Hashable] = set()
        self._unfinished = b""  # as it would be if nothing were ever added

    def missing_end(self, datagram: bytes) -> bytes:
        """What to add to it."""
        *lines, unfinished = _LINE_END.split(self._unfinished + datagram)
        self._unfinished = unfinished[-_MAX_LINE_BYTES:]
        for line in lines:
            if line and len(self._ended_kinds) < _MAX_KINDS and (kind := self._kind(line)):
                self._ended_kinds.add(kind)
        if not (last := unfinished[-len(datagram) :]):
            return b""
        kind = self._kind(last)
        may_go_on = kind in self._ended_kinds if kind else self._ended_kinds
        return b"" if may_go_on else b"\n"

    def _kind(self, line: bytes) -> Hashable:
        return self._kind_of(line.strip(b" \t\0")) if len(line) <= _MAX_LINE_BYTES else None
