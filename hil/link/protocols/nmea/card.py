"""The bench's end of NMEA through an I/O card: the virtual board, or the bridge.

The card passes the sentences on, and takes its own out. docs/bridge.md has those.
"""

import math
from collections.abc import Sequence
from enum import IntFlag

from hil.base.state import State
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.interface import STEERING_CHANNEL, Context
from hil.link.protocols.nmea.bench import NmeaBench
from hil.link.protocols.nmea.framing import frame
from hil.link.protocols.nmea.keys import NmeaKeys
from hil.link.protocols.nmea.other_traffic import OtherTraffic
from hil.link.protocols.nmea.pin_logic import OUTPUT_STATES, PinLogic
from hil.link.protocols.nmea.pins import PinSettings
from hil.link.settings import NoOrderCause

MIN_SILENCE_S, SILENT_TICKS = 1.0, 3
MAX_BEHIND_S, MAX_BEHIND_TICKS = 0.1, 2


class Flag(IntFlag):
    """As in firmware_stub/bridge/card.h."""

    NOT_WIRED = 1
    OVERFLOW = 2
    BENCH_SILENT = 4
    NO_RECEIVER = 8
    NOT_DRIVEN = 16


_BENCH_FAULTS = {
    Flag.NOT_WIRED: "The bridge restarted during the trial. Check its USB cable and its supply.",
    Flag.OVERFLOW: "The sentences did not fit the autopilot's baud rate, and some were lost. Give "
    "that rate as link.pins.baud, and send less with link.send_hz.",
    Flag.BENCH_SILENT: "The bridge got nothing from the bench for a while, and set both end "
    "switches. Check its USB cable, and this computer's load.",
}
_HINTS = {
    Flag.NO_RECEIVER: "The firmware has not opened the serial port that link.pins.serial names, so "
    "it gets no heading. The virtual board has no SoftwareSerial.",
    Flag.NOT_DRIVEN: "The firmware never set the motor's pins as outputs. Check link.pins.",
}
NO_REPORTS = "The bridge stopped answering. Check its USB cable and its supply."
TOO_SLOW = (
    'The virtual board was slower than real time on this computer. Set loop.clock = "lockstep".'
)


def explain_no_report(inbox: Inbox) -> NoOrderCause:
    """Why a board's pins gave no order."""
    if not inbox.echoes:
        text = (
            "Something answers, but it is not the bridge. With link.pins, link.port must be a "
            "Mega that runs firmware_stub/bridge, and not the autopilot itself."
        )
        return NoOrderCause("no-bridge", [text, *inbox.troubles()])
    still_booting = "link.pins.boot_s has not passed. Raise link.connect_timeout_s."
    no_receiver = inbox.hints.get(_HINTS[Flag.NO_RECEIVER])
    return NoOrderCause("no-receiver" if no_receiver else "booting", [no_receiver or still_booting])


class CardBench(NmeaBench):
    def __init__(
        self,
        settings: NmeaKeys,
        context: Context,
        inbox: Inbox,
        faults: LinkFaults,
        traffic: OtherTraffic,
    ) -> None:
        super().__init__(settings, context, inbox, faults, traffic)
        pins = self._pins = settings.pins or PinSettings()
        self._logic = PinLogic(pins, context.rudder, settings.rudder_sign)
        self._period_s = 1 / context.rate_hz
        self._silence_s = max(MIN_SILENCE_S, SILENT_TICKS * self._period_s)
        silence_ms = round(1000 * self._silence_s)
        self._wiring = _sentence(
            "PHILW", pins.baud or 0, pins.serial, silence_ms, *self._logic.wiring()
        )
        self._is_wired = self._in_trial = False
        self._handlers |= {b"PHILM": self._take_report, b"PHILA": lambda _: None}
        if pins.has_motor:
            self._handlers.pop(b"ROR", None)
            self._has_rudder = False  # so HTD is only a report
        self._first_report_at = self._last_report_at = math.inf
        self.device_time_s = 0.0 if settings.steps_device else None
        self._ship_time_s = self._asked_s = 0.0
        self._ends_s: dict[int, float] = {}  # of the steps that the virtual board has yet to run

    def offer(self, state: State, now: float) -> bytes:
        step_us, self._in_trial = 0, state.time > 0
        if self.device_time_s is not None:
            now = self._asked_s
            if now - self.device_time_s > max(MAX_BEHIND_S, MAX_BEHIND_TICKS * self._period_s):
                self._inbox.misinformed(TOO_SLOW)
            step_us = self._step_us(state)
        elif self._in_trial and now - self._last_report_at > self._silence_s:
            self._inbox.misinformed(NO_REPORTS)
        self._inbox.sent(state.sequence)
        tick = _sentence("PHILP", state.sequence, step_us, *self._logic.inputs(state))
        return (b"" if self._is_wired else self._wiring) + super().offer(state, now) + tick

    def _step_us(self, state: State) -> int:
        """The board runs up to the next tick, so its order is for the step that the ship then
        takes. While ship time stands still, each state is worth one period."""
        passed_s, self._ship_time_s = state.time - self._ship_time_s, state.time
        before_s = self._asked_s
        self._asked_s += passed_s if passed_s > 0 else self._period_s
        self._ends_s[state.sequence] = self._asked_s
        return round(self._asked_s * 1e6) - round(before_s * 1e6)

    def _take_report(self, fields: Sequence[bytes]) -> None:
        numbers = [int(field) for field in fields[1:] if field.isdigit()]
        states, times = numbers[3::2], numbers[4::2]
        is_whole = len(numbers) == len(fields) - 1 == 3 + 2 * len(times)
        if not is_whole or max(states, default=0) >= OUTPUT_STATES:
            return self._inbox.reject("bad report", "Upload this release's bridge sketch.")
        sequence, flags, pulse_us = numbers[:3]
        self._is_wired = not flags & Flag.NOT_WIRED
        if flags or self._inbox.hints:
            self._take_flags(flags)
        if self.device_time_s is None:
            self._last_report_at = self._inbox.now
            self._first_report_at = min(self._first_report_at, self._inbox.now)
            time_s = self._inbox.now - self._first_report_at
        else:
            time_s = self.device_time_s = self._ends_s.pop(sequence, self.device_time_s)
        is_receiving = self._is_wired and (self._in_trial or not flags & Flag.NO_RECEIVER)
        if self._pins.has_motor and is_receiving and time_s >= self._pins.boot_s:
            self._take_outputs(dict(zip(states, times, strict=True)), pulse_us, time_s)
        self._inbox.echo(sequence)

    def _take_outputs(self, times: dict[int, int], pulse_us: int, time_s: float) -> None:
        if self._pins.clutch:
            self._inbox.engaged(self._logic.is_clutched(times))
        self._inbox.order({STEERING_CHANNEL: self._logic.order(times, pulse_us, time_s)})

    def _take_flags(self, flags: int) -> None:
        for flag, reason in _BENCH_FAULTS.items():
            if flags & flag and self._in_trial:
                self._inbox.misinformed(reason)
        for flag, hint in _HINTS.items():  # each stands only for as long as its flag does
            self._inbox.hints.pop(hint, None)
            if flags & flag and (self._pins.has_motor or flag != Flag.NOT_DRIVEN):
                self._inbox.hint(hint, hint)


def _sentence(address: str, *fields: int) -> bytes:
    return frame(",".join(map(str, (address, *fields))).encode())
