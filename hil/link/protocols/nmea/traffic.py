"""Refuses sentences that cannot fit the baud rate."""

from hil.base.errors import SettingError
from hil.base.state import SEQUENCES, Leg, State
from hil.base.units import DEG, KNOT
from hil.link.protocols.budget import line_load, overload, rate_that_fits, too_fast
from hil.link.protocols.interface import Context
from hil.link.protocols.nmea.device import AnswerWriter
from hil.link.protocols.nmea.framing import frame
from hil.link.protocols.nmea.keys import NmeaKeys
from hil.link.protocols.nmea.sentences import SENTENCES, TICK, SentenceFields, address_of


def _widest_state(settings: NmeaKeys) -> State:
    """A state that fills every field: three digits in each bearing, and a minus where one fits."""
    bearing, speed = (230 + settings.variation_deg / 2) * DEG, 60 * KNOT
    leg = Leg("origin", "destination", 0.0, 0.0, bearing, bearing, 1e7, 1e5, -speed, False)
    return State(
        sequence=SEQUENCES - 1,
        time=86_400.0,
        heading=bearing,
        yaw_rate=-100 * DEG,
        rudder=-90 * DEG * settings.rudder_sign,
        setpoint=bearing,
        speed=speed,
        north_rate=-speed,
        wind_speed=100 * KNOT,
        wind_angle=bearing,
        roll=-179 * DEG,
        pitch=-89 * DEG,
        leg=leg,
    )


def check_traffic(settings: NmeaKeys, context: Context) -> None:
    rates, state = settings.rates_hz(context), _widest_state(settings)
    fields, answers = SentenceFields(settings, context), AnswerWriter(settings)
    sent = sum(
        len(frame(address_of(name, settings) + b"," + body)) * hz
        for name, hz in rates.items()
        if (body := SENTENCES[name].fields(fields, state))
    )
    order_hz = settings.order_hz or 1 / settings.update_period_s(context)
    echo_hz = min(rates.get(TICK, 0), settings.order_hz or context.rate_hz)
    heard = len(answers.order(-90, state)) * order_hz + len(answers.echo(state)) * echo_hz
    load_out = line_load(settings, sent, settings.line_baud)
    load_in = line_load(settings, heard, settings.order_line_baud)
    if load_in > 1 and settings.order_hz:
        problem = overload("The pilot's orders", load_in, settings.order_line_baud)
        fits = rate_that_fits(settings.order_hz, load_in)
        raise SettingError("link.order_hz", f"{problem} Raise the baud rate; {fits} Hz would fit.")
    load = load_out if settings.order_hz else max(load_out, load_in)
    if load <= 1:
        return
    if load == load_out:
        problem = overload("The sentences", load, settings.line_baud)
    else:
        problem = overload("The pilot's orders", load, settings.order_line_baud)
        problem += " If it does not answer each heading, give link.order_hz."
    raise too_fast(problem, load, context.rate_hz, rates if settings.send_hz else None)
