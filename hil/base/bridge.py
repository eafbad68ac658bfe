"""What an operator tells an autopilot, and what an autopilot says of itself, by name."""

from typing import Literal, get_args

OPERATOR_SIGNALS = {
    "engage": 1.0,
    "own_heading": 0.0,  # 1 from engaging until a set-point is given
    "override": 0.0,
    "acknowledge": 0.0,  # a pulse
    "silence": 0.0,  # a pulse
    "rudder_limit_deg": 0.0,  # this and the rest are 0 until they are set
    "off_heading_limit_deg": 0.0,
    "off_track_limit_m": 0.0,
    "turn_rate_deg_min": 0.0,
    "turn_radius_m": 0.0,
}
"""Signals to the autopilot, with their first values."""

Action = Literal["engage", "standby", "override", "release", "acknowledge", "silence"]
ACTIONS: dict[str, tuple[str, float]] = {
    "engage": ("engage", 1.0),
    "standby": ("engage", 0.0),
    "override": ("override", 1.0),
    "release": ("override", 0.0),
    "acknowledge": ("acknowledge", 1.0),
    "silence": ("silence", 1.0),
}
"""The signal that each sets, and to what."""

PULSES = ("acknowledge", "silence")
PULSE_S = 1.0
NOTICE_S = 8.0  # for an autopilot to notice a fault, and to react
PERSON_S = 10.0  # from a prompt until a person has pressed the key
OPERATOR_SETTINGS = tuple(OPERATOR_SIGNALS)[5:]

ModeName = Literal["standby", "stand-alone", "heading", "track", "rudder"]
MODES: tuple[ModeName, ...] = get_args(ModeName)
"""The values of the state `mode`, from 0."""

MODE_STATES = ("mode", "engaged", "overridden")
LIMIT_STATES = ("at_rudder_limit", "off_heading", "off_track")
HEARTBEAT_STATE = "alive"
ALARM_STATES = ("alarm", "alarm_unacknowledged", "alarm_sounding")
"""Each is 1 while any alert is so."""

ALERT_PREFIX = "alert_"
SOUNDING, SILENCED, ACKNOWLEDGED = 1.0, 2.0, 3.0  # how the emulator gives an alert that stands
UNKNOWN_ALERT = ALERT_PREFIX + "unknown"

_HEADING, _POSITION = "(heading|hdg|compass|gyro)", "(position|pos|gps|gnss|epfs)"
_MONITOR = "(monitor|mon\\b|diff|mismatch|compar|discrep|disagree)"
_LOST = "(lost|loss|fail|fault|invalid|missing|time ?out|no data|not avail|unavail)"
ALERT_WORDS = {
    "heading_monitor": f"{_HEADING}.*{_MONITOR}",
    "position_monitor": f"{_POSITION}.*{_MONITOR}",
    "off_heading": "off ?(heading|hdg|course|crs)|(course|crs) (diff|dev)",
    "off_track": "off ?track|cross ?track|\\bxt[de]\\b",
    "heading_lost": f"{_HEADING}.*{_LOST}|\\b(no|lost|loss of|invalid|missing) {_HEADING}",
    "position_lost": f"{_POSITION}.*{_LOST}|\\b(no|lost|loss of|invalid|missing) {_POSITION}",
    "low_speed": "low speed|speed (too )?low|too slow",
    "course_change": "early|approach|(wheel ?over|turn|waypoint) (in \\d|warning|ahead)"
    "|(?<!actual )course change(?! (alarm|now))",
    "wheel_over": "wheel ?over|\\bwo[lp]\\b|course change|turn now",
}
"""The usual words of each alert that the bench knows, as a regular expression. The first that
fits an alert's text names it, unless `link.alerts` does."""

StateChange = tuple[float, str, float, str]
"""Ship time, the state, its new value, and an alert's number and text."""


def is_alert(state: str) -> bool:
    """Such a state is 0 until the autopilot says otherwise. Any other is unknown until then."""
    return state in ALARM_STATES or state.startswith(ALERT_PREFIX)


def is_state(name: str) -> bool:
    return is_alert(name) or name in (*MODE_STATES, *LIMIT_STATES, HEARTBEAT_STATE)
