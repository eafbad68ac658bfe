"""Puts the sensors between the true ship and the state that the pilot is sent."""

from collections.abc import Collection, Mapping

from hil.base.maths import Maths
from hil.base.rng import stream
from hil.base.state import Sensor, State
from hil.base.units import DEG
from hil.plant.sensors import Errors, Gauge, SensorSettings
from hil.sim.faults import Faults
from hil.sim.scenario import Scenario

# For each sensor: the fields of `State` that it gives, with their columns and units.
_READINGS: dict[Sensor, tuple[tuple[str, str, float], ...]] = {
    "heading": (("heading", "sensed_heading_deg", DEG),),
    "yaw_rate": (("yaw_rate", "sensed_yaw_rate_deg_s", DEG),),
    "rudder": (("rudder", "sensed_rudder_deg", DEG),),
    "position": (("north", "sensed_north_m", 1.0), ("east", "sensed_east_m", 1.0)),
}


class Instruments:
    """Only sensors that have errors, or are among `faulty`, cost anything."""

    def __init__(
        self,
        scenario: Scenario,
        faulty: Collection[str],
        state: State,
        sent_every_s: Mapping[Sensor, float],
        dt: float,
        xp: Maths,
    ) -> None:
        self._state = state
        self._gauges: list[tuple[Sensor, str, float, Gauge]] = []
        self.columns: tuple[str, ...] = ()
        given = scenario.sensors.given()
        for sensor, readings in _READINGS.items():
            if sensor not in given and sensor not in faulty:
                continue
            timing = given.get(sensor, SensorSettings())
            errors = timing.errors() if sensor in given else [Errors(0, 0, 0, 0)] * len(readings)
            for (field, column, unit), error in zip(readings, errors, strict=True):
                rng = stream(scenario.seed, f"sensors.{field}")
                gauge = Gauge(timing, error, getattr(state, field), rng, dt, xp)
                gauge.spike_s = sent_every_s.get(sensor, dt)
                self._gauges.append((sensor, field, unit, gauge))
                self.columns += (column,)

    def impair(self, faults: Faults) -> None:
        self._state.off = faults.sensors_with("off")
        self._state.invalid = faults.sensors_with("invalid")
        for sensor, _, _, gauge in self._gauges:
            gauge.impair(faults.on_sensor(sensor))

    def read(self) -> None:
        """Replace the true values in the state by what the sensors report."""
        state = self._state
        for _, field, _, gauge in self._gauges:
            setattr(state, field, gauge.read(getattr(state, field), state.time))

    def row(self) -> tuple[float, ...]:
        state = self._state
        return tuple(
            float("nan") if sensor in state.off else getattr(state, field) / unit
            for sensor, field, unit, _ in self._gauges
        )
