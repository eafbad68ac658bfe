"""What good NMEA 2000 messages are, and what they lack, when none of them gave an order."""

import math

from hil.link.protocols.nmea2000 import pgns
from hil.link.protocols.nmea2000.bench import ENGAGED_MODES, MOTOR_ORDERS, ORDER_FIELDS
from hil.link.protocols.nmea2000.codec import PgnCodec, ReceivedPgn
from hil.link.protocols.nmea2000.pgns import Nmea2000Keys
from hil.link.settings import NoOrderCause

MAX_LISTED = 12


def explain_no_order(settings: Nmea2000Keys, data: bytes) -> NoOrderCause | None:
    """None if the data has no frame at all."""
    heard = [
        m for m in PgnCodec(settings.source, ORDER_FIELDS).feed(data) if isinstance(m, ReceivedPgn)
    ]
    others = [message for message in heard if message.source != settings.source]
    if not others:
        text = "The bench receives only its own frames. Check that the autopilot is on that bus."
        return NoOrderCause("hears-itself", [text]) if heard else None
    latest = {
        (m.pgn, m.source, m.fields.get("instance")): m for m in others if m.pgn in ORDER_FIELDS
    }
    lacks = [
        f"PGN {message.pgn} from address {message.source} {_lack(settings, message)}"
        for message in list(latest.values())[:MAX_LISTED]
    ]
    if lacks:
        return NoOrderCause("other-sentences", [" ".join(dict.fromkeys(lacks))])
    numbers = ", ".join(map(str, sorted({message.pgn for message in others})[:MAX_LISTED]))
    text = (
        f"PGN {numbers} came, but no rudder order. The bench reads that from PGN {pgns.RUDDER} or "
        f"{pgns.CONTROL}, and not from a maker's own messages. Check that the autopilot is engaged."
    )
    return NoOrderCause("other-sentences", [text])


def _lack(settings: Nmea2000Keys, message: ReceivedPgn) -> str:
    angle, direction = ORDER_FIELDS[message.pgn]
    has_angle = not math.isnan(message.number(angle))
    moves = MOTOR_ORDERS.get(message.fields[direction])
    if not (has_angle or moves):
        mode = message.fields.get("steeringMode")
        if message.pgn == pgns.CONTROL and mode not in ENGAGED_MODES:
            return (
                f"has no rudder order, and its mode is {mode or 'not given'}. Engage the autopilot."
            )
        holds = "a rudder's position" if message.pgn == pgns.RUDDER else "the steering mode"
        return f'reports {holds}, and its angle order is "not available".'
    if settings.pilot_source not in (None, message.source):
        return f"has an order, but link.pilot_source is {settings.pilot_source}."
    instance, wanted = message.fields.get("instance"), settings.rudder_instance
    if message.pgn == pgns.RUDDER and wanted not in (None, instance):
        return f"orders the rudder of instance {instance}, but link.rudder_instance is {wanted}."
    # It has one kind of order, so this rudder must need the other.
    if has_angle:
        return 'orders an angle, but no direction. For an angle, set rudder.drive = "angle".'
    return 'orders a direction, but no angle. For a motor drive, set rudder.drive = "relay".'
