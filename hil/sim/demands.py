"""A vessel as its control laws see it: one channel for each force or moment that they ask for."""

from collections.abc import Mapping
from typing import Any, TypeVar

from msgspec.structs import replace

from hil.base.state import ACTUATORS
from hil.base.units import significant
from hil.control.allocation import capability
from hil.plant.gear import ForceSettings, MomentSettings
from hil.plant.thrusters import PLANE, force_effectors
from hil.sim.scenario import Scenario

S = TypeVar("S", bound=Scenario)


def with_demands_as_channels(scenario: S) -> S:
    """Each such channel has the most that the real actuators can give on its axis alone, and is as
    slow as the slowest of them. Default times and the emulator's gains follow from this vessel."""
    ship, gears = scenario.ship, scenario.actuators()
    demands = [name for names in ship.holds().values() for name in names]
    if set(demands) == set(gears):
        return scenario
    effectors = force_effectors(ship.channels(), scenario.thruster)
    actuators = [each.in_plane(gears[each.channel]) for each in effectors]
    moving = [gears[name] for each in effectors for name in (each.channel, each.azimuth) if name]
    lag_s = max((gear.lag_s for gear in moving), default=0.0)
    hard_over_s = max((gear.hard_over_s for gear in moving), default=0.0)
    axes, tables = demanded_axes(ship.holds()), dict[str, Any]()
    for name, axis in axes.items():
        limit = significant(capability(actuators, axis, list(axes.values())), 4)
        rate = limit / hard_over_s if hard_over_s else 0.0
        tables[name] = (
            MomentSettings(limit_nm=limit, rate_nm_s=rate, lag_s=lag_s)
            if PLANE[axis] == "N"
            else ForceSettings(limit_n=limit, rate_n_s=rate, lag_s=lag_s)
        )
    return replace(scenario, ship=ship.with_actuators(demands, []), thruster=[], **tables)


def demanded_axes(holds: Mapping[str, tuple[str, ...]]) -> dict[str, int]:
    """The forces and moments among a vessel's `holds`, each with its place in (X, Y, N)."""
    kinds = {name: ACTUATORS[name] for names in holds.values() for name in names}
    return {name: PLANE.index(kind.axes) for name, kind in kinds.items() if not kind.lifts}
