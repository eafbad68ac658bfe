"""The bench's end of a Modbus link, as the client."""

import math
from collections import deque
from collections.abc import Sequence

from hil.base.state import State
from hil.link.faults import LinkFaults
from hil.link.inbox import CORRUPT_TAKEN, Inbox
from hil.link.protocols.interface import BenchSide, Context, OneMessage
from hil.link.protocols.modbus.bench_data import OrderReader, StateWriter
from hil.link.protocols.modbus.client import ModbusClient
from hil.link.protocols.modbus.exchange import Request, encode_request
from hil.link.protocols.modbus.framing import ModbusFrame
from hil.link.protocols.modbus.register_map import ModbusKeys, as_write

_QUIET_AFTER_IGNORED_S = 0.02
_TRAFFIC_EVERY_S, _CORRUPT_EVERY_S = 10.0, 2.0
_QUICK_TRAFFIC_EVERY_S, _QUICK_TRAFFIC_FRAMES = 1.0, 40  # enough to fill a count of errors
_STEERED_BY = ("setpoint", "heading")  # the first that a frame has is corrupted


class BenchClient(ModbusClient, BenchSide):
    """Writes each state to the device, then reads its order."""

    def __init__(
        self, settings: ModbusKeys, context: Context, inbox: Inbox, faults: LinkFaults
    ) -> None:
        super().__init__(settings, settings.update_period_s(context), inbox.reject)
        self.messages = self._framing.messages = []
        layout = settings.layout(context)
        self._inbox, self._faults = inbox, faults
        self._writer = StateWriter(settings, context, inbox, faults)
        self._reader = OrderReader(settings, context, layout, inbox)
        self._whole = settings.exchange(layout)
        self._reads = settings.reads(layout)
        self._echo = layout.from_pilot.get("echo")
        has_crc = not self._framing.numbered and bool(self._whole[0].write)
        self._writer.corrupt_on_wire = has_crc and not context.lockstep
        # In lockstep each tick must arrive, and each silence costs wall time.
        self._corrupts_copies = has_crc and context.lockstep
        self._to_corrupt = [layout.to_pilot[n] for n in _STEERED_BY if n in layout.to_pilot]
        self._state_waits = False
        self._again: Sequence[Request] = ()  # what to ask if no newer state comes first
        self._again_at = math.inf
        self._unanswered: int | None = None  # the newest sequence whose exchange failed
        self._corrupt_next = False
        self._to_ignore = b""  # the last frame sent, if the device must not answer it
        # The opening writes go first and are repeated until acknowledged, so `begin` has no work.
        self._commands = deque(settings.requests(settings.at_start))
        self._commanding = self._ended = False
        # These are not repeated: one whose reply is lost may be a key that toggles.
        self._once: deque[Request] = deque()
        self._sending_once: Request | None = None
        self._unacknowledged = ""

    def send(self, messages: Sequence[OneMessage], now: float) -> bytes:
        self._once += self._settings.requests(map(as_write, messages))
        return self._proceed(now)

    def offer(self, state: State, now: float) -> bytes:
        self._state_waits |= self._writer.offer(state)
        return self._proceed(now)

    def end(self, now: float) -> bytes:
        self._ended, self._commanding = True, False
        self._commands = deque(self._settings.requests(self._settings.at_end))
        self._waiting.clear()
        self._shorten_timeout(now)
        return self._proceed(now)

    @property
    def finished(self) -> bool:
        return not (self._commands or self._once or self._sending_once)

    def _next_exchange(self, now: float) -> Sequence[Request]:
        if self._once and (self._ended or not self._commands):
            self._sending_once, self._corrupt_next = self._once.popleft(), False
            return [self._sending_once]
        if self._commands:
            self._commanding, self._corrupt_next = True, False
            return [self._commands[0]]
        if self._ended:
            return ()
        if self._state_waits:
            self._state_waits, self._pause_s = False, 0.0
            self._corrupt_next = self._writer.is_corrupt
            self._writer.store(self.memory)
            return self._whole
        if now < self._again_at:
            self.wake_at = self._again_at
            return ()
        return self._again

    def _ask(self, request: Request, now: float) -> bytes:
        if self._corrupt_next:
            self._corrupt_next, self._again_at = False, math.inf
            self._waiting.clear()
            return self._send_unanswered(self._corrupted(request), request, now)
        if self._faults.active and (frame := self._extra_frame(request)):
            self._waiting.appendleft(request)
            return self._send_unanswered(frame, request, now)
        self._to_ignore = b""
        return super()._ask(request, now)

    def _handle_frame(self, frame: ModbusFrame, now: float) -> None:
        """Once a reply has been late, the next cannot be told from an answer to a frame that the
        device had to ignore."""
        if not (self._to_ignore and self._always_in_step):
            return super()._handle_frame(frame, now)
        unit, function = self._to_ignore[:2]
        if unit != self._settings.unit:
            advice = f"A request to unit {unit} was answered. Only a device of that number may."
            self._reject("unasked reply", advice)
        else:
            cause = CORRUPT_TAKEN if frame.body[0] == function else "unasked reply"
            self._reject(cause, "A frame with a wrong CRC was answered. A device must ignore it.")

    def _extra_frame(self, request: Request) -> bytes:
        """One that a fault puts before this request, if any is due."""
        faults = self._faults
        is_early = faults.hits["traffic"] < _QUICK_TRAFFIC_FRAMES
        if faults.hits_every("traffic", _QUICK_TRAFFIC_EVERY_S if is_early else _TRAFFIC_EVERY_S):
            # A read, which is harmless on a bus that really has that unit.
            unit = 246 if self._settings.unit == 247 else 247
            return self._framing.wrap(0, unit, encode_request(self._reads[0], ()))
        may_corrupt = self._corrupts_copies and request.write and not faults.corrupt_as_lost
        is_due = may_corrupt and faults.hits_every("corrupt", _CORRUPT_EVERY_S)
        return self._corrupted(request) if is_due else b""

    def _corrupted(self, request: Request) -> bytes:
        """The set-point or heading is hit, where that shows most, or else the CRC. The length is
        spared, so a device that frames by length stays in step."""
        frame = self._frame(request)
        start, end = len(frame) - 2, len(frame)
        if cells := next((f.cells for f in self._to_corrupt if f.cells[0] in request.write), None):
            start -= 2 * (request.write.stop - cells.start)
            end = min(start + 2 * len(cells), len(frame))
        return frame[:start] + self._faults.flip_bit(frame[start:end]) + frame[end:]

    def _send_unanswered(self, frame: bytes, like: Request, now: float) -> bytes:
        """A sound device ignores this frame, so only a silence follows it."""
        self._free_at = self.wake_at = now + self._line.time_of(like) + _QUIET_AFTER_IGNORED_S
        self._to_ignore = frame
        return self._framing.sending(frame)

    def _exchanged(self, whole: bool, now: float) -> None:
        if self._sending_once:
            if not whole:
                self._note_loss(self._sending_once)
            self._sending_once = None
        elif self._commanding:
            self._commanding = False
            if whole:
                self._commands.popleft()
            elif self._ended:  # try again, but let no failure hold up the write that disengages
                self._commands.rotate(-1)
        elif self._ended:
            return
        elif not whole:
            self._unanswered = self._writer.sequence
            self._again, self._again_at = self._whole, now
        else:
            if self._unacknowledged:  # only now: a device that hangs on a command has failed
                self._inbox.command_lost(self._unacknowledged)
                self._unacknowledged = ""
            self._reader.signals(self.memory)
            self._reader.order(self.memory, now)
            lags = self._echo and self._inbox.polled_echo != self._writer.sequence
            self._again = self._reads
            self._again_at = now + self._next_pause_s() if lags else math.inf

    def _note_loss(self, command: Request) -> None:
        inbox = self._inbox
        if self._refusal:
            inbox.command_lost(f"The autopilot refused a command. {self._refusal}")
        elif inbox.link_is_up and not inbox.states.mode_change_pending:
            self._unacknowledged = (
                f"A command, {command}, got no reply, so the autopilot may not have taken it. It "
                "is never sent twice. Check link.reply_timeout_s and link.frame_gap_s."
            )

    def _is_surely_current(self, request: Request) -> bool:
        has_echo = self._echo is not None and self._echo.cells[0] in request.read
        sequence = self._writer.sequence
        return has_echo and self._reader.echo(self.memory) == sequence != self._unanswered
