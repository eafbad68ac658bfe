"""The emulator's mode, flags, alerts and heartbeat as HTD, ALF, ALC and HBT."""

import math
from collections.abc import Mapping

from hil.base.bridge import (
    ACKNOWLEDGED,
    ALERT_PREFIX,
    ALERT_WORDS,
    LIMIT_STATES,
    SILENCED,
    SOUNDING,
)
from hil.base.state import Order, State
from hil.link.protocols.nmea.fields import NumberFormat
from hil.link.protocols.nmea.framing import frame
from hil.link.protocols.nmea.keys import NmeaKeys
from hil.link.protocols.nmea.status import MODE_LETTERS

REPORT_S, HEARTBEAT_S = 1.0, 10.0
ALERT_NUMBERS = {
    ALERT_PREFIX + name: number
    for number, name in enumerate(dict.fromkeys(("heading_lost", *ALERT_WORDS)), 1)
}
_LETTERS: dict[float, bytes] = {0: b"N", SOUNDING: b"V", SILENCED: b"S", ACKNOWLEDGED: b"A"}
_ALERTS_IN_ALC = 5  # so that it fits 82 bytes


def htd(state: State, numbers: NumberFormat, rudder_deg: float | None = None) -> bytes:
    reports, order = state.reports, b","
    if rudder_deg is not None:
        order = numbers.signed(abs(rudder_deg)) + (b",L" if rudder_deg < 0 else b",R")
    return frame(
        b"AGHTD,%b,%b,%b,N,,,,,%b,,,T,%b,%b"
        % (
            *(b"A" if reports.get("overridden") else b"V", order),
            MODE_LETTERS[int(reports.get("mode", 2))],
            numbers.bearing(state.setpoint),
            b",".join(b"V" if reports.get(flag) else b"A" for flag in LIMIT_STATES),
            numbers.bearing(state.heading),
        )
    )


class StatusWriter:
    """Each change goes out at once, HTD every second, and the list of alerts with the heartbeat."""

    def __init__(self, settings: NmeaKeys) -> None:
        self._numbers, self._orders_by_htd = NumberFormat(settings.decimals), settings.awaits_report
        self._sent: Mapping[str, float] = {}
        self._revisions: dict[str, int] = {}
        self._reported_at = self._beat_at = -math.inf
        self._beats = 0

    def sentences(self, state: State, clock: float, order: Order | None) -> bytes:
        reports, lines = state.reports, b""
        if reports != self._sent or abs(clock - self._reported_at) >= REPORT_S - 1e-9:
            changed = [n for n in ALERT_NUMBERS if reports.get(n, 0) != self._sent.get(n, 0)]
            lines = b"" if order and self._orders_by_htd else htd(state, self._numbers)
            lines += b"".join(self._alf(name, reports.get(name, 0)) for name in changed)
            self._sent, self._reported_at = dict(reports), clock
        if abs(clock - self._beat_at) >= HEARTBEAT_S - 1e-9:
            self._beat_at, self._beats = clock, self._beats + 1
            lines += self._alc() + frame(b"AGHBT,%d,A,%d" % (HEARTBEAT_S, self._beats % 10))
        return lines

    def _alf(self, name: str, stage: float) -> bytes:
        revision = self._revisions[name] = self._revisions.get(name, 0) % 99 + 1
        text = name.removeprefix(ALERT_PREFIX).replace("_", " ").capitalize().encode()
        alert = _LETTERS[stage], ALERT_NUMBERS[name], revision, text
        return frame(b"AGALF,1,1,0,,B,W,%b,,%d,1,%d,0,%b" % alert)

    def _alc(self) -> bytes:
        standing = [name for name in ALERT_NUMBERS if self._sent.get(name)]
        entries = [b",,%d,1,%d" % (ALERT_NUMBERS[n], self._revisions[n]) for n in standing]
        parts = [entries[at : at + _ALERTS_IN_ALC] for at in range(0, len(entries), _ALERTS_IN_ALC)]
        return b"".join(
            frame(
                b"AGALC,%02d,%02d,%02d,%d%b"
                % (len(parts) or 1, number, self._beats % 100, len(part), b"".join(part))
            )
            for number, part in enumerate(parts or [[]], 1)
        )
