"""Puts the sensors between the truth and the readings that the autopilot is sent."""

import math
from collections.abc import Collection, Mapping

from hil.base.maths import Maths
from hil.base.rng import stream
from hil.base.state import SENSORS, Sensor, State
from hil.plant.sensors import SensorModel, SensorSettings
from hil.sim.faults import Faults
from hil.sim.scenario import Scenario


class Instruments:
    """Only sensors that have errors, or are among `faulty`, cost anything."""

    def __init__(
        self,
        scenario: Scenario,
        faulty: Collection[str],
        truth: State,
        sent_every_s: Mapping[Sensor, float],
        dt: float,
        xp: Maths,
    ) -> None:
        self._models: list[tuple[Sensor, str, float, SensorModel]] = []
        self._off = self._invalid = frozenset[Sensor]()
        self.columns: tuple[str, ...] = ()
        given = scenario.sensors.given()
        for sensor, kind in SENSORS.items():
            if sensor not in given and sensor not in faulty:
                continue
            table = given.get(sensor, SensorSettings())
            for index, reading in enumerate(kind.readings):
                errors = [error * reading.to_si for error in table.errors(index)]
                if scenario.as_twin.mirrored and reading.unit.startswith("deg"):
                    errors[0] = -errors[0]  # the noise
                rng = stream(scenario.seed, f"sensors.{reading.name}")
                model = SensorModel(table, errors, getattr(truth, reading.name), rng, dt, xp)
                model.unit = reading.to_si
                model.spike_s = sent_every_s.get(sensor, dt)
                self._models.append((sensor, reading.name, reading.to_si, model))
                self.columns += (f"sensed_{reading.column}",)

    def impair(self, faults: Faults) -> None:
        self._off, self._invalid = faults.sensors_with("off"), faults.sensors_with("invalid")
        for sensor, *_, model in self._models:
            model.impair(faults.on("sensor", sensor))

    def read(self, truth: State) -> State:
        """A new state, with what the sensors report."""
        readings: State = truth.__copy__()  # type: ignore[attr-defined]  # quicker than `copy`
        self._readings, readings.off, readings.invalid = readings, self._off, self._invalid
        for _, name, _, model in self._models:
            setattr(readings, name, model.read(getattr(truth, name), truth.time))
        return readings

    def row(self) -> tuple[float, ...]:
        row = [
            math.nan if sensor in self._off else getattr(self._readings, name) / to_si
            for sensor, name, to_si, _ in self._models
        ]
        return tuple(row)
