"""The built-in autopilot for a config, and its job in a worker."""

import contextlib
import gc
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from hil.base import system
from hil.base.errors import PortError
from hil.base.maths import FLOATS, Maths
from hil.base.pipe import Pipe
from hil.base.units import DEG, KNOT, significant
from hil.config.model import Config
from hil.control.pid import Gains
from hil.control.track import TrackLaw
from hil.control.wave_filter import SteeringModel, WaveFilter
from hil.emulator.heading import HeadingAutopilot, TrackAutopilot
from hil.emulator.modes import OperatedAutopilot
from hil.emulator.serve import serve
from hil.emulator.settings import gear_lag
from hil.emulator.thrust import ThrustAllocator
from hil.emulator.track_alerts import TrackMonitor
from hil.emulator.vessel import VesselAutopilot
from hil.link.keys import LOOPBACK
from hil.link.ports.interface import Port
from hil.link.ports.opening import open_device_port
from hil.link.protocols.interface import Autopilot
from hil.plant.thrusters import force_effectors
from hil.sim.demands import demanded_axes, with_demands_as_channels
from hil.trial.build import link_context, meets_waves
from hil.trial.turn_time import turn_time

SLICE_S = 300e-6  # longer than the loop's, which must go first


def emulator_gains(config: Config, period_s: float | None = None) -> Gains:
    """`period_s` is the time between the headings that it gets, if not the link's."""
    ship, period_s = config.ship_at(max), period_s or _update_period_s(config)
    return config.emulator.gains(ship, config.rudder, turn_time(config, ship), period_s)


def wave_filter_keys(config: Config) -> dict[str, object]:
    """Those of `[emulator]` that keep this ship's filter, whatever ship and gains it then has."""
    return {"wave_filter": True, "nomoto": _assumed_ship(config)}


def filters_waves(config: Config) -> bool:
    settings = config.emulator
    if settings.wave_filter is None:
        return not settings.given_gains() and meets_waves(config)
    return settings.wave_filter


def heading_autopilot(
    config: Config, gains: Gains, period_s: float, xp: Maths = FLOATS
) -> HeadingAutopilot:
    rudder, wave_filter = config.rudder, None
    if filters_waves(config):
        rate = xp.where(rudder.rate_deg_s > 0, rudder.rate_deg_s, rudder.limit_deg) * DEG
        K, T1, T2, T3 = _assumed_ship(config)
        model = SteeringModel(K, T1, T2, T3, rate, gear_lag(rudder, period_s))
        wave_filter = WaveFilter(model, gains, period_s, config.sea.waves().has_waves, xp)
    return HeadingAutopilot(gains, rudder, period_s, xp, wave_filter)


def build_emulator(config: Config) -> Autopilot:
    ship, period_s, route = config.ship_at(max), _update_period_s(config), config.route
    helm = None
    if "rudder" in ship.channels():
        helm = heading_autopilot(config, emulator_gains(config), period_s)
    autopilot: Autopilot
    if helm and len(ship.channels()) == 1:
        autopilot = helm
    else:
        autopilot = _vessel_autopilot(replace(config, ship=ship), helm, period_s)
    monitors = []
    if route and route.guidance == "pilot":
        assert route.lookahead_m, "it is among the defaults"
        law = TrackLaw(route.lookahead_m, config.ship.speed_kn * KNOT)
        anticipate = partial(helm.law.anticipate, *ship.nomoto()) if helm else lambda *_: None
        autopilot = TrackAutopilot(law, autopilot, period_s, anticipate)
        monitors.append(TrackMonitor(config.ship.speed_kn * KNOT))
    if helm and link_context(config).operated:
        return OperatedAutopilot(autopilot, helm, ship, turn_time(config, ship), period_s, monitors)
    return autopilot


def _vessel_autopilot(config: Config, helm: Autopilot | None, period_s: float) -> Autopilot:
    effectors = force_effectors(config.ship.channels(), config.thruster)
    axes = list(demanded_axes(config.ship.holds()).values())
    allocator = partial(ThrustAllocator, effectors, config.actuators(), axes, period_s)
    seen, turn_s = with_demands_as_channels(config), turn_time(config, config.ship)
    gear, filters = seen.actuators(), filters_waves(config)
    return VesselAutopilot(seen.ship, gear, helm, allocator, turn_s, period_s, filters)


def emulate(config: Config, port: Port, until: Sequence[int] = ()) -> None:
    link, byte_s = config.link, None
    timed = link.port == LOOPBACK and not config.loop.lockstep  # lockstep would only lose time
    if timed and link.line_baud and link.order_line_baud:
        byte_s = link.character_bits / link.line_baud, link.character_bits / link.order_line_baud
    gc.collect()  # what the trial before has left, which would otherwise stay frozen
    gc.freeze()
    side = link.device_side(link_context(config), build_emulator(config))
    system.wake_promptly(SLICE_S)
    serve(side, port, until, byte_s)


def emulator_job(parent: Pipe, config: Config) -> None:
    """Answers with its port, and steers until the parent's next message."""
    # If the port goes, the bench sees that too, and says so.
    address = None
    with contextlib.suppress(PortError), contextlib.closing(open_device_port(config.link)) as port:
        parent.send(address := port.address)
        emulate(config, port, until=[parent.fileno()])
        port.discard_output()
    if not address:
        parent.send(None)


def _assumed_ship(config: Config) -> list[float]:
    return [significant(each, 4) for each in config.emulator.assumed_ship(config.ship_at(max))]


def _update_period_s(config: Config) -> float:
    return config.link.update_period_s(link_context(config))
