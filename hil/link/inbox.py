"""What the bench has heard from the autopilot, and the rules for believing it.

Every protocol reports here, so the same orders count as valid and as fresh on all of them.
"""

import math
from array import array
from collections import Counter
from collections.abc import Iterable

from hil.base.state import SEQUENCES, Order
from hil.link.faults import LinkFaults
from hil.link.protocols.interface import Context
from hil.link.states import States, matches

JUNK = "junk bytes"
CORRUPT_TAKEN = "corrupt frame taken"
SAME_ANSWER_S = 0.05  # lines this close together answer one frame


class Inbox:
    def __init__(
        self,
        context: Context,
        faults: LinkFaults,
        signals: Iterable[str],
        rudder_sign: int,
        timeout_s: float,
        states: States,
    ) -> None:
        self.now = 0.0  # the link sets this before it calls the protocol
        self.in_force: dict[str, float] = {channel.name: 0.0 for channel in context.channels}
        self.orders = 0
        self.clipped = 0
        self.rejected: Counter[str] = Counter()
        self.advice: dict[str, str] = {}
        self.last_echo: int | None = None  # only ever a sequence sent in this trial
        self.last_sent: int | None = None
        self.last_answered: int | None = None  # as `last_echo`, however late it came
        self.echoes = False  # whether the autopilot has echoed anything at all
        self.echo_trouble = ""  # why orders count as silence at present
        self.reply_s = math.nan
        self.signals = dict.fromkeys(signals, math.nan)
        self.heard_counts = dict.fromkeys(context.listen_for, 0)
        self.reported_setpoint_deg: float | None = None
        self.setpoint_reports = 0
        self.states = states
        self.bench_fault = ""
        self.commanded_at = -math.inf  # when a line or write of the user's last went out
        self.lost_command = ""  # why a command of the trial's may not have been taken
        self.hints: dict[str, str] = {}

        self._channels = {channel.name: channel for channel in context.channels}
        self._to_si = {channel.name: channel.to_si for channel in context.channels}
        if context.rudder:
            self._to_si[context.rudder.name] *= rudder_sign
        self._oldest_echo_s = (not context.lockstep and timeout_s) or math.inf
        self._faults = faults
        self._sent_at = array("d", [math.nan]) * SEQUENCES
        self.polled_echo: int | None = None
        self._held: Order | None = None
        self._heard_at = dict.fromkeys(context.listen_for, math.nan)
        self._first_order_at = math.inf

    @property
    def link_is_up(self) -> bool:
        """A valid order has come and, if the autopilot echoes, an echo of this trial's sequence."""
        return self.orders > 0 and (self.last_echo is not None or not self.echoes)

    @property
    def is_engaged(self) -> bool:
        return bool(self.states.engaged)

    @property
    def warns(self) -> bool:
        """The autopilot has an alarm, or says that it is not steering."""
        alarm = self.signals.get("alarm", self.states.values.get("alarm", 0.0))
        return alarm > 0 or self.states.engaged is False

    @property
    def reads_lines(self) -> bool:
        """Whether `heard` has any use for them."""
        return bool(self.heard_counts) or self.states.reads_lines

    @property
    def rejected_messages(self) -> bool:
        return any(cause != JUNK for cause in self.rejected)

    def sent(self, sequence: int) -> None:
        """The protocol is putting this sequence number on the wire."""
        self._sent_at[sequence], self.last_sent = self.now, sequence

    def order(self, values: Order, hint: str = "") -> None:
        """An order for some or all channels, in wire units. `hint` explains an absurd one."""
        for name, value in values.items():
            channel = self._channels[name]
            if not math.isfinite(value):
                return self.reject("not a number", f"The {name} order was {value}. {hint}")
            if abs(value) > channel.plausible:
                beyond = f"A {name} order of {value:g} is beyond ±{channel.plausible:g}."
                return self.reject("implausible", f"{beyond} {hint}")
        if self.echo_trouble:
            self._held = {**(self._held or {}), **values}  # until its echo shows if it is fresh
        else:
            self._deliver(values)

    def echo(self, sequence: int) -> None:
        """The autopilot has answered this sequence. It follows the order that it belongs to."""
        self.echoes = True
        held, self._held = self._held, None
        age = self.now - self._sent_at[sequence] if 0 <= sequence < SEQUENCES else math.nan
        if math.isnan(age):
            self.echo_trouble = f"The autopilot echoes {sequence}, which this trial has not sent."
            return
        self.last_answered = sequence
        if age > self._oldest_echo_s:
            self.echo_trouble = (
                f"Its orders answer frames more than {self._oldest_echo_s:g} s old, so frames are "
                "queueing. Send fewer (link.send_hz or link.poll_hz), or read them faster."
            )
        else:
            self.echo_trouble = ""
            if sequence != self.last_echo:
                self.last_echo, self.reply_s = sequence, age
            if held:
                self._deliver(held)

    def polled(self, values: Order, echo: int, hint: str = "") -> None:
        """An order read from registers with its echo. It is new only if the echo has moved.

        The first reading may be left over from an earlier trial, so it never counts.
        """
        self.echoes = True
        previous, self.polled_echo = self.polled_echo, echo
        if previous is None or echo == previous:
            self.echo_trouble = (
                f"The device answers, but its echo stays at {echo}: "
                "its control task is not running, or does not copy the sequence."
            )
            return
        self.echo(echo)
        if not self.echo_trouble:
            self.order(values, hint)

    def reject(self, cause: str, advice: str = "", count: int = 1) -> None:
        """Count a bad message. `cause` comes from a fixed set; `advice` is safe to print."""
        self.rejected[cause] += count
        if advice:
            self.advice[cause] = advice.strip()

    def misinformed(self, reason: str) -> None:
        """The bench could not tell the autopilot the truth, so the trial cannot judge it."""
        self.bench_fault = self.bench_fault or reason

    def command_lost(self, reason: str) -> None:
        """A change of mode is confirmed by the mode itself, and sent again if need be."""
        if not self.states.mode_change_pending:
            self.lost_command = self.lost_command or reason

    def hint(self, topic: str, sentence: str) -> None:
        """Something odd that is no reason to reject. It is shown if the trial fails."""
        self.hints.setdefault(topic, sentence)

    def signal(self, name: str, value: float) -> None:
        self.signals[name] = value
        self.states.signal(name, value)

    def setpoint(self, heading_deg: float) -> None:
        """The autopilot reports the true heading that it steers for."""
        if math.isfinite(heading_deg):
            self.reported_setpoint_deg = heading_deg % 360
            self.setpoint_reports += 1

    def engaged(self, engaged: bool) -> None:
        self.states.report("engaged", engaged)

    def heard(self, line: str) -> bool:
        """Take a good line. Returns whether a criterion waits for it, or it shows a state."""
        awaited = [pattern for pattern in self.heard_counts if matches(pattern, line)]
        for pattern in awaited:
            self.heard_counts[pattern] += 1
            self._heard_at[pattern] = self.now
        return (self.states.reads_lines and self.states.line(line)) or bool(awaited)

    def keep_standing(self) -> None:
        """Count 1 for a sentence that came with or after the first order, and 0 for one that came
        only while the autopilot started up."""
        for pattern, last in self._heard_at.items():
            self.heard_counts[pattern] = int(last > self._first_order_at - SAME_ANSWER_S)

    def forget_counts(self) -> None:
        self.orders = self.clipped = 0
        self.reply_s = math.nan
        self.rejected.clear()
        self.advice.clear()
        self.hints.clear()

    def troubles(self) -> list[str]:
        """Sentences on why orders may not have counted."""
        rejects = [
            f"Rejected as {cause}: {count}. {self.advice.get(cause, '')}".strip()
            for cause, count in self.rejected.most_common()
        ]
        return [self.echo_trouble, *rejects] if self.echo_trouble else rejects

    def release_delayed(self) -> None:
        """Take the orders whose injected delay has run out."""
        for values in self._faults.pass_on((), self._lose):
            self._take(values)

    def _deliver(self, values: Order) -> None:
        if not self._faults:
            return self._take(values)
        for passed in self._faults.pass_on((values,), self._lose):
            self._take(passed)

    def _lose(self, values: Order) -> None:
        self.reject("injected fault")

    def _take(self, values: Order) -> None:
        if not self.orders:
            self._first_order_at = self.now
            self.states.forget_start_up()
        self.orders += 1
        for name, value in values.items():
            self.in_force[name] = value * self._to_si[name]
            if abs(value) > self._channels[name].limit:
                self.clipped += 1
