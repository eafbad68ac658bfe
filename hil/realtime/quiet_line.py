"""When to send nothing to an autopilot that has not answered, so that a bootloader gives up.

Opening the port resets many boards, and each byte restarts the time-out of some bootloaders.
A Mega 2560's ends in under a second if it gets no byte, but needs up to 9 s once it has had one.
So the bench sends one frame, and then takes turns: quiet for a short time, send, quiet for long.
"""

import math

from hil.link.keys import PYTHON
from hil.link.link import Link
from hil.link.link_diagnosis import HEARD_BYTES
from hil.link.settings import LinkSettings

SHORT_QUIET_S = 2.0
MIN_SEND_S = 1.0  # after each quiet time, and before the time-out
MIN_QUIET_S = 1.0  # a shorter one would outlast no bootloader
ANSWER_S = 0.5  # bytes that come later than this in a quiet time are no answer to the bench
BANNER_END_S = 1.2  # longer than the step of a bootloader's countdown


class QuietLine:
    """Sets `link.quiet`. Junk is no answer, since bootloaders send that too."""

    def __init__(self, link: Link, settings: LinkSettings, now: float) -> None:
        self._link, self._settings, self._heard = link, settings, b""
        has_no_board = settings.emulated or settings.port_kind == PYTHON
        self.is_over = has_no_board or settings.steps_device or not settings.boot_quiet_s
        self._deadline = now + settings.connect_timeout_s
        self._next_quiet_s = min(SHORT_QUIET_S, settings.boot_quiet_s)
        # A program that has just been started needs a moment to open its port.
        self._send_s = MIN_SEND_S if settings.command else 0.0
        self._sending_since = self._quiet_since = self._quiet_until = self._full_until = math.inf
        self._received = 0

    def end_by(self, deadline: float) -> None:
        self._deadline = min(self._deadline, deadline)
        self._full_until = min(self._full_until, deadline - MIN_SEND_S)
        self._quiet_until = min(self._quiet_until, self._full_until)

    def keep_quiet(self, seconds: float, start: float) -> None:
        self._quiet_since = start
        self._quiet_until = self._full_until = start + seconds
        self._link.quiet = not self.is_over

    def update(self, now: float, line_free_at: float) -> None:
        """Call after each wait on the link, before the tap's entries are taken."""
        if self.is_over:
            return
        link = self._link
        if link.tap.bytes_received != self._received:
            self._received = link.tap.bytes_received
            if self._is_answered():
                self.is_over, link.quiet = True, False
                return
            if now > self._quiet_since + ANSWER_S:  # perhaps firmware that greets as it starts
                self._quiet_until = min(now + BANNER_END_S, self._full_until)
        if link.quiet:
            if now >= self._quiet_until:
                link.quiet, self._sending_since = False, now
        elif link.tap.bytes_sent:
            self._sending_since = min(self._sending_since, now)
            if now >= self._sending_since + self._send_s:
                self._begin_quiet(max(now, line_free_at))

    def _is_answered(self) -> bool:
        inbox = self._link.inbox
        if inbox.orders or inbox.echoes or inbox.is_engaged:
            return True
        self._heard = (self._heard + self._link.tap.unread_input())[-HEARD_BYTES:]
        return bool(self._settings.recognises(self._heard))

    def _begin_quiet(self, start: float) -> None:
        seconds = min(self._next_quiet_s, self._deadline - MIN_SEND_S - start)
        if seconds < min(MIN_QUIET_S, self._next_quiet_s):
            self._send_s = math.inf
            return
        self.keep_quiet(seconds, start)
        self._link.tap.remark(f"no answer: quiet for up to {seconds:.1f} s, for a bootloader")
        if seconds <= SHORT_QUIET_S < self._settings.boot_quiet_s:
            self._send_s, self._next_quiet_s = MIN_SEND_S, self._settings.boot_quiet_s
        else:  # some autopilots need a steady heading for a while before they speak
            self._send_s, self._next_quiet_s = max(MIN_SEND_S, seconds), 2 * seconds
