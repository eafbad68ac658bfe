"""Whether the autopilot's replies come soon enough, and what delays them."""

from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median

from hil.diagnose.findings import CheckFinding, fault, note, ok
from hil.diagnose.probe import WiringProbe
from hil.link.ports.address import kind_of
from hil.link.ports.serial_line import device_path, is_pseudo_terminal
from hil.link.protocols.budget import rate_that_fits
from hil.link.settings import LinkSettings

NOTICEABLE_S = 0.012  # an FTDI adapter adds up to 16 ms
USB_SERIAL = Path("/sys/bus/usb-serial/devices")


def judge_replies(probe: WiringProbe, period_s: float, lag_s: float | None) -> CheckFinding:
    """`period_s` is the time between a trial's headings. `lag_s` stands in if there is no echo."""
    no_echo = "" if probe.inbox.echoes else " It sends no echo, which only lockstep needs."
    reply_s = median(probe.replies_s) if probe.replies_s else lag_s
    if reply_s is None:
        return note("reply", "reply-unmeasured", f"The reply time could not be measured.{no_echo}")
    delay_s = reply_s - _line_time_s(probe)
    if delay_s > NOTICEABLE_S and (own_period_s := _own_pace_s(probe, reply_s)):
        every = f"every {own_period_s * 1000:.0f} ms"
        text = f"It speaks unasked, {every}, so its reply time is not judged."
        return note("reply", "own-rate", text + no_echo, period_s=own_period_s)
    took, suspect = f"{reply_s * 1000:.1f} ms", _suspect(probe.settings)
    if delay_s > period_s:
        text = f"The reply is slow: {took}, and a heading comes every {period_s * 1000:.3g} ms."
        text += f" {suspect} Or lower loop.rate_hz to {rate_that_fits(1, 1.25 * reply_s)}."
        return fault("reply", "reply-too-slow", text, reply_s=reply_s, period_s=period_s)
    if delay_s > NOTICEABLE_S:
        text = f"The reply is slow, though in time for this trial: {took}."
        return note("reply", "reply-slow", f"{text} {suspect}{no_echo}", reply_s=reply_s)
    return ok("reply", "reply-in-time", f"It replies in {took}.{no_echo}", reply_s=reply_s)


def _line_time_s(probe: WiringProbe) -> float:
    settings = probe.settings
    if not settings.line_baud or is_pseudo_terminal(device_path(settings.port)):
        return 0.0
    tap = probe.link.tap
    return settings.line_time_s((tap.bytes_sent + tap.bytes_received) / probe.handshake.offers)


def _own_pace_s(probe: WiringProbe, reply_s: float) -> float | None:
    """The time between orders, if they keep coming at that rate when the bench says nothing."""
    own_period_s = median([b[0] - a[0] for a, b in pairwise(probe.orders)] or [0.0])
    probe.handshake.listen(1.2 * reply_s)  # for the answers that are still due
    before = len(probe.orders)
    probe.handshake.listen(min(2.3 * own_period_s, 4.0))
    return own_period_s if len(probe.orders) - before >= 2 else None


def _suspect(settings: LinkSettings) -> str:
    in_firmware = "look for waits in the pilot's loop."
    port = settings.order_port or settings.port
    if kind_of(port) != "serial":
        return (
            "Check that the pilot flushes each reply (TCP_NODELAY on a socket), and " + in_firmware
        )
    timer = USB_SERIAL / Path(device_path(port)).resolve().name / "latency_timer"
    with suppress(OSError, ValueError):
        if (milliseconds := int(timer.read_text())) > 1:
            return f"The FTDI latency timer is {milliseconds} ms: `echo 1 | sudo tee {timer}`."
        return "The FTDI latency timer is already 1 ms, so " + in_firmware
    return (
        "On an FTDI adapter, suspect the latency timer: it is 16 ms until you set it to 1. "
        "Otherwise " + in_firmware
    )
