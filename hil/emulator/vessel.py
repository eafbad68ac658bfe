"""The autopilot of a vessel with more than a rudder: a law for each target, tuned to the hull."""

import math
from collections.abc import Mapping

from hil.base.state import Order, State
from hil.base.units import DEG, KNOT, short_way
from hil.control.motion import DepthLaw, MotionAxis, StationLaw, VelocityLaw
from hil.control.pid import safe_bandwidth
from hil.emulator.pilot import HeadingPilot, RateEstimator, lost
from hil.plant.gear import ActuatorSettings
from hil.plant.ships.interface import ShipSettings


class VesselAutopilot:
    """For one vessel at a time. `helm` works its rudder, if it has one."""

    def __init__(
        self,
        ship: ShipSettings,
        gear: Mapping[str, ActuatorSettings],
        helm: HeadingPilot | None,
        turn_s: float,
        period_s: float,
    ) -> None:
        self._helm, self._channels, speed = helm, ship.holds(), ship.speed_kn * KNOT
        axes = {
            target: [_axis(ship, name, gear[name], turn_s, period_s) for name in names]
            for target, names in self._channels.items()
            if not (helm and target == "heading")
        }
        self._heading = VelocityLaw(axes["heading"][0]) if "heading" in axes else None
        self._station = StationLaw(*axes["position"]) if "position" in axes else None
        self._depth = DepthLaw(axes["depth"][0], speed) if "depth" in axes else None
        self._speed = None
        for surge in axes.get("speed", ()):
            self._speed = VelocityLaw(surge, load=surge.damping * speed - ship.holding_thrust())
        self._rates = RateEstimator(period_s, self._reset)

    def __call__(self, state: State) -> Order:
        channels, dt = self._channels, self._rates.advance(state)
        order = dict(self._helm(state)) if self._helm else {}
        no_heading = lost(state, "heading")
        if self._heading:
            error = 0.0 if no_heading else short_way(state.setpoint - state.heading)
            wanted = self._heading.axis.approach(error)
            order[channels["heading"][0]] = self._heading.step(wanted, self._rates.yaw_rate, dt)
        if self._station:
            forces = self._station.step(state, dt, no_heading or lost(state, "position"))
            order.update(zip(channels["position"], forces, strict=True))
        if self._depth:
            order[channels["depth"][0]] = self._depth.step(state, dt) / DEG
        if self._speed:
            order[channels["speed"][0]] = self._speed.step(state.target_speed, state.speed, dt)
        return order

    def _reset(self) -> None:
        for law in (self._heading, self._station, self._depth, self._speed):
            if law:
                law.reset()


def _axis(
    ship: ShipSettings, name: str, gear: ActuatorSettings, turn_s: float, period_s: float
) -> MotionAxis:
    channel, (inertia, damping) = gear.channel(name), ship.response(name)
    # This is an inner loop, so it may be twice as quick as the turn time allows a heading loop.
    bandwidth = safe_bandwidth(turn_s / 2, gear.hard_over_s, period_s + gear.lag_s)
    sign = math.copysign(1, inertia)  # a positive plane pitches the bow down
    return MotionAxis(sign * inertia, sign * damping, channel.limit * channel.to_si, bandwidth)
