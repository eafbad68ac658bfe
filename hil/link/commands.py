"""The maker's own commands, as the wiring gives them."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated

from msgspec import Meta, to_builtins

from hil.base.bridge import ACTIONS, OPERATOR_SETTINGS
from hil.base.errors import SettingError, Unperformable
from hil.base.settings import Positive, Settings
from hil.link.protocols.interface import OneMessage

Command = OneMessage | list[OneMessage]

_VALUE = re.compile(r"\{value(?::(\+?0?\d{0,2}(?:\.\d)?f))?\}")
_CHECKSUM = re.compile(r"\*[0-9A-F]{2}$")


class TurnKey(Settings, kw_only=True):
    """One entry of `link.commands.keys`."""

    turn_deg: Annotated[float, Meta(ge=-180, le=180)]
    """How far one press moves the set-point, positive to starboard."""
    send: Command
    """What one press sends."""


class CommandSettings(Settings, kw_only=True, omit_defaults=True):
    """The maker's own commands. Each is a line, a CAN frame or a register write, or a list of
    them. The loopback ignores them."""

    engage: Command | None = None
    """Sent before the trial and for `operator = "engage"`, unless the autopilot reports that it is
    engaged. It may be the same command as `standby`, for a key that toggles the mode."""
    standby: Command | None = None
    """Sent after the trial and for `operator = "standby"`, unless it reports standby."""
    confirm_s: Positive = 5.0
    """How long the autopilot may take to report a change of mode, before the command is sent
    again. It is sent three times at most."""
    override: Command | None = None
    """Sent for an event with `operator = "override"`."""
    release: Command | None = None
    """Sent for an event with `operator = "release"`."""
    acknowledge: Command | None = None
    """Sent for an event with `operator = "acknowledge"`."""
    silence: Command | None = None
    """Sent for an event with `operator = "silence"`."""
    rudder_limit_deg: Command | None = None
    """Sent when an event sets `rudder_limit_deg`. In a line, `{value}` or `{value:.0f}` is replaced
    by the event's value. A register write with no `value` writes the event's value."""
    off_heading_limit_deg: Command | None = None
    """As `rudder_limit_deg`, for an event that sets `off_heading_limit_deg`."""
    off_track_limit_m: Command | None = None
    """As `rudder_limit_deg`, for an event that sets `off_track_limit_m`."""
    turn_rate_deg_min: Command | None = None
    """As `rudder_limit_deg`, for an event that sets `turn_rate_deg_min`."""
    turn_radius_m: Command | None = None
    """As `rudder_limit_deg`, for an event that sets `turn_radius_m`."""
    keys: list[TurnKey] = []
    """For `link.setpoint = "keys"`: the keys that change the set-point."""
    key_gap_s: Positive = 0.5
    """Ship time from one press to the next."""

    def check(self) -> None:
        for number, key in enumerate(self.keys):
            if not key.turn_deg:
                raise SettingError(f"link.commands.keys[{number}].turn_deg", "is 0. Remove it.")
        for name in OPERATOR_SETTINGS:
            command = getattr(self, name)
            if command and messages(command, 1.0) == messages(command, 2.0):
                advice = "Put {value} in the line, or leave the value out of the register write."
                raise SettingError(f"link.commands.{name}", f"does not send the value. {advice}")

    @property
    def may_toggle(self) -> bool:
        """Only two commands with no key in common are known not to."""
        engage, standby = messages(self.engage), messages(self.standby)
        return not (engage and standby) or engage == standby or share_a_key(engage, standby)

    def each(self) -> Iterator[tuple[str, OneMessage]]:
        """Every message, with its key in the config."""
        for name in (*ACTIONS, *OPERATOR_SETTINGS):
            value = 1.0 if name in OPERATOR_SETTINGS else None
            yield from ((f"link.commands.{name}", m) for m in messages(getattr(self, name), value))
        for number, key in enumerate(self.keys):
            yield from ((f"link.commands.keys[{number}].send", m) for m in messages(key.send))

    def key_toward(self, turn_deg: float) -> TurnKey | None:
        """The largest that does not pass it, which would look like an overshoot."""
        keys = sorted(
            (key for key in self.keys if key.turn_deg * turn_deg > 0), key=lambda k: abs(k.turn_deg)
        )
        tolerance = abs(keys[0].turn_deg) / 2 if keys else 0.0
        return next(
            (k for k in reversed(keys) if abs(k.turn_deg) < abs(turn_deg) + tolerance), None
        )


def as_line(key: str, message: OneMessage) -> str:
    if not isinstance(message, str):
        raise Unperformable(key, "is a register write, and this link takes a line of text.")
    return message


def share_a_key(first: Iterable[object], second: Iterable[object]) -> bool:
    return not set(_keys(first)).isdisjoint(_keys(second))


def may_be_one_key(opening: Iterable[object], closing: Iterable[object]) -> bool:
    """Whether these could engage and disengage by the same key. A shared preamble is no key."""
    first, second = _keys(opening), _keys(closing)
    if not (first and second):
        return False
    return {*first} <= {*second} or {*second} <= {*first} or first[-1] == second[0]


def _keys(given: Iterable[object]) -> list[object]:
    """Each message, however it was typed. A write of 0 releases a key, and presses none."""
    keys: list[object] = []
    for each in map(to_builtins, given):
        if isinstance(each, str):
            keys.append(_CHECKSUM.sub("", each.strip().upper()))
        elif each.get("value"):
            place = each.get("table", "holding"), each.get("address"), each.get("bit")
            keys.append((*place, each["value"]))
    return keys


def messages(command: Command | None, value: float | None = None) -> list[OneMessage]:
    given = [] if command is None else command if isinstance(command, list) else [command]
    if value is None:
        return given
    return [
        _VALUE.sub(lambda spec: format(value, spec[1] or "g"), each)
        if isinstance(each, str)
        else {"value": value} | each
        for each in given
    ]
