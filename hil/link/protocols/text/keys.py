"""The `[link]` keys of the text protocol."""

from typing import Literal

from hil.base.settings import Positive
from hil.link.settings import LinkSettings


class TextKeys(LinkSettings, kw_only=True):
    protocol: str = "text"
    send: str | list[str] = []
    """The line, or lines, that each state goes out as, such as `"H{heading:.1f} S{setpoint:.1f}"`.
    If not given, `name=value` for all that the trial needs."""
    order: str | list[str] = []
    """The line, or lines, that the pilot answers with, such as `"R{rudder}"`. If not given,
    `name=value` for each channel, and then a line with the echo."""
    send_hz: Positive | None = None
    """How often the state goes out, if not on every tick."""
    scale: dict[str, Positive] = {}
    """Factors from the usual unit to the number on the line: `{ heading = 10 }` for tenths."""
    line_end: Literal["lf", "crlf", "cr"] = "lf"
    """What ends the lines that are sent. The pilot may end its own with any."""
    signals: dict[str, float] = {}
    """Named extras for `send`, with their first values. Events can set them."""
    reports: list[str] = []
    """Named extras in `order`, such as an alarm, for the log and for criteria."""
    at_start: list[str] = []
    """Lines to send before the trial, and again until the pilot answers."""
    at_end: list[str] = []
    """Lines to send after the trial, also after Ctrl-C."""
