"""What good sentences are, and what they lack, when none of them gave an order."""

import re

from hil.link.inbox import Inbox
from hil.link.protocols.interface import STEERING_CHANNEL
from hil.link.protocols.nmea.framing import kind_of
from hil.link.protocols.nmea.sentences import TICK
from hil.link.settings import NoOrderCause

SENTENCE = re.compile(rb"[$!](P[A-Z]{3,}|[A-Z][A-Z0-9][A-Z]{3}),[ -~]*[\r\n]")

_HTD_MODE = re.compile(rb"HTD(?:,[^,*\r\n]*){3},([A-Z])")
_HEADING_ORDERS = {"HTC", "HSC", "APA", "APB"}


def explain_no_order(heard: bytes, inbox: Inbox) -> NoOrderCause | None:
    """None if the inbox's rejects say more."""
    kinds = {kind_of(address).decode() for address in SENTENCE.findall(heard)}
    bad_checksums = inbox.rejected.keys() & {"no checksum", "bad checksum"}
    has_orders = inbox.rejected_messages or inbox.orders or inbox.echo_trouble
    has_rudder = STEERING_CHANNEL in inbox.in_force
    has_htd = has_rudder and "HTD" in kinds
    if (
        not kinds
        or bad_checksums
        or ("ROR" if has_rudder else "TRC") in kinds
        or (has_htd and has_orders)
    ):
        return None
    if has_htd:
        mode = (_HTD_MODE.findall(heard) or [b"none"])[-1].decode()
        text = (
            f"The autopilot sends HTD with no rudder angle in field 2, and steering mode {mode}. "
            "It is in standby or overridden: engage it."
        )
        return NoOrderCause("in-standby", [text])
    if TICK in kinds:
        why = "its TX is joined to its RX, or the device echoes what it gets"
        return NoOrderCause(
            "hears-itself", [f"The bench receives its own sentences and no order: {why}."]
        )
    sends = f"The autopilot sends {', '.join(sorted(kinds)[:12])}, but no "
    if not has_rudder:
        advice = "Check that it is engaged. The bench needs the orders as TRC."
        return NoOrderCause("other-sentences", [f"{sends}thruster order. {advice}"])
    sends += "rudder order."
    if "RSA" in kinds:
        sends += " RSA only reports where a rudder is."
    if steer_to := sorted(kinds & _HEADING_ORDERS):
        sends += f" {steer_to[0]} gives a heading to steer, and no rudder angle."
    advice = "Check that it is engaged. docs/nmea.md lists the sentences that carry an order."
    return NoOrderCause("sends-rsa" if "RSA" in kinds else "other-sentences", [f"{sends} {advice}"])
