"""The autopilot of a vessel that has more to order than a rudder."""

import cmath
import math
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from hil.base.state import Order, State
from hil.base.units import DEG, KNOT, short_way
from hil.control.motion import DepthLaw, MotionAxis, StationLaw, VelocityLaw, WaveMotion
from hil.control.pid import safe_bandwidth
from hil.emulator.heading import RateEstimator, lost
from hil.emulator.thrust import ThrustAllocator
from hil.link.protocols.interface import Autopilot
from hil.plant.gear import ActuatorSettings
from hil.plant.ships.interface import ShipSettings


class VesselAutopilot:
    """A law for each target, tuned to the hull. `helm` works its rudder, if it has one. The other
    laws ask for forces, of which `gear` gives the most, and an allocator shares those out."""

    def __init__(
        self,
        ship: ShipSettings,
        gear: Mapping[str, ActuatorSettings],
        helm: Autopilot | None,
        new_allocator: Callable[[], ThrustAllocator],
        turn_s: float,
        period_s: float,
        filters_waves: bool,
    ) -> None:
        self._gear, self._period_s, self._filters_waves = gear, period_s, filters_waves
        self._ship, self._helm, self._channels = ship, helm, ship.holds()
        self._new_allocator = new_allocator
        self._axes = {
            target: [_axis(ship, name, gear[name], turn_s, period_s) for name in names]
            for target, names in self._channels.items()
            if not (helm and target == "heading")
        }
        self._rates = RateEstimator(period_s, self._start_laws)
        self._start_laws()

    def _start_laws(self) -> None:
        ship, axes, speed = self._ship, self._axes, self._ship.speed_kn * KNOT
        self._heading = VelocityLaw(axes["heading"][0]) if "heading" in axes else None
        self._station = StationLaw(*axes["position"]) if "position" in axes else None
        self._depth = DepthLaw(axes["depth"][0], speed) if "depth" in axes else None
        self._speed, self._allocator = None, self._new_allocator()
        for surge in axes.get("speed", ()):
            self._speed = VelocityLaw(surge, load=surge.damping * speed - ship.holding_thrust())
        self._waves = {
            target: [
                WaveMotion(axis, self._gear[name].hard_over_s, self._period_s)
                for name, axis in zip(self._channels[target], axes[target], strict=True)
            ]
            for target in axes
            if self._filters_waves and target != "depth"
        }

    def _without_waves(self, state: State, applied: list[float], dt: float) -> tuple[State, float]:
        """Gives the yaw rate too."""
        waves, yaw_rate = self._waves, self._rates.yaw_rate
        if self._station:
            surge, sway = waves["position"]
            surge.step(state.surge, applied[0], dt)
            sway.step(state.sway, applied[1], dt)
            offset = complex(surge.offset, sway.offset) * cmath.rect(1, state.heading)
            state = replace(
                state,
                north=state.north - offset.real,
                east=state.east - offset.imag,
                surge=state.surge - surge.velocity,
                sway=state.sway - sway.velocity,
            )
        if self._speed and not lost(state, "speed"):
            (surge,), gained = waves["speed"], state.speed - self._ship.speed_kn * KNOT
            surge.step(gained, applied[0] - self._ship.holding_thrust(), dt)
            state = replace(state, speed=state.speed - surge.velocity)
        if self._heading:
            (yaw,) = waves["heading"]
            yaw.step(yaw_rate, applied[2], dt)
            state = replace(state, heading=state.heading - yaw.offset)
            yaw_rate -= yaw.velocity
        return state, yaw_rate

    def __call__(self, state: State) -> Order:
        dt, no_heading = self._rates.advance(state), lost(state, "heading")
        if lost(state, "speed"):  # so the thrust stays as it is
            state = replace(state, speed=state.target_speed)
        order = dict(self._helm(state) or {}) if self._helm else {}
        applied = self._allocator.observe(state.thrusters or {}, dt)
        yaw_rate = self._rates.yaw_rate
        if self._waves:
            state, yaw_rate = self._without_waves(state, applied, dt)
        ahead = abeam = moment = 0.0
        if self._heading:
            error = 0.0 if no_heading else short_way(state.setpoint - state.heading)
            wanted, self._heading.applied = self._heading.axis.approach(error), applied[2]
            moment = self._heading.step(wanted, yaw_rate, dt)
        if self._station:
            self._station.surge.applied, self._station.sway.applied = applied[:2]
            ahead, abeam = self._station.step(state, dt, no_heading or lost(state, "position"))
        if self._speed:
            self._speed.applied = applied[0]
            ahead = self._speed.step(state.target_speed, state.speed, dt)
        if self._depth:
            order[self._channels["depth"][0]] = self._depth.step(state, dt) / DEG
        return order | self._allocator.order((ahead, abeam, moment))


def _axis(
    ship: ShipSettings, name: str, gear: ActuatorSettings, turn_s: float, period_s: float
) -> MotionAxis:
    channel, (inertia, damping) = gear.channel(name), ship.response(name)
    # This is an inner loop, so it may be twice as quick as the turn time allows a heading loop.
    bandwidth = safe_bandwidth(turn_s / 2, gear.hard_over_s, period_s + gear.lag_s)
    sign = math.copysign(1, inertia)  # a positive plane pitches the bow down
    return MotionAxis(sign * inertia, sign * damping, channel.limit * channel.to_si, bandwidth)
