"""Why no valid order came, judged from the bytes that did."""

import re
from typing import Literal

from hil.base.text import escape_bytes
from hil.link.inbox import Inbox
from hil.link.link import JUNK
from hil.link.ports.address import kind_of
from hil.link.settings import LinkSettings

Sound = Literal["nothing", "nmea", "modbus-rtu", "modbus-tcp", "text", "noise"]

_SENTENCE = re.compile(rb"[$!](P[A-Z]{3,}|[A-Z][A-Z0-9][A-Z]{3}),[ -~]*[\r\n]")
_NOT_TEXT = re.compile(rb"[^ -~\t\r\n]")
_FUNCTION = rb"[\x01-\x06\x0f\x10\x17\x81-\x86\x8f\x90\x97]"
_RTU_START = re.compile(rb"(?=[\x01-\xf7]" + _FUNCTION + rb")")
_TCP_HEADER = re.compile(rb"(?=\0\0\0([\x03-\xfe])." + _FUNCTION + rb")", re.DOTALL)
_ORDERS = {"ROR", "HTD"}
PROTOCOL_NAMES = {"nmea": "NMEA 0183", "modbus-rtu": "Modbus RTU", "modbus-tcp": "Modbus TCP"}
SEE_CHECK = "`hil check` tries the usual rates."
HEARD_BYTES = 4096  # of the latest input, which is enough to judge by


def explain_silence(settings: LinkSettings, heard: bytes, inbox: Inbox) -> list[str]:
    """Sentences that name the likely cause and what to change. `heard` is the latest input."""
    sound = detect_protocol(heard)
    if sound == "nothing" and not settings.timeout_s:
        first = "Even a pilot that speaks only on a change must give one order to start the trial."
        return [f"No bytes came from the autopilot. {first} {_wake_it(settings)}"]
    if sound == "nothing":
        return [f"No bytes came from the autopilot. {_wake_it(settings)}", *inbox.advice.values()]
    if settings.transport != "can" and (mismatch := _mismatch(settings, sound, heard, inbox)):
        return [mismatch]
    types = sentence_types(heard)
    spoiled = any("checksum" in cause for cause in inbox.rejected)
    if settings.protocol == "nmea" and types and not (types & _ORDERS or spoiled):
        return [_no_order_among(types)]
    if inbox.echo_trouble or _rejected_messages(inbox):
        return inbox.troubles()
    return [
        f"Bytes came but no order, such as {_sample(heard)}. "
        "Check that the autopilot is engaged, and link.protocol."
    ]


def detect_protocol(heard: bytes) -> Sound:
    """What the bytes look like, whatever protocol was expected."""
    if not heard:
        return "nothing"
    if _SENTENCE.search(heard):
        return "nmea"
    if _is_modbus_rtu(heard[-512:]):
        return "modbus-rtu"
    # Modbus TCP has no checksum, so its header must at least give the length that is left.
    if any(at.start() + 4 + at[1][0] == len(heard) for at in _TCP_HEADER.finditer(heard)):
        return "modbus-tcp"
    recent = heard[-256:]  # a boot loader's noise may come before good text
    return "text" if len(_NOT_TEXT.findall(recent)) <= len(recent) / 5 else "noise"


def sentence_types(heard: bytes) -> set[str]:
    names = {name.decode() for name in _SENTENCE.findall(heard)}
    return {name if name.startswith("P") else name[2:] for name in names}


def _mismatch(settings: LinkSettings, sound: Sound, heard: bytes, inbox: Inbox) -> str:
    """The sentence for bytes that are not this protocol at all."""
    if sound == settings.protocol or inbox.echoes or inbox.orders or inbox.echo_trouble:
        return ""
    if sound == "noise":
        return f"Bytes came, but no sentence or frame: {_sample(heard)}. {_ungarble(settings)}"
    if settings.protocol not in PROTOCOL_NAMES and (
        sound == "text" or (_rejected_messages(inbox) and sound == "nmea")
    ):
        return ""
    if sound == "text":
        return (
            f"The device prints text, such as {_sample(heard)}, in another protocol than "
            f'{settings.protocol}. If its orders are plain numbers, set link.protocol = "text".'
        )
    name = PROTOCOL_NAMES[sound]
    return f'The device speaks another protocol, {name}: set link.protocol = "{sound}".'


def _rejected_messages(inbox: Inbox) -> bool:
    return any(cause != JUNK for cause in inbox.rejected)


def _wake_it(settings: LinkSettings) -> str:
    if settings.command:
        return "Check that link.command opens its port and flushes its output after each order."
    kind = kind_of(settings.order_port or settings.port)
    if kind == "serial":
        return (
            "Check its power, that its TX goes to the bench's RX, and that it is engaged. The "
            f"bench speaks {settings.protocol} (link.protocol) at {settings.line_baud} baud "
            "(link.baud)."
        )
    if kind == "udp":
        return (
            "Check link.port. If it sends to a fixed port and not back to the sender, "
            "give that port as link.order_port."
        )
    return f"Check link.port, that it is engaged, and that it speaks {settings.protocol}."


def _ungarble(settings: LinkSettings) -> str:
    if kind_of(settings.order_port or settings.port) != "serial":
        return "Check link.protocol, and the baud rate of any serial line behind this port."
    key = "link.order_baud" if settings.order_port else "link.baud"
    return (
        f"The baud rate is probably wrong ({key} = {settings.order_line_baud}), "
        f"or else link.parity. {SEE_CHECK}"
    )


def _no_order_among(types: set[str]) -> str:
    if "PHILT" in types:
        return (
            "The bench hears its own sentences and no order: its TX is joined to its RX, "
            "or the device echoes what it gets."
        )
    if "RSA" in types:
        return (
            "The autopilot sends RSA, which reports where a rudder is and orders nothing. "
            "Make it send its order as ROR or HTD."
        )
    return (
        f"The autopilot sends {', '.join(sorted(types)[:12])}, but no rudder order. "
        "Engage it, and make it send its order as ROR or HTD."
    )


def _is_modbus_rtu(data: bytes) -> bool:
    """Noise passes a CRC now and then, so one frame counts only if it is the last thing heard."""
    from hil.link.protocols.modbus.framing import is_whole  # slow to import

    ends = []
    for start in (match.start() for match in _RTU_START.finditer(data)):
        frame = data[start:]
        # Exceptions and most requests have a fixed length; the rest carry a byte count.
        lengths = sorted({5, 8, *(at + 3 + frame[at] for at in (2, 6, 10) if at < len(frame))})
        ends += [start + n for n in lengths if n <= len(frame) and is_whole(frame[:n])][:1]
    return len(ends) > 1 or any(end >= len(data) - 1 for end in ends)


def _sample(heard: bytes) -> str:
    """The last whole line, or else the last few bytes."""
    lines = heard.strip().splitlines()[-2:] or [heard]
    line = lines[-1] if heard.endswith((b"\r", b"\n")) else lines[0]
    return f'"{escape_bytes(line[: 12 if _NOT_TEXT.search(line) else 60])}"'
