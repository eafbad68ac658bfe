"""The pilot of a vessel that has more than a rudder: a law for each channel, tuned to the hull."""

import math
from collections.abc import Mapping

from hil.base.state import Order, State
from hil.base.units import DEG, KNOT, short_way
from hil.control.depth import DepthLaw
from hil.control.gains import safe_bandwidth
from hil.control.motion import Axis, VelocityLaw
from hil.control.station import StationLaw
from hil.emulator.pilot import HeadingPilot
from hil.emulator.rate_estimator import RateEstimator, lost
from hil.plant.gear import ActuatorSettings
from hil.plant.ships.interface import ShipSettings


class Laws:
    """Those for the channels that the vessel has, the rudder aside."""

    def __init__(
        self,
        ship: ShipSettings,
        gear: Mapping[str, ActuatorSettings],
        turn_s: float,
        period_s: float,
    ) -> None:
        speed = ship.speed_kn * KNOT
        axes = {
            name: _axis(ship, name, actuator, turn_s, period_s)
            for name, actuator in gear.items()
            if name != "rudder"
        }
        self.heading = VelocityLaw(axes["moment_n"]) if "moment_n" in axes else None
        self.station = StationLaw(axes["force_x"], axes["force_y"]) if "force_x" in axes else None
        self.depth = DepthLaw(axes["stern_plane"], speed) if "stern_plane" in axes else None
        self.speed = None
        if surge := axes.get("thrust"):
            self.speed = VelocityLaw(surge, load=surge.damping * speed - ship.holding_thrust())

    def reset(self) -> None:
        for law in (self.heading, self.station, self.depth, self.speed):
            if law:
                law.reset()


class VesselPilot:
    """A `Pilot` for one vessel at a time."""

    def __init__(self, laws: Laws, helm: HeadingPilot | None, period_s: float) -> None:
        self._laws, self._helm = laws, helm
        self._rates = RateEstimator(period_s, laws.reset)

    def __call__(self, state: State) -> Order:
        laws, dt = self._laws, self._rates.advance(state)
        order = dict(self._helm(state)) if self._helm else {}
        no_heading = lost(state, "heading")
        if laws.heading:
            error = 0.0 if no_heading else short_way(state.setpoint - state.heading)
            wanted = laws.heading.axis.approach(error)
            order["moment_n"] = laws.heading.step(wanted, self._rates.yaw_rate, dt)
        if laws.station:
            blind = no_heading or lost(state, "position")
            order["force_x"], order["force_y"] = laws.station.step(state, dt, blind)
        if laws.depth:
            order["stern_plane"] = laws.depth.step(state, dt) / DEG
        if laws.speed:
            order["thrust"] = laws.speed.step(state.target_speed, state.speed, dt)
        return order


def _axis(
    ship: ShipSettings, name: str, gear: ActuatorSettings, turn_s: float, period_s: float
) -> Axis:
    channel, (inertia, damping) = gear.channel(name), ship.response(name)
    # This is an inner loop, so it may be twice as quick as the hull's pace allows a heading loop.
    bandwidth = safe_bandwidth(turn_s / 2, gear.hard_over_s, period_s + gear.lag_s)
    sign = math.copysign(1, inertia)  # a positive plane pitches the bow down
    return Axis(sign * inertia, sign * damping, channel.limit * channel.to_si, bandwidth)
