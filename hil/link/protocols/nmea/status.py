"""The autopilot's mode, flags, alerts and heartbeat on NMEA 0183, as the bench reads them."""

import re
from collections.abc import Sequence

from hil.base.bridge import LIMIT_STATES
from hil.link.protocols.nmea.framing import frame, number
from hil.link.states import Alert, AlertId, States

MODE_LETTERS = (b"M", b"S", b"H", b"T", b"R")  # in the order of `MODES`
ALF_STATES = {  # active, unacknowledged, sounding
    b"V": (True, True, True),
    b"S": (True, True, False),
    b"A": (True, False, False),
    b"O": (True, False, False),
    b"U": (False, True, False),
    b"N": (False, False, False),
}
USUAL_HEARTBEAT_S = 60.0
MAX_TEXT = 80


def _padded(fields: Sequence[bytes], count: int) -> list[bytes]:
    return [field.strip() for field in fields] + [b""] * (count + 1 - len(fields))


def _id(fields: Sequence[bytes], managed: bool = True) -> AlertId | None:
    """The names go back out in ACN, so they must be plain."""
    maker, alert, instance = fields
    if not (alert.isdigit() and len(alert) < 10 and re.fullmatch(rb"\w{0,9}", maker + instance)):
        return None
    return AlertId(int(alert), maker.decode(), instance.decode(), managed)


def _text(field: bytes) -> str:
    return field[:MAX_TEXT].decode("latin-1")


class StatusReader:
    """Each of `htd`, `alr`, `alf`, `alc` and `hbt` takes the fields of its sentence."""

    def __init__(self, states: States) -> None:
        self._states = states
        self._clears_alr = False
        self._managed: set[int] = set()
        self._listed: set[tuple[int, str, str]] | None = None
        self._alc_part = 0

    def htd(self, fields: Sequence[bytes]) -> bool:
        """Returns whether the autopilot is steering."""
        fields, report = [field.upper() for field in _padded(fields, 16)], self._states.report
        mode, overridden = fields[4], fields[1] == b"A"
        engaged = mode in MODE_LETTERS[1:] and not overridden
        if mode in MODE_LETTERS:
            report("mode", MODE_LETTERS.index(mode))
        if mode in MODE_LETTERS or overridden:
            report("engaged", engaged)
            report("overridden", overridden)
        for name, flag in zip(LIMIT_STATES, fields[14:17], strict=True):
            if flag in (b"A", b"V"):
                report(name, flag == b"V")
        return engaged

    def alr(self, fields: Sequence[bytes]) -> None:
        _, _, alarm, condition, acknowledged, text, *_ = _padded(fields, 5)
        key, active = _id([b"", alarm, b""], managed=False), condition.upper() == b"A"
        # Some send each alert both ways, and ALF says more.
        if not key or key.number in self._managed or condition.upper() not in (b"A", b"V"):
            return
        known = key in self._states.alerts
        self._clears_alr |= known and not active
        unacknowledged = acknowledged.upper() != b"A" and (active or known)
        alert = Alert(_text(text), active, unacknowledged, sounding=active and unacknowledged)
        self._states.alert(key, alert, expires=not (self._clears_alr and active))

    def alf(self, fields: Sequence[bytes]) -> None:
        fields = _padded(fields, 13)
        if (key := _id(fields[8:11])) and (state := ALF_STATES.get(fields[7].upper())):
            if len(self._managed) < 1000:
                self._managed.add(key.number)
            self._states.clear_alert(AlertId(key.number))
            active, unacknowledged, sounding = state
            if fields[6].upper() == b"C":  # a caution is silent, and is never acknowledged
                unacknowledged = sounding = False
            self._states.alert(key, Alert(_text(fields[13]), active, unacknowledged, sounding))

    def alc(self, fields: Sequence[bytes]) -> None:
        """The whole list shows an alert whose ALF was lost, and ends those that it lacks."""
        fields = _padded(fields, 4)
        parts, part, entries = (number(fields[n]) for n in (1, 2, 4))
        keys = [_id(fields[at : at + 3]) for at in range(5, len(fields) - 2, 4)]
        keys = [key for key in keys if key]
        if part == 1:
            self._listed, self._alc_part = set(), 0
        self._alc_part += 1
        if self._listed is None or part != self._alc_part or len(keys) != entries or part > 99:
            self._listed = None
            return
        self._listed.update(_same_alert(key) for key in keys if key)
        standing = {_same_alert(key): key for key in self._states.alerts if key.managed}
        for key in keys:
            if key and _same_alert(key) not in standing:
                self._states.alert(key, Alert("", True, unacknowledged=False, sounding=False))
        if part == parts:
            for gone in standing.keys() - self._listed:
                self._states.clear_alert(standing[gone])

    def hbt(self, fields: Sequence[bytes]) -> None:
        _, interval, status, *_ = _padded(fields, 2)
        interval_s = number(interval) if number(interval) > 0 else USUAL_HEARTBEAT_S
        self._states.heartbeat(status.upper() == b"A", interval_s)

    def answers(self, command: bytes, talker: bytes) -> bytes:
        """Acknowledge (A) or silence (S) each alert that waits for it. ALR cannot be silenced."""
        sentences = []
        for key, alert in self._states.alerts.items():
            if key.managed and alert.unacknowledged:
                alert_id = key.maker.encode(), key.number, key.instance.encode()
                sentences.append(frame(talker + b"ACN,,%b,%d,%b,%b,C" % (*alert_id, command)))
            elif alert.unacknowledged and command == b"A":
                sentences.append(frame(talker + b"ACK,%03d" % key.number))
        return b"".join(sentences)


def _same_alert(key: AlertId) -> tuple[int, str, str]:
    return key.number, key.maker, key.instance.lstrip("0")
