"""The end of a Modbus link that asks: the bench by default, or else the emulator."""

import math
from abc import abstractmethod
from array import array
from collections import deque
from collections.abc import Sequence

from hil.link.protocols.interface import Side
from hil.link.protocols.modbus.exchange import Request, encode_request, unpack_values
from hil.link.protocols.modbus.framing import ModbusFrame, Reject
from hil.link.protocols.modbus.register import Memory, new_memory
from hil.link.protocols.modbus.register_map import ModbusKeys

_EXCEPTIONS = {
    1: "(illegal function). Check link.write_function, and each entry's table",
    2: "(illegal address). Addresses in link.registers count from 0: a manual's 40001 is usually "
    'address 0, and its 30001 is address 0 with table = "input"',
    3: "(illegal value). The device refuses that value, or that many registers at once",
    4: "(device failure). Look at the device's own diagnostics",
    6: "(busy). Ask less often, with link.poll_hz",
    10: "(no gateway path). Check link.unit",
    11: "(no answer behind the gateway). Check link.unit",
}
_PAUSE_AFTER_REFUSAL_S = 0.02
_SOON_S = 0.05
NO_REPLY = "no reply"


class ModbusClient(Side):
    """Runs one exchange, a list of requests, at a time. A request that fails ends its exchange."""

    def __init__(self, settings: ModbusKeys, period_s: float, reject: Reject) -> None:
        self.memory: Memory = new_memory()
        self._settings = settings
        self._line = settings.line
        self._reject = reject
        self._framing = settings.framing(False, self._reject_bad_frame)
        self._max_pause_s = min(period_s / 4, 0.005)
        self._pause_s = 0.0
        self._waiting: deque[Request] = deque()
        self._asked: Request | None = None
        self._transaction, self._body = 0, b""  # of the last request
        self._free_at = -math.inf
        self._now, self._replied_at = 0.0, -math.inf
        self._asked_soon = False  # whether the request went out close behind a reply
        self._heard = False  # any bytes since the request went out
        self._counted = False  # whether something that may be its reply has been rejected
        # RTU replies carry no number. These are the sizes of read replies that may yet come late.
        self._overdue_replies: deque[bytes] = deque(maxlen=8)
        self._may_be_stale = False
        self._always_in_step = True  # no reply has been late or missing
        self._refusal = ""  # the exception that answered the last request

    @abstractmethod
    def _next_exchange(self, now: float) -> Sequence[Request]:
        """The requests to make now. If there are none, set `wake_at` for when there will be."""

    @abstractmethod
    def _exchanged(self, whole: bool, now: float) -> None:
        """The exchange is over. If `whole`, the memory holds what it read."""

    def _is_surely_current(self, request: Request) -> bool:
        """Whether what this request has just read cannot be the answer to an earlier one."""
        return False

    def receive(self, data: bytes, now: float) -> bytes:
        self._now, self._heard = now, True
        for frame in self._framing.feed(data, now):
            self._handle_frame(frame, now)
        return self._proceed(now)

    def wake(self, now: float) -> bytes:
        if self._asked and now >= self.wake_at:
            self._time_out(self._asked, now)
        return self._proceed(now)

    def _proceed(self, now: float) -> bytes:
        if self._asked:
            return b""
        if now < self._free_at:
            self.wake_at = self._free_at
            return b""
        self.wake_at = math.inf
        if not self._waiting:
            self._waiting.extend(self._next_exchange(now))
        return self._ask(self._waiting.popleft(), now) if self._waiting else b""

    def _ask(self, request: Request, now: float) -> bytes:
        self._asked = request
        self._asked_soon = now - self._replied_at < self._line.gap_s + _SOON_S
        self._heard = self._counted = self._may_be_stale = False
        self._refusal = ""
        self.wake_at = now + self._settings.reply_timeout_s + self._line.time_of(request)
        return self._framing.sending(self._frame(request))

    def _frame(self, request: Request) -> bytes:
        values = request.values or self.memory[request.write.start : request.write.stop]
        self._body = encode_request(request, values)
        self._transaction = self._transaction % 0xFFFF + 1
        return self._framing.wrap(self._transaction, self._settings.unit, self._body)

    def _handle_frame(self, frame: ModbusFrame, now: float) -> None:
        request, body, numbered = self._asked, frame.body, self._framing.numbered
        if not numbered and frame.unit != self._settings.unit:
            self._mismatch("wrong unit", f"Unit {frame.unit} answered. Check link.unit.")
        elif request is None or (numbered and frame.transaction != self._transaction):
            self._late(body)
        elif body[0] == request.function | 0x80 and len(body) == 2:
            self._refused(request, body[1], now)
        elif self._fits(request, body):
            self._take(request, body, now)
        elif body[:2] in self._overdue_replies:
            self._late(body)
        elif body[0] & 0x7F != request.function:
            self._mismatch("wrong function", f"Function {body[0] & 0x7F} answered {request}.")
        else:
            self._mismatch(
                "wrong registers", f"The reply to {request} has another size or address."
            )

    def _fits(self, request: Request, body: bytes) -> bool:
        if request.read:
            return body[:2] == request.head_of_reply and len(body) == 2 + request.read_bytes
        return body == self._body[:5]

    def _take(self, request: Request, body: bytes, now: float) -> None:
        if cells := request.read:
            values = unpack_values(request.function, body[2:], len(cells))
            self.memory[cells.start : cells.stop] = array("H", values)
            if body[:2] in self._overdue_replies and not self._is_surely_current(request):
                return self._await_newer_reply(request, body, now)
            self._overdue_replies.clear()
        self._asked, self._free_at, self._replied_at = None, now + self._line.gap_s, now
        if not self._waiting:
            self._exchanged(True, now)

    def _refused(self, request: Request, code: int, now: float) -> None:
        for overdue in self._overdue_replies:
            if overdue[0] == request.function:
                return self._await_newer_reply(request, overdue, now)
        why = _EXCEPTIONS.get(code, "(see the device's manual)")
        self._refusal = f"The answer to {request} was exception {code} {why}."
        self._reject("exception", self._refusal)
        self._fail(now + _PAUSE_AFTER_REFUSAL_S)

    def _await_newer_reply(self, request: Request, body: bytes, now: float) -> None:
        """This may answer an earlier request. If so, the true reply is close behind it."""
        self._late(body)
        self._counted = self._may_be_stale = True
        self.wake_at = now + self._short_timeout_s(request)

    def _late(self, body: bytes) -> None:
        self._always_in_step = False
        if body[:2] in self._overdue_replies:
            self._overdue_replies.remove(body[:2])
        self._reject(
            "late reply",
            "A reply came after its request had timed out. If the device is that slow, raise "
            "link.reply_timeout_s.",
        )

    def _mismatch(self, cause: str, advice: str) -> None:
        self._counted = True
        self._reject(cause, advice)

    def _reject_bad_frame(self, cause: str, advice: str) -> None:
        """What came was probably the reply, so do not wait the whole time-out for another."""
        self._mismatch(cause, advice)
        self._shorten_timeout(self._now)

    def _shorten_timeout(self, now: float) -> None:
        if self._asked:
            self.wake_at = min(self.wake_at, now + self._short_timeout_s(self._asked))

    def _short_timeout_s(self, request: Request) -> float:
        return self._settings.reply_timeout_s / 10 + self._line.time_of(request)

    def _time_out(self, request: Request, now: float) -> None:
        self._always_in_step = False
        if self._may_be_stale:
            self._overdue_replies.clear()
        elif request.read and not self._framing.numbered:
            self._overdue_replies.append(request.head_of_reply)
        if not self._counted:
            line = "" if self._framing.numbered else ", link.baud, link.parity and the cable"
            came = "Bytes came, but no whole reply" if self._heard else "No reply came"
            advice = f"Check link.unit ({self._settings.unit}){line}."
            if self._asked_soon and not self._heard:
                advice = (
                    "The request before it was answered. If the device needs a pause after each "
                    "reply, raise link.frame_gap_s; `hil check` finds how long."
                )
            self._reject(
                "noise" if self._heard else NO_REPLY,
                f"{came} to {request} in {self._settings.reply_timeout_s:g} s. {advice}",
            )
        self._fail(now)

    def _fail(self, resume_at: float) -> None:
        self._asked, self._free_at = None, resume_at + self._line.gap_s
        self._waiting.clear()
        self._exchanged(False, resume_at)

    def _next_pause_s(self) -> float:
        """How long to wait before asking again for news. It doubles until `_pause_s` is reset."""
        self._pause_s = min(2 * self._pause_s or 0.0002, self._max_pause_s)
        return self._pause_s
