"""The findings for other settings under which a device works."""

import json

from hil.diagnose.findings import CheckFinding, fault
from hil.diagnose.search import Variant
from hil.link.link_diagnosis import display_name
from hil.link.settings import LinkSettings


def wrong_line(settings: LinkSettings, found: Variant) -> CheckFinding:
    changes = found.changes
    said = []
    if protocol := changes.get("protocol"):
        said.append(f"The device uses another protocol, {display_name(str(protocol))}.")
    if baud := changes.get("baud") or changes.get("order_baud"):
        given = settings.line_baud if "baud" in changes else settings.order_line_baud
        said.append(f"The baud rate is wrong: it works at {baud}, not at {given}.")
    if parity := changes.get("parity"):
        said.append(f"The parity is wrong: it works with {parity}.")
    code = "wrong-protocol" if protocol else "wrong-parity" if parity else "wrong-baud"
    return _fixed_by(found, "link", code, " ".join(said))


def short_frame_gap(found: Variant) -> CheckFinding:
    text = "The device loses a request that comes too soon after its last reply."
    return _fixed_by(found, "link", "frame-gap-too-short", text)


def wrong_byte_order(found: Variant) -> CheckFinding:
    whole_map = "byte_order" in found.changes
    order = found.changes["byte_order" if whole_map else "registers.order.byte_order"]
    swapped = "words" if order in ("ABCD", "CDAB") else "bytes"
    where = "32-bit values" if whole_map else "the order"
    text = f"The {swapped} of {where} are swapped: it steers with word order {order}."
    return _fixed_by(found, "registers", "wrong-byte-order", text)


def _fixed_by(found: Variant, topic: str, code: str, text: str) -> CheckFinding:
    changes = found.changes.items()
    lines = ", ".join(f"link.{key} = {json.dumps(value)}" for key, value in changes)
    figures = {key: v for key, v in changes if isinstance(v, int | float) and topic == "link"}
    return fault(topic, code, f"{text} Set {lines}.", *found.fix, **figures)
