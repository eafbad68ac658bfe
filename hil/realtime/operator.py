"""Carries out what events ask of the link: the maker's commands, and presses of keys."""

import math

from hil.base.bridge import PERSON_S
from hil.base.state import State
from hil.base.units import DEG, short_way
from hil.link.commands import messages
from hil.link.link import Link
from hil.link.mode_switch import ModeSwitch
from hil.link.settings import LinkSettings
from hil.sim.events import Event

MAX_CORRECTIONS = 2
MIN_LOST_DEG = 0.75  # more than a report's rounding, and clearly less than one lost press of 1°
KEYS_UNCHECKED = (
    "The autopilot had reported no set-point, so the bench took it to start on the ship's heading "
    "and to take every press. Start it in standby, and check link.commands.key_gap_s."
)


class Operator:
    """Call `perform` as each event takes effect, and `tick` before each state if it is `busy`."""

    def __init__(self, settings: LinkSettings, link: Link, truth: State) -> None:
        self._commands, self._link, self._truth = settings.commands_in_use, link, truth
        self._by_keys = settings.setpoint == "keys" and not settings.emulated
        self._by_person = settings.needs_person
        self._switch: ModeSwitch | None = None
        self.busy = self._by_keys
        self._keyed = truth.heading  # the set-point that the autopilot should have by now
        self._pressed_s, self._corrections = -math.inf, 0
        self._reports_seen = 0
        self._checking = True  # one that was engaged already may have another set-point

    def perform(self, event: Event) -> None:
        commands, send = self._commands, self._link.send
        for name, value in event.operations():
            command = getattr(commands, name)
            if command and name in ("engage", "standby"):
                self._switch = ModeSwitch(commands, self._link.inbox.states, send, name == "engage")
                self.busy = True
            elif command:
                send(messages(command, value))
        if event.send is not None:
            send(messages(event.send))

    def take_over(self) -> float:
        """Hand steering has ended. Returns how long the autopilot may rightly take to hear so."""
        in_force, rudder = self._link.inbox.in_force, self._link.rudder
        # Until its first order the rudder stays, and does not go back to the one before standby.
        in_force["rudder"] = self._truth.rudder if rudder and rudder.unit else 0.0
        self._keyed = self._truth.heading
        return (
            PERSON_S if self._by_person else self._commands.confirm_s * bool(self._commands.engage)
        )

    def tick(self, by_hand: bool) -> None:
        time_s = self._truth.time
        progress = self._switch.step(time_s) if self._switch else "confirmed"
        if progress in ("confirmed", "refused"):
            self._switch, self.busy = None, self._by_keys
        if progress == "unconfirmed" and self._switch and not self._switch.tries:
            self._link.inbox.misinformed(
                "The autopilot did not report its mode, so the key that toggles it was not sent. "
                "Give the pattern of its mode in link.states.engaged."
            )
        if self._by_keys and not by_hand and progress != "waiting":
            self._press_keys(time_s)

    def _press_keys(self, time_s: float) -> None:
        commands, inbox, since_s = self._commands, self._link.inbox, time_s - self._pressed_s
        is_news, self._reports_seen = (
            inbox.setpoint_reports > self._reports_seen,
            inbox.setpoint_reports,
        )
        if since_s < commands.key_gap_s - 1e-6:
            return
        if key := commands.key_toward(short_way(self._truth.setpoint - self._keyed) / DEG):
            self._link.send(messages(key.send))
            self._keyed += key.turn_deg * DEG
            self._pressed_s, self._checking = time_s, True
            if not inbox.setpoint_reports:
                inbox.hint("keys unchecked", KEYS_UNCHECKED)
        # Only the first report after the presses: a later change is the autopilot's own fault.
        elif self._checking and is_news and since_s >= commands.confirm_s:
            self._checking, reported = False, (inbox.reported_setpoint_deg or 0.0) * DEG
            off_deg = short_way(self._truth.setpoint - reported) / DEG
            if abs(off_deg) < MIN_LOST_DEG or not commands.key_toward(off_deg):
                self._corrections = 0
            elif self._corrections < MAX_CORRECTIONS:
                self._keyed, self._corrections = reported, self._corrections + 1
                inbox.hint(
                    "keys",
                    f"The autopilot's set-point was {abs(off_deg):.0f}° off after the key presses, "
                    "so more were sent. If it drops presses, raise link.commands.key_gap_s.",
                )
