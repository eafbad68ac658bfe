"""What the autopilot says of itself: its mode, flags, alerts and heartbeat."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from hil.base.bridge import (
    ALARM_STATES,
    ALERT_PREFIX,
    ALERT_WORDS,
    HEARTBEAT_STATE,
    UNKNOWN_ALERT,
    StateChange,
)
from hil.base.errors import SettingError
from hil.base.settings import Settings

MAX_ALERTS = 64
MISSED_HEARTBEATS = 2
QUICK_REPEAT_S, MIN_QUICK_RUN_S = 2.0, 0.9
ALERT_EXPIRY_S = 130.0  # some autopilots remind only every two minutes


def matches(pattern: str, line: str) -> bool:
    """Anywhere in the line, in any letter case. Only `*` and `?` are wildcards."""
    return bool(pattern) and fnmatchcase(line.upper(), f"*{pattern.upper().replace('[', '[[]')}*")


class StatePattern(Settings, kw_only=True, omit_defaults=True):
    """One entry of `link.states`: how the autopilot shows a state in its maker's own way."""

    on: str | None = None
    """Text to find in a line while the state is on. `*` matches any text, and `?` one character. On
    NMEA 2000 each frame counts as a line, such as `09F10D64#00FF`."""
    off: str | None = None
    """Text to find in a line while the state is off. If a line matches both `on` and `off`, the
    longer pattern counts."""
    signal: str | None = None
    """In place of `on` and `off`: the name of a signal from the autopilot."""
    values: list[float] = []
    """The values of that signal for which the state is on."""

    def __post_init__(self) -> None:
        self.signal = self.signal and self.signal.lower()

    def value_in(self, line: str) -> float | None:
        patterns = ((self.on, 1.0), (self.off, 0.0))
        found = [(len(text), value) for text, value in patterns if text and matches(text, line)]
        return max(found)[1] if found else None


def check_states(
    patterns: Mapping[str, StatePattern], alerts: Collection[str], signals: Collection[str]
) -> None:
    for key in [*(f"link.states.{n}" for n in patterns), *(f"link.alerts.{n}" for n in alerts)]:
        if not re.fullmatch(r"link\.\w+\.[a-z][a-z0-9_]*", key):
            raise SettingError(
                key, "is not a valid name. Use letters, digits and _, a letter first."
            )
    for name, pattern in patterns.items():
        key, given = f"link.states.{name}", pattern.given()
        if {each for each in given if given[each]} not in ({"on", "off"}, {"signal", "values"}):
            raise SettingError(key, "needs on and off, or else signal and values.")
        if pattern.on and pattern.off and pattern.on.upper() == pattern.off.upper():
            raise SettingError(key, "has the same text for on and off. Give different texts.")
        if pattern.signal and pattern.signal not in signals:
            raise SettingError(f"{key}.signal", "is not read by this link. Add it under [link].")
        if name in signals:
            raise SettingError(key, "is also the name of a signal. Rename the signal.")


class AlertId(NamedTuple):
    number: int
    maker: str = ""
    instance: str = ""
    managed: bool = False  # it came by ALF, and not by ALR


@dataclass
class Alert:
    text: str
    active: bool
    unacknowledged: bool
    sounding: bool
    heard_s: float = 0.0
    repeated_since_s: float = 0.0  # the start of its latest run of quick repeats
    expires_s: float = math.inf


class States:
    """A protocol reports here. The loop sets `time`, and takes the changes once `due_s` is past."""

    def __init__(
        self, patterns: Mapping[str, StatePattern], names: Mapping[str, list[int | str]]
    ) -> None:
        self.time, self.due_s = 0.0, math.inf
        self.values: dict[str, float] = {}
        self.alerts: dict[AlertId, Alert] = {}
        self.mode_reports = 0
        self.repeats_mode = self.mode_change_pending = False
        self.mode_is_stale = False  # a command or a restart has come since the last report
        self.reads_lines = any(pattern.on for pattern in patterns.values())
        self._patterns, self._names = patterns, names
        self._logged: dict[str, float] = {}
        self._texts: dict[str, str] = {}
        self._heartbeat_due_s, self._started = math.inf, False

    @property
    def engaged(self) -> bool | None:
        return bool(self.values["engaged"]) if "engaged" in self.values else None

    def report(self, name: str, value: float) -> None:
        """In the protocol's own way, which a pattern for that state replaces."""
        if name not in self._patterns:
            self._set(name, value)

    def line(self, line: str) -> bool:
        """Returns whether it shows a state."""
        found = {name: pattern.value_in(line) for name, pattern in self._patterns.items()}
        for name, value in found.items():
            if value is not None:
                self._set(name, value)
        return any(value is not None for value in found.values())

    def signal(self, signal: str, value: float) -> None:
        for name, pattern in self._patterns.items():
            if pattern.signal == signal:
                self._set(name, value in pattern.values)

    def heartbeat(self, is_healthy: bool, interval_s: float) -> None:
        self.report(HEARTBEAT_STATE, is_healthy)
        self._heartbeat_due_s = self.time + (MISSED_HEARTBEATS + 0.5) * interval_s
        self.due_s = min(self.due_s, self._heartbeat_due_s)

    def alert(self, key: AlertId, alert: Alert, expires: bool = False) -> None:
        """One that `expires` ends when its repeats do, since its sender may never clear it."""
        earlier = self.alerts.pop(key, None)
        alert.text = alert.text or (earlier.text if earlier else "")
        alert.heard_s = alert.repeated_since_s = self.time
        if earlier and self.time - earlier.heard_s <= QUICK_REPEAT_S:
            alert.repeated_since_s = earlier.repeated_since_s
        if expires:
            quick = self.time - alert.repeated_since_s >= MIN_QUICK_RUN_S
            alert.expires_s = self.time + (1.25 * QUICK_REPEAT_S if quick else ALERT_EXPIRY_S)
        if alert.active or alert.unacknowledged:
            if len(self.alerts) == MAX_ALERTS:
                del self.alerts[next(iter(self.alerts))]
            self.alerts[key] = alert
        self.due_s = -math.inf

    def clear_alert(self, key: AlertId) -> None:
        self.alert(key, Alert("", active=False, unacknowledged=False, sounding=False))

    def forget_start_up(self) -> None:
        """Drop the alarms that the autopilot raised as it started and may never clear. One that
        still stands will be repeated."""
        if not self._started:
            self.alerts = {k: each for k, each in self.alerts.items() if each.expires_s == math.inf}
        self._started = True

    def take_changes(self) -> list[StateChange]:
        if self.time >= self._heartbeat_due_s:
            self._heartbeat_due_s = math.inf
            self.report(HEARTBEAT_STATE, 0)
        self.alerts = {key: each for key, each in self.alerts.items() if each.expires_s > self.time}
        self._sum_up_alerts()
        changes = [
            (self.time, name, value, self._texts.get(name, ""))
            for name, value in self.values.items()
            if value != self._logged.get(name)
        ]
        self._logged = dict(self.values)
        self.due_s = min([self._heartbeat_due_s, *(a.expires_s for a in self.alerts.values())])
        return changes

    def _set(self, name: str, value: float) -> None:
        changed = self.values.get(name) != value
        if name == "engaged":
            self.mode_reports, self.mode_is_stale = self.mode_reports + 1, False
            self.repeats_mode |= not changed
        if changed:
            self.values[name], self.due_s = float(value), -math.inf

    def _sum_up_alerts(self) -> None:
        earlier, self._texts = self._texts, {}
        for key, alert in self.alerts.items():
            flags = alert.active, alert.unacknowledged, alert.sounding
            names = [name for name, on in zip(ALARM_STATES, flags, strict=True) if on]
            for name in names + self._states_of(key, alert) * alert.active:
                self._texts.setdefault(name, f"{key.number} {alert.text}".strip())
        for name in {**earlier, **self._texts}:
            self.report(name, name in self._texts)

    def _states_of(self, key: AlertId, alert: Alert) -> list[str]:
        """The wiring may give several names to one alert, such as "sensor failure"."""

        def fits(mark: int | str) -> bool:
            return matches(mark, alert.text) if isinstance(mark, str) else mark == key.number

        words = re.sub("[^a-z0-9]+", " ", alert.text.lower())
        given = [name for name, marks in self._names.items() if any(map(fits, marks))]
        usual = [name for name, pattern in ALERT_WORDS.items() if re.search(pattern, words)]
        return [ALERT_PREFIX + name for name in given or usual[:1]] or [UNKNOWN_ALERT]
