"""Each measure in words, for readers who do not know the bench."""

from hil.verdict.limits import ALARM_MEASURES, MARGIN_MEASURES, RECOVERY_MEASURES
from hil.verdict.measures import MEASURES

_UNITS = {  # by a name's ending, the longer first
    "_rad_s": " rad/s",
    "_deg_s": "°/s",
    "_deg_min": "° a minute",
    "_per_min": " a minute",
    "_deg": "°",
    "_pct": " %",
    "_db": " dB",
    "_kn": " kn",
    "_m": " m",
    "_s": " s",
}

DESCRIPTIONS = {name: measure.description for name, measure in MEASURES.items()}
DESCRIPTIONS |= MARGIN_MEASURES | RECOVERY_MEASURES | ALARM_MEASURES


def unit_of(measure: str) -> str:
    """As it is written after a number."""
    return next((unit for ending, unit in _UNITS.items() if measure.endswith(ending)), "")
