"""Why no valid order came, judged from the bytes that did."""

import re
from contextlib import suppress
from functools import cache

from hil.base.text import escape_bytes
from hil.link.inbox import Inbox
from hil.link.protocols import PROTOCOLS
from hil.link.protocols.interface import STEERING_CHANNEL
from hil.link.settings import LinkSettings, NoOrderCause

_NOT_TEXT = re.compile(rb"[^ -~\t\r\n]")
HEARD_BYTES = 4096  # of the latest input, which is enough to judge by
_SENDS_NO_ORDER = ("sends-rsa", "other-sentences", "other-lines", "plain-text", "no-order")
DRIVES_A_MOTOR = (
    "Most small-craft autopilots drive a motor, and send no order on any data link. For those, see "
    "docs/motor-drives.md: it covers pypilot, Fenix, and any board through its pins."
)


def explain_silence(settings: LinkSettings, heard: bytes, inbox: Inbox) -> NoOrderCause:
    """The likely cause, and what to change. `heard` is the latest input."""
    code, sentences = _cause(settings, heard, inbox)
    may_drive_motor = code in _SENDS_NO_ORDER and STEERING_CHANNEL in inbox.in_force
    return NoOrderCause(code, [*sentences, *[DRIVES_A_MOTOR] * may_drive_motor])


def _cause(settings: LinkSettings, heard: bytes, inbox: Inbox) -> NoOrderCause:
    if not heard:
        silent, advice = "No bytes came from the autopilot.", _silence_advice(settings)
        if settings.timeout_s:
            return NoOrderCause("no-bytes", [f"{silent} {advice}", *inbox.advice.values()])
        first = "Even with link.timeout_s = 0, it must give one order to start the trial."
        return NoOrderCause("no-bytes", [f"{silent} {first} {advice}"])
    if cause := _mismatch(settings, heard, inbox) or settings.explain_no_order(heard, inbox):
        return cause
    if inbox.echo_trouble or inbox.rejected_messages:
        return NoOrderCause("orders-rejected", inbox.troubles())
    advice = "Check link.protocol, and that the autopilot is engaged."
    return NoOrderCause(
        "no-order", [f"Bytes came but no order, such as {_sample(heard)}. {advice}"]
    )


@cache
def recognisable_protocols() -> dict[str, type[LinkSettings]]:
    """Those that can be told from their bytes, by name."""
    recognisable = {}
    for name in PROTOCOLS.names():
        with suppress(ImportError):  # a broken plug-in must not hide the diagnosis
            if (protocol := PROTOCOLS.get(name)) and protocol.recognises(b"") is not None:
                recognisable[name] = protocol
    return recognisable


def detect_protocol(heard: bytes) -> str:
    """What the bytes look like: a protocol's name, or `nothing`, `text` or `noise`."""
    if not heard:
        return "nothing"
    for name, protocol in recognisable_protocols().items():
        if protocol.recognises(heard):
            return name
    recent = heard[-256:]  # a boot loader's noise may come before good text
    return "text" if len(_NOT_TEXT.findall(recent)) <= len(recent) / 5 else "noise"


def display_name(protocol: str) -> str:
    return (PROTOCOLS.get(protocol) or LinkSettings).display_name or protocol


def _mismatch(settings: LinkSettings, heard: bytes, inbox: Inbox) -> NoOrderCause | None:
    """For bytes that are not this protocol at all."""
    if settings.transport == "can" or inbox.echoes or inbox.orders or inbox.echo_trouble:
        return None
    detected, known = detect_protocol(heard), recognisable_protocols()
    if detected == settings.protocol:
        return None
    if detected == "noise":
        return _garbled(settings, f"Bytes came, but no sentence or frame: {_sample(heard)}.")
    if settings.protocol not in known:  # its own lines may look like any others
        other = None if detected == "text" else known[detected]()
        if not other or not (other.binary or _might_have_orders(other, heard, inbox)):
            return None
    if detected == "text":
        text = (
            f"The device prints text, such as {_sample(heard)}, in another protocol than "
            f'{settings.protocol}. If its orders are plain numbers, set link.protocol = "text".'
        )
        return NoOrderCause("plain-text", [text])
    uses = f"The device uses another protocol, {display_name(detected)}"
    return NoOrderCause("wrong-protocol", [f'{uses}: set link.protocol = "{detected}".'])


def _might_have_orders(other: LinkSettings, heard: bytes, inbox: Inbox) -> bool:
    """Whether another protocol of lines might find an order in them."""
    cause = other.explain_no_order(heard, inbox)
    return not inbox.rejected_messages and (not cause or cause.code == "in-standby")


def _silence_advice(settings: LinkSettings) -> str:
    if settings.command:
        return "Check that link.command opens its port and flushes its output after each order."
    if settings.bench_silences:
        return "With link.pins, link.port must be a Mega that runs firmware_stub/bridge."
    kind = settings.order_port_kind
    if kind == "serial":
        return (
            "Check its power, that its TX goes to the bench's RX, and that it is engaged. The "
            f"bench sends {settings.protocol} (link.protocol) at {settings.line_baud} baud "
            "(link.baud)."
        )
    if settings.listens:
        return (
            f"The bench listens on {settings.port}. Check that the autopilot sends or connects "
            "there, and that no firewall blocks it. Another computer can reach the bench only "
            "on one of this computer's network addresses, or on 0.0.0.0."
        )
    if kind == "udp":
        return (
            "Check link.port. If it sends to a fixed port and not back to the sender, "
            "give that port as link.order_port. If it sends first, set link.listen = true."
        )
    return f"Check link.port, that it is engaged, and that it uses {settings.protocol}."


def _garbled(settings: LinkSettings, seen: str) -> NoOrderCause:
    if settings.order_port_kind != "serial":
        advice = "Check link.protocol, and the baud rate of any serial line behind this port."
        return NoOrderCause("noise", [f"{seen} {advice}"])
    given = f"link.{'order_baud' if settings.order_port else 'baud'} = {settings.order_line_baud}"
    advice = f"The baud rate is probably wrong ({given}), or else link.parity."
    return NoOrderCause("garbled-line", [f"{seen} {advice}"])


def _sample(heard: bytes) -> str:
    """The last whole line, or else the last few bytes."""
    lines = heard.strip().splitlines()[-2:] or [heard]
    line = lines[-1] if heard.endswith((b"\r", b"\n")) else lines[0]
    return f'"{escape_bytes(line[: 12 if _NOT_TEXT.search(line) else 60])}"'
