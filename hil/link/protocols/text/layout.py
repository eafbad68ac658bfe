"""The `[link]` keys of the text protocol, and the lines that follow from them."""

from typing import Literal

from hil.base.errors import SettingError
from hil.base.settings import Positive
from hil.base.state import CHANNELS
from hil.link.protocols.interface import Context
from hil.link.protocols.quantities import QUANTITIES, VALID_FLAGS, offered_quantities
from hil.link.protocols.text.lines import CHECKSUM, SKIPPED, LineFormat, Style
from hil.link.settings import LinkSettings

LINE_ENDS = {"lf": b"\n", "crlf": b"\r\n", "cr": b"\r"}

_WHOLE = Style(decimals=0)
SEND_STYLES = {
    **{name: Style(wraps=quantity.wraps) for name, quantity in QUANTITIES.items()},
    **dict.fromkeys(("sequence", "time", "waypoint_number", "arrived", *VALID_FLAGS), _WHOLE),
}
ORDER_STYLES = {
    **dict.fromkeys(CHANNELS, Style()),
    **dict.fromkeys(("echo", "engaged", SKIPPED), _WHOLE),
    "setpoint": Style(wraps=True),
}


class TextKeys(LinkSettings, kw_only=True):
    protocol: str = "text"
    send: str | list[str] = []
    """The format of the line, or lines, that the bench sends, such as `"H{heading:.1f}
    S{setpoint:.1f}"`. If not given, `name=value` for each value that the trial needs."""
    order: str | list[str] = []
    """The format of the line, or lines, that the autopilot answers with, such as `"R{rudder}"`. If
    not given, `name=value` for each order, and then a line with the echo."""
    send_hz: Positive | None = None
    """How often the state is sent, if less often than every tick."""
    scale: dict[str, Positive] = {}
    """For each value, the factor from its usual unit to the number on the line. `{ heading = 10 }`
    sends tenths of a degree."""
    line_end: Literal["lf", "crlf", "cr"] = "lf"
    """The line end that the bench sends. It accepts all three from the autopilot."""
    signals: dict[str, float] = {}
    """Your own signals to the autopilot, for use in `send`, with their first values. Events can set
    them."""
    reports: list[str] = []
    """Your own signals from the autopilot in `order`, such as an alarm. The log records them, and
    criteria can judge them."""
    at_start: list[str] = []
    """Lines to send before the trial, and again until the autopilot answers."""
    at_end: list[str] = []
    """Lines to send after the trial, also after Ctrl-C."""

    def send_formats(self, lines: str | list[str]) -> list[LineFormat]:
        styles = SEND_STYLES | dict.fromkeys(self.signals, Style(decimals=None))
        return self._formats("link.send", lines, styles, last="sequence")

    def order_formats(self, lines: str | list[str]) -> list[LineFormat]:
        styles = ORDER_STYLES | dict.fromkeys(self.reports, Style(decimals=None))
        return self._formats("link.order", lines, styles, last="echo")

    def _formats(
        self, key: str, lines: str | list[str], styles: dict[str, Style], last: str
    ) -> list[LineFormat]:
        for name, style in styles.items():
            styles[name] = style._replace(scale=self.scale.get(name.lower(), 1.0))
        formats = [
            LineFormat(key, line, styles) for line in ([lines] if isinstance(lines, str) else lines)
        ]
        if any(last in line.names for line in formats[:-1]):
            raise SettingError(key, f"can have {{{last}}} only in its last line. Move it there.")
        return formats

    def required_answers(self, context: Context) -> list[str]:
        names = context.channel_names
        names += ["engaged"] * (self.start == "engaged" and "engaged" not in self.states)
        return names + ["setpoint"] * (self.setpoint == "pilot")


def _labelled(names: list[str]) -> str:
    return " ".join(f"{name}={{{name}}}" for name in dict.fromkeys(names))


class Layout:
    def __init__(self, settings: TextKeys, context: Context) -> None:
        self.line_end = LINE_ENDS[settings.line_end]
        self.send = settings.send_formats(settings.send or self._usual_send(settings, context))
        self.sent = {name for line in self.send for name in line.names}
        self.order = settings.order_formats(settings.order or self._usual_order(settings, context))
        self.heard = {name for line in self.order for name in line.names}
        data_hz = min(settings.send_hz or context.rate_hz, context.rate_hz)
        self.rates_hz = [
            context.rate_hz if context.lockstep and "sequence" in line.names else data_hz
            for line in self.send
        ]

    def rate_of(self, name: str) -> float:
        lines = zip(self.send, self.rates_hz, strict=True)
        return max((hz for line, hz in lines if name in line.names), default=0.0)

    @staticmethod
    def _usual_send(settings: TextKeys, context: Context) -> list[str]:
        names = offered_quantities(settings, context) + context.thruster_channels
        if "validity" in context.needs:
            sensors = {QUANTITIES[name].sensor for name in names}
            if "speed_log" not in context.needs:
                sensors.discard("speed")
            names += [flag for flag, sensor in VALID_FLAGS.items() if sensor in sensors]
        return [_labelled([*names, *settings.signals]) + CHECKSUM, _labelled(["sequence", "time"])]

    def _usual_order(self, settings: TextKeys, context: Context) -> list[str]:
        echo = [_labelled(["echo"])] * ("sequence" in self.sent)
        return [_labelled([*settings.required_answers(context), *settings.reports]), *echo]
