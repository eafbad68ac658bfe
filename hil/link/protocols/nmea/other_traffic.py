"""What a shared NMEA line carries beside the bench's sentences. None of it affects steering."""

import math
from collections.abc import Iterator
from itertools import cycle
from random import Random

from hil.link.faults import LinkFaults
from hil.link.protocols.nmea.framing import checksum, frame

KINDS = ("traffic", "long-line", "junk")
MAX_STANDARD_BYTES = 82
EVERY_S = 0.25
MAX_LINE_TIME_S = 0.25  # on the line, so that no heading is held up for longer

_LONG_SIZES = (83, 101, 129, 161, 201, 257, 301, 513, 1025, 2049)  # just past the usual buffers
_AIS = b"AIVDM,1,1,,A,139Or@0P1TP=fj0P2kT3Q?vN0000,0"
_SENTENCES = (
    frame(b"GPGSV,3,1,11,02,41,083,46,05,17,308,41,12,07,344,39,14,22,228,45"),
    frame(b"SDDBT,328.1,f,100.0,M,54.7,F"),
    b"!%b%b\r\n" % (_AIS, checksum(_AIS)),
    frame(b"GNGSA,A,3,02,05,,12,14,,,,,,,,1.8,0.9,1.6"),
    frame(b"ECHEQ,HDT"),  # a query
    frame(b"YXMTW,11.5,C"),
    frame(b"PGRME,4.1,M,6.3,M,7.5,M"),
    frame(b"RATTM,03,1.52,217.4,T,11.2,38.0,T,0.91,12.5,N,TGT03,T,,,A"),
    frame(b"GPTXT,01,01,02,ANTENNA OK"),
    frame(b"WIMDA,,I,1.013,B,14.2,C,,C,,,,C,,T,,M,,N,,M"),
    frame(b"GPZDA,,,,,,"),
    b"\\s:SD0001%b\\" % checksum(b"s:SD0001") + frame(b"SDDPT,100.0,-1.5,"),
    frame(b"PXYZA" + b",0" * 34),
    frame(b"VWVLW,1523.4,N,12.7,N"),
    frame(b"PXYZB"),
    # Their types look like RSA, ROT and HSC.
    frame(b"RARSD,0.5,120.0,1.2,45.0,,,,,2.4,310.5,6.0,N,N"),
    frame(b"ERRPM,S,1,92.0,,A"),
    frame(b"ERHSS,BOW,35.2,A"),
    frame(b"GPTXT,01,01,02,".ljust(MAX_STANDARD_BYTES - 6, b"x")),
)
_TRUNCATED = (b"$", b"$GP", b"$GPGSV,3,1", b"$SDDBT,328.1,f*", b"*", b"$*00", b"", b"$$$,,,")


class OtherTraffic:
    """It takes no more than `spare_bytes_s`, of a line that carries `bytes_s`."""

    def __init__(
        self, faults: LinkFaults, bytes_s: float = math.inf, spare_bytes_s: float = math.inf
    ) -> None:
        self._faults, self._spare_bytes_s = faults, spare_bytes_s
        max_size = max(min(MAX_LINE_TIME_S * bytes_s, _LONG_SIZES[-1]), _LONG_SIZES[0])
        sizes = [size for size in _LONG_SIZES if size <= max_size]
        self._sources: dict[str, Iterator[bytes]] = {
            "traffic": cycle(_SENTENCES),
            "long-line": (frame(b"PXYZL,".ljust(size - 6, b"7")) for size in cycle(sizes)),
            "junk": _junk(faults.stream("junk")),
        }

    def due(self) -> bytes:
        """Whole lines, so that the sentence after them can be found."""
        kinds = [kind for kind in KINDS if self._faults.hits_every(kind, EVERY_S)]
        lines = b"".join(next(self._sources[kind]) for kind in kinds)
        if lines:  # the kinds share the spare time on the line
            self._faults.postpone(KINDS, max(EVERY_S, len(lines) / self._spare_bytes_s))
        return lines


def _junk(rng: Random) -> Iterator[bytes]:
    for part in cycle(_TRUNCATED):
        yield rng.randbytes(rng.randrange(1, 64)) + b"\r\n"
        yield part + b"\r\n"
        yield rng.choice((b"\x00", b"\xff")) * rng.randrange(1, 8) + b"\r\n"
