"""The lines of a text link in both directions: the user's, or ones made for the trial."""

from msgspec.structs import replace

from hil.base.errors import SettingError
from hil.base.state import CHANNELS
from hil.link.protocols.interface import Context
from hil.link.protocols.quantities import (
    QUANTITIES,
    VALID_FLAGS,
    needed_quantities,
    offered_quantities,
    without_own_setpoint,
)
from hil.link.protocols.text.keys import TextKeys
from hil.link.protocols.text.lines import CHECKSUM, SKIPPED, LineFormat, Style

USUAL = ("heading", "yaw_rate", "rudder", "setpoint", "speed")
LINE_ENDS = {"lf": b"\n", "crlf": b"\r\n", "cr": b"\r"}

_WHOLE = Style(decimals=0)
SEND_STYLES = {
    **{name: Style(wraps=quantity.wraps) for name, quantity in QUANTITIES.items()},
    **dict.fromkeys(("sequence", "time", *VALID_FLAGS), _WHOLE),
}
ORDER_STYLES = {
    **dict.fromkeys(CHANNELS, Style()),
    **dict.fromkeys(("echo", "engaged", SKIPPED), _WHOLE),
    "setpoint": Style(wraps=True),
}


def send_formats(settings: TextKeys, lines: str | list[str]) -> list[LineFormat]:
    styles = SEND_STYLES | dict.fromkeys(settings.signals, Style(decimals=None))
    return _formats(settings, "link.send", lines, styles, last="sequence")


def order_formats(settings: TextKeys, lines: str | list[str]) -> list[LineFormat]:
    styles = ORDER_STYLES | dict.fromkeys(settings.reports, Style(decimals=None))
    return _formats(settings, "link.order", lines, styles, last="echo")


def _formats(
    settings: TextKeys, key: str, lines: str | list[str], styles: dict[str, Style], last: str
) -> list[LineFormat]:
    for name, style in styles.items():
        styles[name] = style._replace(scale=settings.scale.get(name.lower(), 1.0))
    formats = [
        LineFormat(key, line, styles) for line in ([lines] if isinstance(lines, str) else lines)
    ]
    if any(last in line.names for line in formats[:-1]):
        raise SettingError(key, f"can have {{{last}}} only in its last line, which closes the set.")
    return formats


def _labelled(names: list[str]) -> str:
    return " ".join(f"{name}={{{name}}}" for name in dict.fromkeys(names))


def required_quantities(settings: TextKeys, context: Context) -> list[str]:
    """Roll and pitch are offered to a pilot, but a trial means something without them."""
    names = needed_quantities(replace(context, needs=context.needs - {"motion"}))
    return without_own_setpoint(names, settings, context)


def required_answers(settings: TextKeys, context: Context) -> list[str]:
    names = [channel.name for channel in context.channels]
    names += ["engaged"] * (settings.start == "engaged")
    return names + ["setpoint"] * (settings.setpoint == "pilot")


class Layout:
    def __init__(self, settings: TextKeys, context: Context) -> None:
        self.line_end = LINE_ENDS[settings.line_end]
        self.send = send_formats(settings, settings.send or self._usual_send(settings, context))
        self.sent = {name for line in self.send for name in line.names}
        self.order = order_formats(settings, settings.order or self._usual_order(settings, context))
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
        names = without_own_setpoint([*USUAL, *offered_quantities(context)], settings, context)
        if "validity" in context.needs:
            sensors = {QUANTITIES[name].sensor for name in names}
            names += [flag for flag, sensor in VALID_FLAGS.items() if sensor in sensors]
        return [_labelled([*names, *settings.signals]) + CHECKSUM, _labelled(["sequence", "time"])]

    def _usual_order(self, settings: TextKeys, context: Context) -> list[str]:
        echo = [_labelled(["echo"])] * ("sequence" in self.sent)
        return [_labelled([*required_answers(settings, context), *settings.reports]), *echo]
