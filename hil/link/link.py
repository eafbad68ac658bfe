"""The bench's end of a link: one protocol on one port. Nothing here waits past its time-out."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import perf_counter

from hil.base.errors import HilError
from hil.base.state import State
from hil.base.system import select_on_time
from hil.link.answer_spin import AnswerSpin
from hil.link.datagram_lines import DatagramLines
from hil.link.faults import LinkFaults
from hil.link.inbox import JUNK, Inbox
from hil.link.ports.interface import Port
from hil.link.protocols.interface import Context, Message, OneMessage
from hil.link.settings import LinkSettings
from hil.link.tap import MAX_UNFINISHED_BYTES, WireRecorder

READ_BYTES = 4096
JUNK_ADVICE = "They are noise, or a flood that the trial has no use for. See wire.log."
CLOSING_S = 2.0
NOT_WRITTEN = (math.nan, math.nan)
_RETRY_S = 0.001
_SPLIT_S = 0.0003
_LAST_ECHO_S = 0.05


class Sender:
    """A frame goes out whole or is lost whole, so a slow reader never gets half of one."""

    def __init__(self, port: Port) -> None:
        self.lost_frames = 0
        self._port, self.unsent, self._held_until = port, b"", 0.0

    def send(self, frame: bytes, must_send: bool = False, cut: int | None = None) -> bool:
        """Whether the frame was taken. With `must_send` it waits for room, and is never lost. What
        follows a `cut` goes out a moment later."""
        if self.unsent:
            self._held_until = 0.0
            self.retry()
        taken = 0 if self.unsent else self._port.write(frame[:cut])
        if cut:
            self._held_until = perf_counter() + _SPLIT_S
        if not taken and not must_send:
            self.lost_frames += 1
            return False
        self.unsent += frame[taken:]
        return True

    def retry(self) -> float:
        """Write what is left of a frame. Returns how soon to call again."""
        if self.unsent:
            if (held_s := self._held_until - perf_counter()) > 0:
                return held_s
            self.unsent = self.unsent[self._port.write(self.unsent) :]
        return _RETRY_S if self.unsent else math.inf


class Link:
    def __init__(
        self, port: Port, settings: LinkSettings, context: Context, tap: WireRecorder, seed: int = 0
    ) -> None:
        self.port, self.tap = port, tap
        self.to_autopilot = LinkFaults(seed, "to-pilot")
        self.from_autopilot = LinkFaults(seed, "from-pilot")
        self.inbox = settings.new_inbox(context, self.from_autopilot)
        self.sender = Sender(port)
        self._spin = AnswerSpin(port.is_silent) if context.lockstep else None
        self._side = settings.bench_side(context, self.inbox, self.to_autopilot)
        self._unexplained, self._offered_at = b"", -math.inf
        self._ends_program = bool(settings.command)
        self.rate_hz, self.rudder = context.rate_hz, context.rudder
        self.last_state: State | None = None
        self.listener: Callable[[bytes, list[Message], Inbox, float], None] | None = None
        self.quiet = False  # while set, the protocol does not poll or repeat a request
        tap.binary = settings.binary
        is_udp = not settings.emulated and settings.order_port_kind == "udp"
        classifier = settings.line_classifier(context) if is_udp else None
        self._datagrams = DatagramLines(classifier) if classifier else None

    def clock(self) -> float:
        """The time that passes for the autopilot: the wall's, or a virtual board's own."""
        device_time_s = self._side.device_time_s
        return perf_counter() if device_time_s is None else device_time_s

    def offer(
        self, state: State, now: float, hold: Callable[[], None] | None = None
    ) -> tuple[float, float]:
        """Returns when the frame's write began and ended, or `NOT_WRITTEN`. With `hold`, which is
        called between making the frame and writing it, `now` is when that will return."""
        self.inbox.now, self._offered_at, self.last_state = now, now, state
        frame = self._side.offer(state, now)
        cut = self.to_autopilot.cut(frame) if self.to_autopilot.active else None
        if hold:
            hold()
        began = perf_counter()
        taken = frame and self.sender.send(frame, False, cut)  # first: the log must not delay it
        written = (began, perf_counter()) if taken else NOT_WRITTEN
        if junk := self.tap.tick(now):
            self.inbox.reject(JUNK, JUNK_ADVICE, junk)
        if taken:
            self.tap.sent(now, frame)
        return written

    def begin(self) -> bool:
        """Send the user's opening lines or writes. Returns whether any went out just now."""
        now = self.inbox.now = perf_counter()
        self._send(opening := self._side.begin(now), now)
        if opening:
            self.inbox.commanded_at = now
        return bool(opening)

    def send(self, messages: Sequence[OneMessage]) -> None:
        """The user's lines, frames or writes, once."""
        now = self.inbox.now = self.inbox.commanded_at = perf_counter()
        self._send(self._side.send(messages, now), now, must_send=True)

    def serve(self, timeout_s: float, also: Sequence[int] = (), limit: int = READ_BYTES) -> bool:
        """Wait for the port once, and handle at most `limit` bytes from it.

        Returns whether one of the descriptors in `also` is readable.
        """
        side = self._side
        if side.wake_at < math.inf and not self.quiet:
            timeout_s = min(timeout_s, side.wake_at - perf_counter())
        if self.sender.unsent:
            timeout_s = min(timeout_s, self.sender.retry())
        if timeout_s > 0 and self._spin:
            self._spin.wait()
        # A mere look must not sleep. But before a time-out, a reply that is on its way counts.
        if timeout_s <= 0 and perf_counter() < side.wake_at and self.port.is_silent():
            readable, other = False, bool(select_on_time(also, (), (), 0.0)[0])
        else:
            readable, other = self.port.wait(timeout_s, also)
        now = self.inbox.now = perf_counter()
        if readable and (data := self.port.read(limit)):
            self._receive(data, now)
        # After reading, since the awaited reply may have been there.
        if now >= side.wake_at and not self.quiet:
            self._send(side.wake(now), now)
        return other

    def end(self) -> bool:
        """Send the user's closing lines or writes, if any. Returns whether they got out."""
        is_idle = self._ends_program and self._await_last_echo()
        now = self.inbox.now = perf_counter()
        closing, self.quiet = self._side.end(now), False
        if is_idle and not closing and self._side.finished:
            self.port.discard_output()
        self.tap.flush()
        try:
            self._send(closing, now, must_send=True)
            while (closing and self.sender.unsent) or not self._side.finished:
                if perf_counter() > now + CLOSING_S:
                    return False
                self.serve(0.01)
        except HilError:  # the port may be what ended the trial
            return False
        finally:
            self.tap.flush()
        return True

    def _await_last_echo(self) -> bool:
        """Whether the autopilot has dealt with all that it was sent."""
        inbox, until = self.inbox, perf_counter() + _LAST_ECHO_S
        if not inbox.echoes or inbox.commanded_at >= self._offered_at:
            return False
        with suppress(HilError):
            while inbox.last_answered != inbox.last_sent and (left := until - perf_counter()) > 0:
                self.serve(left)
        return inbox.last_answered == inbox.last_sent

    def _receive(self, data: bytes, now: float) -> None:
        side = self._side
        if self._datagrams:
            data += self._datagrams.missing_end(data)
        before = self._news() if side.messages is None else ()
        reply = side.receive(data, now)
        messages = self._as_one_message(data, before) if side.messages is None else side.messages
        self.tap.received(now, data, messages)
        if self.listener:
            self.listener(data, messages, self.inbox, self.to_autopilot.time)
        messages.clear()
        if reply:
            self._send(reply, now)

    def _news(self) -> tuple[object, ...]:
        """Values that change when the inbox is told something."""
        inbox = self.inbox
        reports = inbox.is_engaged, inbox.reported_setpoint_deg, *inbox.signals.values()
        return inbox.orders, inbox.last_echo, *inbox.heard_counts.values(), *reports

    def _as_one_message(self, data: bytes, before: tuple[object, ...]) -> list[Message]:
        """For a protocol that does not list its messages. Its kind is what it changed."""
        read = self._unexplained[-MAX_UNFINISHED_BYTES:] + data
        changes = zip(before, self._news(), strict=True)
        kind = tuple(n for n, (old, new) in enumerate(changes) if old is not new and old != new)
        self._unexplained = b"" if kind else read
        return [(kind, read)] if kind else []

    def _send(self, frame: bytes, now: float, must_send: bool = False) -> None:
        if frame and self.sender.send(frame, must_send):
            self.tap.sent(now, frame)
