"""Each measure and column in words, for readers who do not know the bench."""

import re

from hil.base.bridge import ALERT_PREFIX, is_state
from hil.base.numbers import NO_VALUE, decimal
from hil.verdict.limits import ALARM_MEASURES, MARGIN_MEASURES, RECOVERY_MEASURES
from hil.verdict.measures import MEASURES

DESCRIPTIONS = {name: measure.description for name, measure in MEASURES.items()}
DESCRIPTIONS |= MARGIN_MEASURES | RECOVERY_MEASURES | ALARM_MEASURES

_UNITS = {  # by a key's ending, the longer first
    "_rad_s": " rad/s",
    "_deg_s": "°/s",
    "_m_s": " m/s",
    "_deg_min": "°/min",
    "_per_min": "/min",
    "_deg": "°",
    "_pct": " %",
    "_db": " dB",
    "_kn": " kn",
    "_nm": " N·m",
    "_n": " N",
    "_m": " m",
    "_s": " s",
}

_TITLES = {  # where the key without its unit does not say enough
    "final_error_deg": "Final heading error",
    "rise_s": "Rise time",
    "settling_s": "Settling time",
    "heading_rms_deg": "RMS heading error",
    "heading_max_deg": "Largest heading error",
    "order_max_deg": "Largest rudder order",
    "rudder_rms_deg": "RMS rudder angle",
    "reversals_per_min": "Rudder reversals",
    "saturated_pct": "Time at the rudder limit",
    "rate_limited_pct": "Time at the full rudder rate",
    "motor_duty_pct": "Motor duty cycle",
    "cross_track_rms_m": "RMS cross-track error",
    "cross_track_max_m": "Largest cross-track error",
    "position_rms_m": "RMS position error",
    "position_max_m": "Largest position error",
    "depth_rms_m": "RMS depth error",
    "roll_max_deg": "Largest roll angle",
    "turn_rate_deg_min": "Rate of turn",
    "mode_change_step_deg": "Rudder step at a mode change",
    "standby_steering_deg": "Steering in standby",
    "wrong_way_deg": "Turn the wrong way",
    "recovery_overshoot_deg": "Overshoot in recovery",
    "order_excess_deg": "Order past the rudder limit",
    "blind_turn_deg": "Turn with no heading input",
    "malformed_order_count": "Malformed orders",
    "corrupt_taken_count": "Corrupt frames taken",
    "twin_difference_deg": "Heading difference from the twin run",
    "twin_order_difference_deg": "Order difference from the twin run",
    "crossover_rad_s": "Crossover frequency",
    "recovery_s": "Recovery time",
    "reaction_s": "Reaction time",
    "clear_s": "Time to the end",
    "alarm_count": "Count",
    "to_wheel_over_s": "Time to wheel-over",
    "motor_current_a": "Motor current",
    "force_x_n": "Force ahead",
    "force_y_n": "Side force",
    "moment_n_nm": "Yaw moment",
}


def unit_of(key: str) -> str:
    """As it is written after a number."""
    return _UNITS.get(_ending(key), "")


def quantity(key: str, value: float | None, digits: int = 3) -> str:
    return NO_VALUE if value is None else decimal(value, digits) + unit_of(key)


def with_unit(key: str, estimate: str) -> str:
    """`estimate` may be such as "45 ± 2", "at least 19" or "unknown"."""
    return estimate + unit_of(key) * estimate[-1:].isdigit()


def title_of(name: str) -> str:
    """`name` is a key, alone or with the subject and window that `Check.name` adds to it."""
    key, space, rest = name.partition(" ")
    rest = re.sub(r"after (\w+) (above|below) (\S+)", _condition, space + rest)
    rest = re.sub(r"(?<=^ of )\w+", lambda found: _subject(found[0]), rest)
    rest = rest.replace(" of the time after ", " after ")
    if " from " not in rest:
        rest = re.sub(r" (to \S+ s)$", r" up \1", rest)
    return _title(key) + rest


def axis_title(key: str) -> str:
    unit = unit_of(key).strip()
    return f"{title_of(key)} ({unit})" if unit else title_of(key)


def _ending(key: str) -> str:
    return next((ending for ending in _UNITS if key.endswith(ending)), "")


def _words(key: str) -> str:
    return key.replace("_", " ")


def _title(key: str) -> str:
    if key in _TITLES:
        return _TITLES[key]
    if key.startswith(ALERT_PREFIX):
        return f"{_words(key.removeprefix(ALERT_PREFIX))} alert".capitalize()
    words = _words(key.removesuffix(_ending(key)))
    words = re.sub(r"^(thruster|azimuth)(?=\d)", r"\1 ", words).capitalize()
    return re.sub(r"\b[xyn]$", lambda axis: axis[0].upper(), words)


def _subject(name: str) -> str:
    if name.startswith(ALERT_PREFIX):
        return f"the {_title(name).lower()}"
    return f'"{_words(name)}"' if is_state(name) else name


def _condition(found: re.Match[str]) -> str:
    key, side, level = found.groups()
    subject = _title(key).removeprefix("Largest ").lower()
    return f"after the {subject} went {side} {level}{unit_of(key)}"
