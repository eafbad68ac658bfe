"""The operator's signals as the fields of HTC, in both directions."""

from collections.abc import Mapping, Sequence

from hil.base.units import NAUTICAL_MILE
from hil.link.protocols.nmea.framing import number

_NUMBERS = {  # the field, and the signal's value for one of its units
    "rudder_limit_deg": (6, 1.0),
    "off_heading_limit_deg": (7, 1.0),
    "turn_radius_m": (8, NAUTICAL_MILE),
    "turn_rate_deg_min": (9, 1.0),
    "off_track_limit_m": (11, NAUTICAL_MILE),
}
IN_HTC = ("engage", "own_heading", "override", *_NUMBERS)


def with_signals(htc: bytes, signals: Mapping[str, float]) -> bytes:
    """`htc` has the fields for an engaged autopilot, with nothing set by an operator."""
    fields = [b"", *htc.split(b",")]
    for name, (place, unit) in _NUMBERS.items():
        if (value := signals.get(name)) and not (fields[4] == b"T" and name.startswith("turn_")):
            fields[place] = (b"%.1f" if unit == 1 else b"%.4f") % (value / unit)
    fields[1] = b"A" if signals.get("override") else b"V"
    fields[5] = b"R" if fields[8] else b"T" if fields[9] else b"N"
    if signals.get("own_heading") or not signals.get("engage", 1):
        fields[4] = b"S" if signals.get("engage", 1) else b"M"
        fields[10] = fields[12] = b""
    return b",".join(fields[1:])


def signals_in_htc(fields: Sequence[bytes]) -> dict[str, float]:
    values = {name: number(fields[place]) * unit for name, (place, unit) in _NUMBERS.items()}
    return {name: value if value > 0 else 0.0 for name, value in values.items()} | {
        "engage": fields[4] != b"M",
        "own_heading": fields[4] == b"S",
        "override": fields[1] == b"A",
    }
