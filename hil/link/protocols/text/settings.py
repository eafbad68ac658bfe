"""The text protocol: its checks and its two sides."""

import math
import re
from collections.abc import Callable, Hashable

from msgspec.structs import replace

from hil.base.errors import SettingError, Unperformable, suggest
from hil.base.state import SEQUENCES
from hil.base.text import escape_bytes
from hil.link.commands import as_line
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.budget import overload, too_fast
from hil.link.protocols.interface import Autopilot, BenchSide, Context, DeviceSide, OneMessage
from hil.link.protocols.quantities import (
    QUANTITIES,
    VALID_FLAGS,
    check_orders,
    needed_flags,
    needed_quantities,
)
from hil.link.protocols.text.bench import TextBench
from hil.link.protocols.text.device import TextDevice
from hil.link.protocols.text.layout import ORDER_STYLES, SEND_STYLES, Layout, TextKeys
from hil.link.protocols.text.lines import LineReader
from hil.link.settings import NoOrderCause

_WIDEST_BY_UNIT = {"": SEQUENCES - 1, "ms": 86_400_000, "m": -99_999, "deg": -99, "deg/s": -99}


class TextSettings(TextKeys, kw_only=True):
    """Lines of plain numbers, for home-made boards."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.scale = {name.lower(): factor for name, factor in self.scale.items()}

    def check(self) -> None:
        super().check()
        self._check_names()
        self.check_start_and_end()
        for key, named, formats in (
            ("send", list(self.signals), self.send_formats(self.send or [])),
            ("order", self.reports, self.order_formats(self.order or [])),
        ):
            for name in named:
                if formats and not any(name in line.names for line in formats):
                    raise SettingError(f"link.{key}", f"lacks the signal {{{name}}}. Add it.")

    def check_trial(self, context: Context) -> None:
        layout = Layout(self, context)
        check_orders("link.order", layout.heard, context)
        # Roll and pitch are offered to an autopilot, but a trial means something without them.
        to_send = needed_quantities(self, replace(context, needs=context.needs - {"motion"}))
        to_send += needed_flags(context)
        to_send += ["sequence"] * (context.lockstep or "echo" in layout.heard)
        to_hear = self.required_answers(context) + ["echo"] * context.lockstep
        for key, needed, held in (("send", to_send, layout.sent), ("order", to_hear, layout.heard)):
            if missing := ", ".join(f"{{{name}}}" for name in needed if name not in held):
                trial = "This trial, in lockstep," if context.lockstep else "This trial"
                raise Unperformable(f"link.{key}", f"{trial} needs {missing} in this format.")
        if not context.lockstep:
            self._check_traffic(layout, context)

    def latest_time_s(self, context: Context) -> float:
        return math.inf if "time" in Layout(self, context).sent else 0.0

    def line_faults(self, context: Context) -> tuple[str, ...]:
        return () if self.port_kind == "udp" else ("split",)

    def update_period_s(self, context: Context) -> float:
        return 1 / (Layout(self, context).rate_of("heading") or context.rate_hz)

    def check_message(self, key: str, message: OneMessage) -> None:
        if not as_line(key, message).isascii():
            raise SettingError(key, "must be a line of plain ASCII.")

    def reported_states(self) -> tuple[str, ...]:
        named = any("engaged" in line.names for line in self.order_formats(self.order or []))
        return ("engaged",) * (named or self.start == "engaged")

    def sent_signals(self) -> dict[str, float]:
        return dict(self.signals)

    def received_signals(self) -> tuple[str, ...]:
        return tuple(self.reports)

    def explain_no_order(self, heard: bytes, inbox: Inbox) -> NoOrderCause | None:
        lines = [line for line in LineReader().feed(heard) if line]
        if inbox.rejected_messages or inbox.echo_trouble or not lines:
            return None
        samples = {re.sub(rb"[-+.\d]+", b"", line): line for line in lines[-20:]}
        shown = ", ".join(f'"{escape_bytes(line[:60])}"' for line in list(samples.values())[-3:])
        channels = " ".join(f"{name}={{{name}}}" for name in inbox.in_force)
        text = (
            f"The autopilot sends lines such as {shown}, but none has an order in the format of "
            f"link.order, {self.order or channels!r}. Check that it is engaged. If one of those "
            "lines is its order, give that format in link.order."
        )
        return NoOrderCause("other-lines", [text])

    def line_classifier(self, context: Context) -> Callable[[bytes], Hashable]:
        formats = Layout(self, context).order
        return lambda line: next((each for each in formats if each.parse(line) is not None), None)

    def bench_side(self, context: Context, inbox: Inbox, faults: LinkFaults) -> BenchSide:
        return TextBench(self, context, inbox, faults)

    def device_side(self, context: Context, autopilot: Autopilot) -> DeviceSide:
        return TextDevice(self, context, autopilot)

    def _check_names(self) -> None:
        taken = {*SEND_STYLES, *ORDER_STYLES, "checksum"}
        for key, names in (("signals", list(self.signals)), ("reports", self.reports)):
            for name in names:
                if name.lower() in taken or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
                    problem = "Use letters, digits and _, and a name that is not yet in use."
                    raise SettingError(f"link.{key}", f"{name!r} cannot name a signal. {problem}")
                taken.add(name.lower())
        scalable = sorted(taken - {"sequence", "echo", "engaged", "checksum", "_", *VALID_FLAGS})
        for name in self.scale:
            if name not in scalable:
                problem = f"cannot be scaled. {suggest(name, scalable)}"
                raise SettingError(f"link.scale.{name}", problem)

    def _check_traffic(self, layout: Layout, context: Context) -> None:
        state = {
            name: 359 if quantity.wraps else _WIDEST_BY_UNIT.get(quantity.unit, -99)
            for name, quantity in QUANTITIES.items()
        }
        order = {c.name: -c.limit for c in context.channels} | {"echo": SEQUENCES, "setpoint": 359}
        hz, end = layout.rates_hz[0], len(layout.line_end)
        sent = sum(len(line.print(state | self.signals)) + end for line in layout.send)
        heard = sum(len(line.print(order)) + 2 for line in layout.order)
        load_out = self.line_time_s(sent * hz)
        load_in = self.line_time_s(heard * hz, of_orders=True)
        load, what, baud = max(
            (load_out, "The lines", self.line_baud),
            (load_in, "The autopilot's orders", self.order_line_baud),
        )
        if load > 1:
            key = "link.send_hz" if self.send_hz else "loop.rate_hz"
            raise too_fast(overload(what, load, baud), load, key, hz)
