"""Whether the autopilot's replies come soon enough, and what delays them."""

from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from hil.base import system
from hil.diagnose.findings import CheckFinding, fault, note, ok
from hil.diagnose.probe import WiringProbe
from hil.link.keys import kind_of
from hil.link.ports.serial_line import device_path, is_pseudo_terminal
from hil.link.protocols.budget import rate_that_fits
from hil.link.protocols.modbus.settings import ModbusSettings
from hil.link.settings import LinkSettings

NOTICEABLE_S = 0.012  # an FTDI adapter adds up to 16 ms
USB_SERIAL = Path("/sys/bus/usb-serial/devices")
PAUSES = (0.3, 0.5, 0.7)  # before a frame, as shares of the reply time


class Ping(NamedTuple):
    delay_s: float  # less the time on the line
    reply_s: float


def judge_replies(probe: WiringProbe, period_s: float) -> CheckFinding:
    """`period_s` is the time between a trial's headings.

    An autopilot on a timer answers soon or late, as the frame happens to fall. So a reply is slow
    only if single frames, sent at varied times, all wait about as long.
    """
    no_echo = "" if probe.inbox.echoes else " It sends no echo, which only lockstep needs."
    if probe.replies_s and (reply_s := median(probe.replies_s)) <= NOTICEABLE_S:
        return _in_time(reply_s, no_echo)
    at_once = _pings(probe, [0.0] * len(PAUSES))
    quickest = min(at_once, default=None)
    if quickest and quickest.delay_s <= NOTICEABLE_S:
        return _in_time(quickest.reply_s, no_echo)
    later = _pings(probe, [share * quickest.reply_s for share in PAUSES]) if quickest else []
    is_polled = isinstance(probe.settings, ModbusSettings) and probe.settings.role == "server"
    if not (quickest and later) or is_polled or min(later).delay_s < 0.75 * quickest.delay_s:
        return _own_rate(probe, no_echo)
    delay_s, reply_s = min(quickest, *later)
    took, advice = f"{reply_s * 1000:.1f} ms", _advice(probe.settings)
    if delay_s > period_s and not probe.context.lockstep:
        text = (
            f"The reply is slow: {took}, and a heading comes every {period_s * 1000:.3g} ms. "
            f"{advice} If the autopilot does not need that rate, you can instead lower "
            f"{_rate_key(probe.settings)} to {rate_that_fits(1, 1.25 * reply_s)}."
        )
        return fault("reply", "reply-too-slow", text, reply_s=reply_s, period_s=period_s)
    if delay_s > NOTICEABLE_S:
        text = f"The reply takes {took}, which is in time for this trial. To shorten it: {advice}"
        return note("reply", "reply-slow", text + no_echo, reply_s=reply_s)
    return _in_time(reply_s, no_echo)


def _in_time(reply_s: float, no_echo: str) -> CheckFinding:
    text = f"It replies in {reply_s * 1000:.1f} ms.{no_echo}"
    return ok("reply", "reply-in-time", text, reply_s=reply_s)


def _own_rate(probe: WiringProbe, no_echo: str) -> CheckFinding:
    if not (probe.settings.timeout_s and len(probe.orders) > 1):
        return note("reply", "reply-unmeasured", f"The reply time could not be measured.{no_echo}")
    period_s = median(b[0] - a[0] for a, b in pairwise(probe.orders))
    text = "It sends orders on its own timer, so its reply time is not judged."
    return note("reply", "own-rate", text + no_echo, period_s=period_s)


def _pings(probe: WiringProbe, pauses_s: list[float]) -> list[Ping]:
    """None at all if one is not answered."""
    pings, tap, settings = [], probe.link.tap, probe.settings
    for pause_s in pauses_s:
        before = tap.bytes_sent + tap.bytes_received
        if (reply_s := probe.ping(pause_s)) is None:
            return []
        line_s = _line_time_s(settings, tap.bytes_sent + tap.bytes_received - before)
        if isinstance(settings, ModbusSettings):
            line_s += settings.line.gap_s * len(settings.exchange(settings.layout(probe.context)))
        pings.append(Ping(reply_s - line_s, reply_s))
    return pings


def _line_time_s(settings: LinkSettings, size: int) -> float:
    """A pseudo-terminal takes no time, unless a line that has a baud rate lies behind it."""
    if not settings.line_baud and not settings.order_line_baud:
        return 0.0
    if not settings.baud and is_pseudo_terminal(device_path(settings.port)):
        return 0.0
    return max(settings.line_time_s(size), settings.line_time_s(size, of_orders=True))


def _rate_key(settings: LinkSettings) -> str:
    given = (f"link.{key}" for key in ("send_hz", "poll_hz") if getattr(settings, key, None))
    return next(given, "loop.rate_hz")


def _advice(settings: LinkSettings) -> str:
    in_firmware = "look for waits in the autopilot's loop."
    port = settings.order_port or settings.port
    if kind_of(port) != "serial":
        return (
            "Check that the autopilot flushes each reply (TCP_NODELAY on a socket), and "
            + in_firmware
        )
    if system.WINDOWS:
        return (
            "On an FTDI adapter, set the latency timer to 1 ms in Device Manager, under Port "
            "Settings > Advanced. Otherwise " + in_firmware
        )
    timer = USB_SERIAL / Path(device_path(port)).resolve().name / "latency_timer"
    with suppress(OSError, ValueError):
        if (milliseconds := int(timer.read_text())) > 1:
            return f"The FTDI latency timer is {milliseconds} ms: `echo 1 | sudo tee {timer}`."
        return "The FTDI latency timer is already 1 ms, so " + in_firmware
    return (
        "On an FTDI adapter, check the latency timer: it is 16 ms until you set it to 1. "
        "Otherwise " + in_firmware
    )
