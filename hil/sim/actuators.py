"""A vessel's gears, driven by one order."""

import math

from hil.base.maths import Maths
from hil.base.state import THRUSTER_CHANNELS, Order
from hil.base.units import DEG
from hil.plant.thrusters import ThrusterSettings
from hil.sim.faults import Faults
from hil.sim.probe import Multisine
from hil.sim.scenario import Scenario


class Actuators:
    def __init__(self, scenario: Scenario, rate_hz: float, xp: Maths) -> None:
        channels, gears = scenario.channels(), scenario.actuators()
        self._gears = [(name, gear.build(1 / rate_hz, xp)) for name, gear in gears.items()]
        self._order: Order = dict.fromkeys(gears, 0.0)
        self.positions = [0.0] * len(gears)
        self.has_rudder = channels[0].name == "rudder"
        self._by_angle = self.has_rudder and bool(channels[0].unit)
        self.motor = self._gears[0][1] if self.has_rudder and not self._by_angle else None
        self._others = list(enumerate(channels))[self.has_rudder :]
        self._angles = {name for name, gear in gears.items() if gear.unit == "deg"}
        self._fed_back = [(i, name) for i, name in enumerate(gears) if name in THRUSTER_CHANNELS]
        self._thrusters = [
            (index, name, gear.limit_n)
            for index, (name, gear) in enumerate(gears.items())
            if isinstance(gear, ThrusterSettings)
        ]
        self._probe = None
        if scenario.probe:
            self._probe = Multisine(scenario.probe, rate_hz, scenario.last_event_s())

        columns = ["motor_order", "motor_current_a"] if self.motor else []
        for _, channel in self._others:
            columns += (f"{channel.name}_order_{channel.unit}", f"{channel.name}_{channel.unit}")
        columns += (f"{name}_n" for _, name, _ in self._thrusters)
        self.columns = (*columns, *(self._probe.columns if self._probe else ()))

    def step(self, tick: int, order: Order) -> tuple[list[float], list[float]]:
        """What acts on the hull at both ends of the step."""
        self._order, before, probe = order, self.positions, self._probe
        if probe:
            earlier, angle = probe.angle, probe.step(tick, order["rudder"])
            if self._by_angle:
                order = {**order, "rudder": order["rudder"] + angle}
        after = self.positions = [gear.step(order[name]) for name, gear in self._gears]
        if not probe:
            return before, after
        if not self._by_angle:  # a motor's order is no angle, so move the rudder itself
            before, after = with_helm(before, earlier), with_helm(after, angle)
        return with_helm(before, probe.push), with_helm(after, probe.push)

    def impair(self, faults: Faults) -> None:
        for name, gear in self._gears:
            sizes = faults.on("gear", name)
            rate_share, runaway = sizes.get("slow", 1.0), sizes.get("hard-over")
            if "jammed" in sizes or ("power-loss" in sizes and name in self._angles):
                rate_share = 0.0
            elif "power-loss" in sizes:  # a force dies away, where an angle stays
                runaway = 0.0
            gear.impair(rate_share, runaway, powered="power-loss" not in sizes)

    def thruster_feedback(self) -> dict[str, float] | None:
        return {name: self.positions[index] for index, name in self._fed_back} or None

    def order_and_rudder_deg(self) -> tuple[float, float]:
        return (
            self._order["rudder"] / DEG if self._by_angle else math.nan,
            self.positions[0] / DEG if self.has_rudder else math.nan,
        )

    def row(self) -> tuple[float, ...]:
        row = [self._order["rudder"], self.motor.current()] if self.motor else []
        for index, channel in self._others:
            to_si = channel.to_si
            row += self._order[channel.name] / to_si, self.positions[index] / to_si
        for index, _, limit_n in self._thrusters:
            row.append(limit_n * self.positions[index] * abs(self.positions[index]))
        return (*row, *(self._probe.row() if self._probe else ()))


def with_helm(positions: list[float], angle: float) -> list[float]:
    """The same, with this much more rudder."""
    return [positions[0] + angle, *positions[1:]]
