"""The parts of a trial, built from its config."""

from typing import cast

from msgspec.structs import replace

from hil.base.maths import FLOATS, Maths, anywhere
from hil.base.state import SENSORS, TARGETS
from hil.config.model import Config
from hil.link.commands import messages
from hil.link.protocols.interface import Context, Need
from hil.plant.sea import SeaSettings
from hil.plant.sensors import SensorsSettings
from hil.plant.ships.interface import Ship
from hil.plant.waves.history import preload_waves
from hil.record.summary import FRAME_COLUMNS, TIME_COLUMNS
from hil.sim.route.guidance import TO_WHEEL_OVER
from hil.sim.simulation import COLUMNS, Simulation
from hil.trial.operator import first_signals
from hil.verdict.limits import awaited_sentences, each_limit, judged_states


def build_simulation(config: Config, xp: Maths = FLOATS, live: bool = False) -> Simulation:
    scenario, link = config, config.link
    if link.setpoint == "pilot":  # set-point events are then only prompts
        events = [replace(event, turn_deg=None, setpoint_deg=None) for event in config.event]
        scenario = replace(config, event=events)
    if live or meets_waves(config):
        preload_waves()
    # Runs that step as arrays have a link that sends every sensor in every tick.
    spiky = xp is FLOATS and (live or any(event.fault == "spike" for event in config.event))
    operator = first_signals(config, link_context(config)) if config.has_operator() else {}
    return Simulation(
        scenario,
        config.loop.rate_hz,
        xp,
        signals=operator | link.sent_signals(),
        sent_every_s=link.sensor_periods_s(link_context(config)) if spiky else None,
        start_time_s=config.loop.start_time_s,
        live=live,
    )


def meets_waves(config: Config) -> bool:
    """At the start, or after an event."""
    return any(anywhere(sea.waves().has_waves) for sea in config.seas())


def initial_ship(config: Config) -> Ship:
    """To look at, and not to step."""
    with config.ship.build(1 / config.loop.rate_hz, FLOATS) as ship:
        return ship


def link_context(config: Config) -> Context:
    guidance = config.route and config.route.guidance
    needs = {SENSORS[event.subject].need: True for event in config.event if event.part == "sensor"}
    needs |= {SENSORS[s].need: True for s in config.fitted_sensors() if SENSORS[s].optional}
    needs |= {need: True for name in config.ship.holds() if (need := TARGETS[name].need)}
    needs["validity"] = any(event.fault == "invalid" for event in config.event)
    needs["route"] = guidance == "pilot"
    needs["turns"] = guidance == "pilot" and bool(config.route and config.route.plans_turns)
    timed_from = [limit.when for _, _, limit in each_limit(config.criteria)]
    needs["next_waypoint"] = needs["turns"] and TO_WHEEL_OVER in timed_from
    needs["thrusters"] = bool(config.thruster)
    needs["motion"] = "roll_deg" in initial_ship(config).columns
    if guidance == "bench":
        needs["position"] = False  # the bench's own guidance is what reads it
    if "position2" in needs:
        needs["position"] = True  # to compare it with
    return Context(
        rate_hz=config.loop.rate_hz,
        lockstep=config.loop.lockstep,
        channels=config.channels(),
        needs=frozenset(cast(Need, need) for need, needed in needs.items() if needed),
        listen_for=awaited_sentences(config.criteria),
        messages=tuple(each for event in config.event for each in messages(event.send)),
        operated=config.has_operator() or bool(judged_states(config.criteria)),
    )


def log_columns(config: Config, live: bool = False) -> tuple[str, ...]:
    """Those of `samples.csv`."""
    with build_simulation(config, live=live) as simulation:
        more = simulation.columns[len(COLUMNS) :]
    heard = (f"heard_{n}" for n, _ in enumerate(awaited_sentences(config.criteria), 1))
    times = TIME_COLUMNS if config.loop.lockstep else TIME_COLUMNS + FRAME_COLUMNS
    return (*COLUMNS, *times, *more, *config.link.received_signals(), *heard)


def ship_alone(config: Config, rate_hz: float) -> Config:
    """Its ship and gear in calm water, with true sensors and nothing that happens."""
    return replace(
        config,
        loop=replace(config.loop, rate_hz=rate_hz),
        sea=SeaSettings(),
        sensors=SensorsSettings(),
        route=None,
        probe=None,
        twin=None,
        event=[],
    )
