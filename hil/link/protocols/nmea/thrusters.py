"""TRC, which orders a thruster, and TRD, its feedback: both ends of each."""

import math
from collections.abc import Sequence

from hil.base.state import AZIMUTHS, THRUSTERS, Channel, Order, State
from hil.base.text import escape_bytes
from hil.base.units import DEG
from hil.link.inbox import Inbox
from hil.link.protocols.nmea.framing import frame, number

_NUMBERS = {b"%d" % each: each for each in THRUSTERS}


def _thruster_number(field: bytes) -> int:
    """0 for none."""
    return _NUMBERS.get(field.strip().lstrip(b"0"), 0)


def trd(_: object, state: State, thruster: int) -> bytes:
    """In whole per cent and degrees, since some parsers take no decimals here."""
    feedback = state.thrusters or {}
    if (speed := feedback.get(THRUSTERS[thruster])) is None:
        return b""
    angle = feedback.get(AZIMUTHS[thruster])
    azimuth = b"" if angle is None else b"%d" % (round(angle / DEG) % 360)
    return b"%d,%d,P,,V,%b" % (thruster, round(speed * 100), azimuth)


def take_trd(fields: Sequence[bytes], state: State) -> None:
    if thruster := _thruster_number(fields[1]):
        heard = {THRUSTERS[thruster]: number(fields[2]) / 100 if fields[3] == b"P" else math.nan}
        heard[AZIMUTHS[thruster]] = number(fields[6]) * DEG
        given = {name: value for name, value in heard.items() if math.isfinite(value)}
        state.thrusters = (state.thrusters or {}) | given


def trc_lines(order: Order) -> bytes:
    lines = b""
    for thruster, name in THRUSTERS.items():
        if name in order:
            angle = order.get(AZIMUTHS[thruster])
            azimuth = b"" if angle is None else b"%.1f" % (round(angle, 1) % 360)
            speed = round(order[name], 1) + 0.0
            lines += frame(b"AGTRC,%d,%.1f,P,,V,%b,B,C" % (thruster, speed, azimuth))
    return lines


class TrcReader:
    def __init__(self, channels: Sequence[Channel], inbox: Inbox) -> None:
        self._channels, self._inbox = {each.name: each for each in channels}, inbox

    def __call__(self, fields: Sequence[bytes]) -> None:
        fields = [field.strip().upper() for field in fields] + [b""] * 8
        which, speed, mode, pitch, pitch_mode, azimuth, _, status = fields[1:9]
        if status == b"R":
            return  # a report of the settings, and no command
        thruster = _thruster_number(which)
        if not (channel := self._channels.get(THRUSTERS.get(thruster, ""))):
            known = ", ".join(str(n) for n, name in THRUSTERS.items() if name in self._channels)
            advice = f"TRC names thruster '{escape_bytes(which[:20])}'. This vessel has {known}."
            return self._inbox.reject("no such thruster", advice)
        if pitch and pitch_mode != b"V":
            advice = "TRC orders a pitch, which is ignored: these thrusters have a fixed pitch."
            self._inbox.hint("pitch order", advice)
        order = {}
        if speed and mode == b"P":
            order[channel.name] = number(speed)
        elif speed and mode == b"R" and channel.full_rpm:
            order[channel.name] = number(speed) / channel.full_rpm * 100
        elif speed and mode == b"R":
            advice = f"TRC orders thruster {thruster} in rpm. Give that [[thruster]] its limit_rpm."
            return self._inbox.misinformed(advice)
        elif speed and mode != b"V":
            return self._inbox.reject("flagged invalid", "The mode of TRC's speed must be P or R.")
        if azimuth and AZIMUTHS[thruster] in self._channels:
            order[AZIMUTHS[thruster]] = number(azimuth)
        if order:
            self._inbox.order(order, "Send a plain decimal in TRC, such as -25.0.")
        else:
            self._inbox.reject("empty field", "TRC needs a speed, with the mode P or R.")
