"""How quick a ship is. Default durations, scaled trials and the emulator's gains follow it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from hil.base.errors import SettingError
from hil.base.maths import anywhere
from hil.base.state import Order, State
from hil.base.units import DEG, significant
from hil.config.model import Config
from hil.plant.ships.interface import ShipSettings
from hil.sim.demands import with_demands_as_channels
from hil.trial.build import ship_alone
from hil.trial.runner import run_many, run_one

if TYPE_CHECKING:
    from hil.record.samples import Array

DEFAULT_SHIP_TURN_S = 10.0
TURN = 20 * DEG
STEP_S = 0.05
MAX_STEPS = 100_000
MAX_STOPPING_TURNS = 20  # times the turn time
HARD_OVER = 1e300  # past the limit of any actuator


def turn_time(config: Config, ship: ShipSettings | None = None) -> float:
    """How long full rudder, or full moment, takes to turn the ship 20°, to two figures. A vessel
    with thrust is at its lowest speed, unless `ship` gives another."""
    config = with_demands_as_channels(replace(config, ship=ship or config.ship_at(min)))
    ship = config.ship
    if ship.why_not_run():
        return DEFAULT_SHIP_TURN_S
    dt = _step_for(ship)
    alone, starboard = _alone(config, ship, dt), ship.helm_order(HARD_OVER)
    goal, steps, yaw_rate = ship.heading_deg * DEG + TURN, 0, 0.0

    def helm(state: State) -> Order | None:
        nonlocal steps, yaw_rate
        if state.heading >= goal:
            return None
        steps, yaw_rate = steps + 1, state.yaw_rate
        return starboard

    run_one(alone, helm, MAX_STEPS, log=False)  # a ship that fails in the turn is that quick
    if steps == MAX_STEPS or yaw_rate < 0:
        raise SettingError(
            "ship",
            f"full starboard {ship.holds()['heading'][0]} does not turn this ship 20° to "
            f"starboard in {MAX_STEPS * dt:.0f} s. Check its figures, their signs and their units.",
        )
    return significant(steps * dt, 2)


def turn_times(config: Config, runs: int) -> Array:
    """The same for a config with arrays, at the usual step. NaN where `turn_time` must tell."""
    import numpy as np

    alone, starboard = _alone(config, config.ship, STEP_S), config.ship.helm_order(HARD_OVER)
    goal = config.ship.heading_deg * DEG + TURN
    steps, turning = np.zeros(runs, dtype=int), np.ones(runs, dtype=bool)

    def helm(state: State) -> Order | None:
        turning[state.heading >= goal] = False
        steps[turning] += 1
        return starboard if turning.any() else None

    lengths = run_many(alone, helm, runs, MAX_STEPS).lengths
    times = [significant(count * STEP_S, 2) for count in steps.tolist()]
    return np.where(turning | (lengths <= steps), np.nan, times)


def has_usual_step(ship: ShipSettings) -> bool:
    return not anywhere(ship.fastest_pole() > 1)


def _step_for(ship: ShipSettings) -> float:
    return min(STEP_S, STEP_S / max(ship.fastest_pole(), 1e-9))


def can_stop_turning(config: Config) -> bool:
    """After a right angle at full helm, under full opposite helm."""
    config = with_demands_as_channels(config)
    ship = config.ship_at(min)
    if ship.why_not_run():
        return True
    dt = _step_for(ship)
    alone = _alone(config, ship, dt)
    orders = {side: ship.helm_order(side * HARD_OVER) for side in (1, -1)}
    right_angle, side, stopped = (ship.heading_deg + 90) * DEG, 1, False

    def helm(state: State) -> Order | None:
        nonlocal side, stopped
        side = -1 if state.heading > right_angle else side
        stopped = side < 0 and state.yaw_rate <= 0
        return None if stopped else orders[side]

    run_one(alone, helm, round(MAX_STOPPING_TURNS * turn_time(config) / dt), log=False)
    return stopped or side > 0


def _alone(config: Config, ship: ShipSettings, dt: float) -> Config:
    """With its thrust there at once, to hold the speed throughout."""
    thrust = config.thrust and replace(config.thrust, lag_s=0.0, rate_n_s=0.0)
    return replace(ship_alone(config, 1 / dt), ship=ship, thrust=thrust)
