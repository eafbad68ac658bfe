"""Sentences as bytes: the checksum, and finding sentences in a stream."""

import math
import re
from collections.abc import Callable, Container, Sequence
from functools import lru_cache

MAX_SENTENCE_BYTES = 400  # the standard says 82, which real devices exceed

ReceivedSentence = tuple[bytes, Sequence[bytes], bytes]
"""Its kind, its fields from the address on, and its bytes as they came."""

_CHECKS = [b"*%02X" % value for value in range(256)]
# The whole, its body, its checksum, and the line's end, which is missing where a "$" cuts in.
_SENTENCE = re.compile(rb"(\$([^$*\r\n]{5,})(\*[^$\r\n]*)?(\r\n|[\r\n]?))")
_ADDRESS = re.compile(rb"[A-Z][A-Z0-9]{3,9}(,|$)")
_ONE_SENTENCE = re.compile(rb"\$([A-Z][A-Z0-9]{3,9}),[^$*]*(?:\*[0-9A-Fa-f]{2})?")
_CHECK = re.compile(rb"\*[0-9A-Fa-f]{2}")
_DECIMAL = re.compile(rb" *[+-]?(?:\d+(?:\.\d*)?|\.\d+) *")
_PROPRIETARY = ord("P")
_CACHED = 64  # most sentences and values of a tick are those of the tick before
_CACHED_LINES = 16  # fewer, since a line of noise may be long

_ADVICE = {
    "too long": f"A sentence was longer than {MAX_SENTENCE_BYTES} bytes. End each with CR LF.",
    "partial sentence": "A sentence was cut off by the next one. Bytes are being lost.",
    "no checksum": "Its sentences have no checksum. To accept them, set "
    "link.require_checksum = false.",
    "bad checksum": "The checksum is two hex digits: the XOR of all bytes between $ and *.",
}


def checksum(body: bytes) -> bytes:
    """The `*hh` for what stands between `$` and `*`."""
    total = 0
    for byte in body:
        total ^= byte
    return _CHECKS[total]


@lru_cache(_CACHED)
def frame(body: bytes) -> bytes:
    return b"$%b%b\r\n" % (body, checksum(body))


@lru_cache(_CACHED)
def kind_of(address: bytes) -> bytes:
    """`HDT` for `HEHDT`. A proprietary address, such as `PHILT`, has no talker to drop."""
    return address if address and address[0] == _PROPRIETARY else address[2:]


def kind_of_line(line: bytes) -> bytes | None:
    """For a line that is one sentence, whether its checksum is right, wrong or missing."""
    match = _ONE_SENTENCE.fullmatch(line)
    return kind_of(match[1]) if match else None


@lru_cache(_CACHED)
def number(field: bytes) -> float:
    """A plain decimal, or else NaN. `float` alone would also take `inf`, `1_0` and `1e2`."""
    return float(field) if _DECIMAL.fullmatch(field) else math.nan


class SentenceReader:
    """Finds the good sentences in a stream, and passes over whatever lies between them.

    `reject` gets a cause and advice for each corrupt sentence. A missing checksum matters
    only in the `wanted` kinds, since boards print debugging lines that start with `$`.
    """

    def __init__(
        self,
        wanted: Container[bytes] = (),
        reject: Callable[[str, str], None] = lambda cause, advice: None,
        require_checksum: bool = True,
    ) -> None:
        self._wanted, self._reject, self._require_checksum = wanted, reject, require_checksum
        self._unfinished = b""
        self._read_line = lru_cache(_CACHED_LINES)(self._search)

    def feed(self, data: bytes) -> list[ReceivedSentence]:
        """The sentences that this data completes."""
        if self._unfinished:
            data, self._unfinished = self._unfinished + data, b""
        if data[-1:] != b"\n":
            start = data.rfind(b"$")
            last = data[start:]
            open_ended = start >= 0 and b"\r" not in last and b"\n" not in last
            if open_ended and len(last) <= MAX_SENTENCE_BYTES + 1:
                data, self._unfinished = data[:start], last
        sentences = []
        for line in data.splitlines(True):
            good, causes = self._read_line(line)
            sentences += good
            if causes:
                for cause in causes:
                    self._reject(cause, _ADVICE[cause])
        return sentences

    def _search(self, line: bytes) -> tuple[list[ReceivedSentence], list[str]]:
        """The good sentences in a line, and a cause for each corrupt one that counts."""
        good: list[ReceivedSentence] = []
        causes: list[str] = []
        for whole, body, check, end in _SENTENCE.findall(line):
            if len(whole) > MAX_SENTENCE_BYTES or check != checksum(body):
                body = self._repair(body, check, end, causes)
            if body:
                fields = body.split(b",")
                good.append((kind_of(fields[0]), fields, whole))
        return good, causes

    def _repair(self, body: bytes, check: bytes, end: bytes, causes: list[str]) -> bytes:
        """The body, or nothing if it is corrupt."""
        if len(body) + len(check) > MAX_SENTENCE_BYTES:
            cause, counts = "too long", bool(_ADDRESS.match(body))
        elif check:
            if check.rstrip(b" \t\0").upper() == checksum(body):
                return body
            cause, counts = "bad checksum", bool(_ADDRESS.match(body) or _CHECK.fullmatch(check))
        elif end and not self._require_checksum:
            return body.rstrip(b" \t\0")
        else:
            cause = "no checksum" if end else "partial sentence"
            counts = kind_of(body.partition(b",")[0]) in self._wanted
        if counts:
            causes.append(cause)
        return b""
