"""How many bytes a second the sentences take, and whether they fit the serial line."""

from hil.base.state import SEQUENCES, Leg, RoutePoint, State
from hil.base.units import DEG, KNOT
from hil.link.protocols.budget import overload, too_fast
from hil.link.protocols.interface import Context
from hil.link.protocols.nmea.device import AnswerWriter
from hil.link.protocols.nmea.framing import frame
from hil.link.protocols.nmea.keys import NmeaKeys
from hil.link.protocols.nmea.sentences import SENTENCES, TICK, SentenceFields, address_of


def _widest_state(settings: NmeaKeys, context: Context) -> State:
    """A state that fills every field: three digits in each bearing, and a minus where one fits."""
    bearing, speed = (230 + settings.variation_deg / 2) * DEG, 60 * KNOT
    leg = Leg("origin", "destination", 0.0, 0.0, bearing, bearing, 1e7, 1e5, -speed, False)
    leg.points = (RoutePoint(0, "origin", 0.0, 0.0),) * 3
    leg.turn_radius = 1e4 * ("turns" in context.needs)
    return State(
        sequence=SEQUENCES - 1,
        time=86_400.0,
        heading=bearing,
        heading2=bearing,
        yaw_rate=-100 * DEG,
        rudder=-90 * DEG * settings.rudder_sign,
        setpoint=bearing,
        speed=speed,
        north_rate=-speed,
        wind_speed=100 * KNOT,
        wind_angle=bearing,
        surge=-speed,
        sway=-speed,
        thrusters=dict.fromkeys(context.thruster_channels, -1.0),
        roll=-179 * DEG,
        pitch=-89 * DEG,
        leg=leg,
    )


def sent_bytes_s(settings: NmeaKeys, context: Context) -> float:
    fields, state = SentenceFields(settings, context), _widest_state(settings, context)
    return sum(
        len(frame(address_of(settings, name) + b"," + body)) * hz
        for name, hz in settings.rates_hz(context).items()
        for fill in SENTENCES[name].fills
        if (body := fill(fields, state))
    )


def check_traffic(settings: NmeaKeys, context: Context) -> None:
    rates, state = settings.rates_hz(context), _widest_state(settings, context)
    sent, answers = sent_bytes_s(settings, context), AnswerWriter(settings)
    order_hz = settings.order_hz or 1 / settings.update_period_s(context)
    echo_hz = min(rates.get(TICK, 0), settings.order_hz or context.rate_hz)
    widest = {each.name: -90.0 if each == context.rudder else -100.0 for each in context.channels}
    heard = len(answers.orders(widest, state)) * order_hz + len(answers.echo(state)) * echo_hz
    load_out = settings.line_time_s(sent)
    load_in = settings.line_time_s(heard, of_orders=True)
    if load_in > 1 and (settings.order_hz or load_in > load_out):
        problem = overload("The autopilot's orders", load_in, settings.order_line_baud)
        if settings.order_hz:
            raise too_fast(f"{problem} Raise the baud rate.", load_in, "link.order_hz", order_hz)
        problem += " If it does not answer each heading, give link.order_hz."
        raise settings.too_fast(problem, load_in, context)
    if load_out > 1:
        problem = overload("The sentences", load_out, settings.line_baud)
        raise settings.too_fast(problem, load_out, context)
