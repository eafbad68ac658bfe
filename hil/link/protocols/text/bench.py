"""The bench's end of a text link."""

import math
from collections.abc import Sequence

from hil.base.state import SEQUENCES, State
from hil.base.text import escape_bytes
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.interface import BenchSide, Context, Message, OneMessage
from hil.link.protocols.quantities import QUANTITIES, VALID_FLAGS
from hil.link.protocols.schedule import Schedule
from hil.link.protocols.text.layout import Layout, TextKeys
from hil.link.protocols.text.lines import MAX_LINE_BYTES, LineFormat, LineReader

BANNER_LINES = 30  # more foreign lines than this, and no order, point to a wrong format
CLOCK = {"sequence", "time"}

Values = dict[str, float]


class TextBench(BenchSide):
    messages: list[Message]

    def __init__(
        self, settings: TextKeys, context: Context, inbox: Inbox, faults: LinkFaults
    ) -> None:
        self._settings, self._inbox, self._faults = settings, inbox, faults
        self._layout = layout = Layout(settings, context)
        self._schedule = Schedule(zip(layout.send, layout.rates_hz, strict=True), context.rate_hz)
        self._quantities = [(n, q) for n, q in QUANTITIES.items() if n in layout.sent]
        self._flags = [
            (flag, sensor) for flag, sensor in VALID_FLAGS.items() if flag in layout.sent
        ]
        self._channels = context.channel_names
        self._reader, self._listening = LineReader(), inbox.reads_lines
        self._delivered: Values = {}
        self._foreign_lines, self._understood = 0, False
        self.messages = []

    def offer(self, state: State, now: float) -> bytes:
        if not (due := self._schedule.due(state, now)):
            return b""
        values = self._values(state)
        tick = due[-1] if "sequence" in due[-1].names else None
        lines = [
            line.print(values)
            for line in due
            if line is not tick and not (state.off and _is_silent(line, values))
        ]
        if self._faults:
            lines, values = self._through_faults(lines, values, tick)
        self._delivered = values
        if tick:
            lines.append(tick.print(values))
            self._inbox.sent(state.sequence)
        return self._joined(lines)

    def begin(self, now: float) -> bytes:
        return self.send(self._settings.at_start, now)

    def send(self, messages: Sequence[OneMessage], now: float) -> bytes:
        return self._joined([str(line).encode() for line in messages])

    def end(self, now: float) -> bytes:
        return self.send(self._settings.at_end, now)

    def receive(self, data: bytes, now: float) -> bytes:
        for line in self._reader.feed(data):
            if line is None:
                self._inbox.reject("too long", f"A line was longer than {MAX_LINE_BYTES} bytes.")
            elif line:
                self._take_line(line)
        return b""

    def _values(self, state: State) -> Values:
        values = self._settings.signals | state.signals
        for name, quantity in self._quantities:
            values[name] = math.nan if quantity.sensor in state.off else quantity.read(state)
        for flag, sensor in self._flags:
            values[flag] = sensor not in state.off and sensor not in state.invalid
        if "rudder" in values:
            values["rudder"] *= self._settings.rudder_sign
        return values

    def _joined(self, lines: list[bytes]) -> bytes:
        return self._layout.line_end.join([*lines, b""])

    def _through_faults(
        self, lines: list[bytes], values: Values, tick: LineFormat | None
    ) -> tuple[list[bytes], Values]:
        """The line with the sequence always goes out, so a fault leaves older values on it."""
        messages: list[bytes | Values] = [*lines]
        if tick and tick.holds(values.keys() - CLOCK):
            messages.append(values)
        passed = self._faults.pass_on(messages, self._corrupt)
        newest = [self._delivered or values, *(m for m in passed if isinstance(m, dict))][-1]
        clock = {name: values[name] for name in CLOCK & values.keys()}
        return [message for message in passed if isinstance(message, bytes)], newest | clock

    def _corrupt(self, line: bytes | Values) -> bytes | None:
        return self._faults.flip_bit(line) if isinstance(line, bytes) else None

    def _take_line(self, line: bytes) -> None:
        awaited = self._listening and self._inbox.heard(line.decode("latin-1"))
        meant = None
        for order in self._layout.order:
            if order.resembles(line):
                if (values := order.parse(line)) is not None:
                    self._understood = self._understood or order.holds(self._channels)
                    orders = self._inbox.orders
                    self._take(values)
                    kind = order, awaited, self._inbox.orders > orders
                    return self.messages.append((kind, line + b"\n"))
                meant = order
        if awaited:
            self.messages.append(("awaited", line + b"\n"))
        self._foreign_lines += 1
        if meant or (self._foreign_lines > BANNER_LINES and not self._understood):
            form = (meant or self._layout.order[0]).text
            advice = f"The autopilot sent '{escape_bytes(line[:80])}', and link.order is {form!r}."
            self._inbox.reject("wrong format", advice)

    def _take(self, values: Values) -> None:
        inbox = self._inbox
        for name in self._settings.reports:
            if math.isfinite(values.get(name, math.nan)):
                inbox.signal(name, values[name])
        if "engaged" in values:
            inbox.engaged(values["engaged"] > 0)
        if "setpoint" in values:
            inbox.setpoint(values["setpoint"])
        if order := {name: values[name] for name in self._channels if name in values}:
            inbox.order(order)
        if (echo := values.get("echo")) is not None:
            if echo.is_integer() and -SEQUENCES // 2 <= echo < SEQUENCES:
                inbox.echo(int(echo) % SEQUENCES)  # an int has 16 bits on small boards
            else:
                inbox.reject("bad echo", "{echo} must repeat the {sequence} that it answers.")


def _is_silent(line: LineFormat, values: Values) -> bool:
    """Whether all that the line has to say comes from sensors that are off."""
    said = [values[name] for name in line.names if name not in VALID_FLAGS and name != "time"]
    return bool(said) and all(map(math.isnan, said))
