"""Listens beside the protocol for what names the device, and for signs that it restarted."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hil.link.device import banners
from hil.link.device.banners import MAX_SIGHTINGS, Pause, Sighting, StartLine, StartLines, TextLines
from hil.link.device.counters import BOOT_COUNT, UPTIME, BootCount, Uptime
from hil.link.inbox import Inbox
from hil.link.protocols.interface import Message
from hil.link.settings import LinkSettings
from hil.link.states import matches

VERSION = "version"
SAME_RESTART_S = 1.0
ANSWER_S = 3.0
CUT_OFF_S = 0.05  # of silence within a line
# How much longer than usual a pause must be. In lockstep a busy computer makes pauses too.
EXTRA_PAUSE_S = {False: 0.04, True: 0.25}
LINE_BYTES = 100  # a board may stop steering while it prints this much

# Whether, between two ship times, the bench did what may make an autopilot pause and print.
Provoked = Callable[[float, float], bool]


class Restarts(NamedTuple):
    shown: list[Sighting]  # one for each restart, in order
    doubtful: list[Sighting]


class DeviceWatch:
    """It outlives a link. Only what comes between `begin_trial` and `end_trial` counts."""

    def __init__(self, settings: LinkSettings, lockstep: bool) -> None:
        self.identity: dict[str, str] = {}
        self.heard_at = -math.inf
        self.certain: list[Sighting] = []
        self.pause = Pause(0.0, math.nan)  # the one that has not ended
        self._settings, self._lockstep = settings, lockstep
        names = settings.received_signals()
        counters: dict[str, Uptime | BootCount] = {UPTIME: Uptime(), BOOT_COUNT: BootCount()}
        self.counters = {name: each for name, each in counters.items() if name in names}
        self._versions = [name for name in names if name.partition("_")[0] == VERSION]
        self._has_patterns = bool(settings.banner or settings.version_line)
        self._text, self._start = TextLines(), StartLines()
        self._learning, self._in_trial, self._line_began_before = True, False, False
        self._has_greeted = self._may_have_restarted = False
        self._orders = self._unanswered = 0
        self._echo: int | None = None
        self._pauses_s: deque[float] = deque(maxlen=200)

    @property
    def has_sure_sign(self) -> bool:
        """One that is more than a greeting to each new connection."""
        return bool(self.counters or self._settings.banner or self._has_greeted)

    @property
    def has_sign(self) -> bool:
        return self.has_sure_sign or bool(self._start.lines)

    @property
    def has_doubts(self) -> bool:
        """Whether a start-up line has come since the last order."""
        latest = (line.sightings[-1] for line in self._start.lines.values() if line.sightings)
        return any(each.pause is self.pause for each in latest)

    def begin_trial(self, now: float) -> None:
        self._learning, self._in_trial = False, True
        self._line_began_before = bool(self._text.unfinished)
        self._orders = self._unanswered = 0  # as the inbox's counts are
        self.pause = Pause(0.0, now)

    def hear(self, data: bytes, messages: Sequence[Message], inbox: Inbox, time_s: float) -> None:
        """After the protocol has had the data, and found these messages in it."""
        now, before = inbox.now, self.heard_at
        self.heard_at = now
        if now - before > self.pause.silent_s:
            self.pause.silent_s = now - before
        foreign = len(data)
        for _, frame in messages:
            foreign -= len(frame)
        if foreign or self._has_patterns or self._text.unfinished:
            for line, last_part in self._text.feed(data, now > before + CUT_OFF_S):
                self._take_version(line)
                was_cut = last_part != line and self._is_known(last_part)
                self._take_line(last_part if was_cut else line, messages, inbox, time_s)
        if self.counters or self._versions:
            self._read_signals(inbox, time_s)
        if inbox.polled_echo != self._echo:
            self._take_echo(inbox, time_s)
        if self._may_have_restarted:
            inbox.states.mode_is_stale, self._may_have_restarted = True, False
        if inbox.orders != self._orders:
            self._orders, self._learning = inbox.orders, False
            if self._in_trial and inbox.orders:
                self._line_began_before = False  # the end of a binary frame only looked like one
                self.pause.seconds = seconds = now - self.pause.since
                self._pauses_s.append(seconds)
                self.pause = Pause(time_s, now)

    def timers_due(self, end_s: float) -> list[float]:
        """The times until which to listen, to rule out that a greeting comes on a timer."""
        due = (line.next_on_a_timer() for line in self._start.lines.values())
        return [each[1] for each in due if each and each[0] <= end_s]

    def end_trial(self, is_provoked: Provoked, end_s: float, now: float) -> Restarts:
        """`end_s` is the ship time of the last tick."""
        self._in_trial = False
        shown, doubtful = list(self.certain), []
        for line in self._start.lines.values():
            if restarts := self._restarts_shown(line, is_provoked, end_s, now):
                shown += restarts
            elif len(line.sightings) == 1 and line.first_at is not None:
                doubtful += line.sightings
        merged: list[Sighting] = []
        for each in sorted(shown, key=lambda each: each.now):
            last = merged[-1] if merged else None
            if not last or (each.pause is not last.pause and each.now > last.now + SAME_RESTART_S):
                merged.append(each)
        return Restarts(merged, doubtful)

    def _restarts_shown(
        self, line: StartLine, is_provoked: Provoked, end_s: float, now: float
    ) -> list[Sighting]:
        seen, long_s = line.sightings, self._long_pause_s()
        unprovoked = [each for each in seen if not is_provoked(each.pause.after_s, each.at_s)]
        if line.comes_in_pauses(long_s, None) and not line.is_report:
            # A fault or a command may also crash a board, which then falls wholly silent.
            fell_silent = all(each.pause.silent_s >= long_s for each in seen)
            asks = bool(self._settings.start_and_end["link.at_start"])
            was_asked_for = line.first_at is None or (asks and seen[0].may_be_answer)
            is_banner = banners.says_it_boots(line.text) or (line.is_greeting and not was_asked_for)
            return seen if is_banner and fell_silent else unprovoked
        # Many autopilots start in standby, and then no order ends the pause.
        never_resumed = line.is_greeting and line.comes_in_pauses(long_s, now - self.pause.since)
        # A small processor restarts between two ticks.
        due = line.next_on_a_timer()
        is_on_no_timer = due is not None and due[0] <= end_s and due[1] <= now
        return unprovoked if never_resumed or is_on_no_timer or line.announces_a_start() else []

    def _long_pause_s(self) -> float:
        if not (self._settings.timeout_s and self._pauses_s):
            return math.inf  # an autopilot that speaks only on a change pauses at any time
        usual_s = sorted(self._pauses_s)[int(0.9 * (len(self._pauses_s) - 1))]
        printing_s = self._settings.line_time_s(LINE_BYTES, of_orders=True)
        return max(1.8 * usual_s, usual_s + EXTRA_PAUSE_S[self._lockstep]) + printing_s

    def _take_version(self, line: str) -> None:
        if pattern := self._settings.version_line:
            version = line if matches(pattern, line) else ""
        else:
            version = "".join(line.partition(banners.BANNER_SENTENCE)[1:])
        if version:
            self.identity.setdefault(VERSION, banners.without_checksum(version))

    def _is_banner(self, line: str) -> bool:
        return matches(self._settings.banner, line) or banners.is_reset_message(line)

    def _is_known(self, line: str) -> bool:
        return self._is_banner(line) or self._start.sightings_of(line) is not None

    def _take_line(
        self, line: str, messages: Sequence[Message], inbox: Inbox, time_s: float
    ) -> None:
        settings, in_trial = self._settings, self._in_trial and not self._line_began_before
        self._line_began_before = False
        if self._is_banner(line):
            self._has_greeted = True
            self._record_restart(f'it sent "{line}"' if in_trial else "", time_s)
        elif settings.banner or any(line.encode() in frame for _, frame in messages):
            return
        elif self._learning:
            self._start.learn(line, self.heard_at)
        elif in_trial:
            # A board that was running when the port opened has not greeted before.
            if banners.says_it_boots(line) or matches(settings.version_line, line):
                self._start.add(line, None)
            if (sightings := self._start.sightings_of(line)) is not None:
                evidence = f'it sent its start-up line "{line}"'
                asked = inbox.now < inbox.commanded_at + ANSWER_S
                sightings.append(Sighting(evidence, time_s, inbox.now, self.pause, line, asked))
                self._may_have_restarted = True

    def _read_signals(self, inbox: Inbox, time_s: float) -> None:
        for name, counter in self.counters.items():
            if not math.isnan(value := inbox.signals[name]):
                self._record_restart(counter.restart_shown(value, inbox.now), time_s)
        for name in self._versions:
            # A device that writes its registers one by one may not have set this one yet.
            if self.identity.get(name, "0") == "0" and not math.isnan(value := inbox.signals[name]):
                self.identity[name] = f"{value:.{10 if value % 1 == 0 else 7}g}"

    def _take_echo(self, inbox: Inbox, time_s: float) -> None:
        """An echo register that is cleared while requests go unanswered."""
        before, self._echo = self._echo, inbox.polled_echo
        unanswered = inbox.rejected["no reply"] + inbox.rejected["noise"]
        was_silent, self._unanswered = unanswered > self._unanswered, unanswered
        # Sequence 0 itself comes after the handshake's high numbers, and when they wrap round.
        if was_silent and self._echo == 0 and before and before <= (inbox.last_sent or 0):
            evidence = f"it stopped answering, and then its echo had fallen from {before} to 0"
            self._record_restart(evidence, time_s)

    def _record_restart(self, evidence: str, time_s: float) -> None:
        if evidence and self._in_trial and len(self.certain) < MAX_SIGHTINGS:
            self.certain.append(Sighting(evidence, time_s, self.heard_at, self.pause))
            self._may_have_restarted = True
