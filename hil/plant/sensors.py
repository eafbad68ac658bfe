"""Sensor errors and sensor faults."""

import math
from collections.abc import Mapping
from random import Random

from hil.base.maths import Maths
from hil.base.settings import NotNegative, Positive, Settings
from hil.plant.delay import DelayLine, DelaySeconds
from hil.plant.integrators import Vector

SPIKE_PERIOD_S = 1.0


class SensorSettings(Settings, kw_only=True):
    delay_s: DelaySeconds = 0.0
    """Age of a reading when it is reported, to the nearest tick."""
    rate_hz: Positive | None = None
    """New readings per second; one in each tick if not given."""

    def errors(self, index: int) -> list[float]:
        """Noise, bias, drift and resolution of one of its readings, in the unit of their keys."""
        given = {key.split("_")[0]: value for key, value in self.given().items()}
        errors = (given.get(name, 0.0) for name in ("noise", "bias", "drift", "resolution"))
        return [each[index] if isinstance(each, tuple | list) else each for each in errors]


class AngleSensorSettings(SensorSettings, kw_only=True):
    """A compass, or the rudder's feedback."""

    noise_deg: NotNegative = 0.0
    """Standard deviation of white noise on each reading."""
    bias_deg: float = 0.0
    """Constant error."""
    drift_deg_s: float = 0.0
    """How much the constant error grows per second."""
    resolution_deg: NotNegative = 0.0
    """Step to which readings are rounded."""


class RateSensorSettings(SensorSettings, kw_only=True):
    """A rate gyro."""

    noise_deg_s: NotNegative = 0.0
    """Standard deviation of white noise on each reading."""
    bias_deg_s: float = 0.0
    """Constant error."""
    drift_deg_s2: float = 0.0
    """How much the constant error grows per second."""
    resolution_deg_s: NotNegative = 0.0
    """Step to which readings are rounded."""


class PositionSensorSettings(SensorSettings, kw_only=True):
    """A position fix."""

    noise_m: NotNegative = 0.0
    """Standard deviation of white noise, north and east."""
    bias_m: tuple[float, float] = (0.0, 0.0)
    """Constant error, north and east."""
    drift_m_s: tuple[float, float] = (0.0, 0.0)
    """How much the constant error grows per second."""
    resolution_m: NotNegative = 0.0
    """Step to which readings are rounded."""


class SpeedSensorSettings(SensorSettings, kw_only=True):
    """A speed log, which measures the speed through the water."""

    noise_kn: NotNegative = 0.0
    """Standard deviation of white noise on each reading."""
    bias_kn: float = 0.0
    """Constant error."""
    drift_kn_s: float = 0.0
    """How much the constant error grows per second."""
    resolution_kn: NotNegative = 0.0
    """Step to which readings are rounded."""


class SensorsSettings(Settings, kw_only=True):
    """The sensors. A sensor has no errors unless it has a table here. `heading2`, `position2` and
    `speed` exist only if they have a table, which may be empty, or if a fault acts on them."""

    heading: AngleSensorSettings | None = None
    yaw_rate: RateSensorSettings | None = None
    rudder: AngleSensorSettings | None = None
    position: PositionSensorSettings | None = None
    heading2: AngleSensorSettings | None = None
    position2: PositionSensorSettings | None = None
    speed: SpeedSensorSettings | None = None


class SensorModel:
    """One measured value, with its errors and faults."""

    def __init__(
        self, table: SensorSettings, errors: Vector, first: float, rng: Random, dt: float, xp: Maths
    ) -> None:
        """`errors` are the settings' own, in radians and SI."""
        self._reported = self._reading = first
        self._errors, self._noise, self._xp = errors, rng.gauss, xp
        self._noisy, _, _, self._rounded = map(xp.any, errors)
        self._delay = DelayLine(table.delay_s, dt, first) if table.delay_s else None
        self._rate_hz = table.rate_hz or 1 / dt
        self._readings = 0
        self._faults: Mapping[str, float] = {}
        self.spike_s = dt  # long enough that the link cannot miss it
        self.unit = 1.0  # of its keys, in SI
        self._spiked_at = -math.inf
        self._drifted, self._dt = 0.0, dt

    def impair(self, faults: Mapping[str, float]) -> None:
        """The faults now in force, each with its size."""
        if "spike" not in self._faults:
            self._spiked_at = -math.inf
        if "drift" not in faults:
            self._drifted = 0.0
        self._faults = faults

    def read(self, truth: float, time: float) -> float:
        delayed = self._delay(truth) if self._delay else truth
        due = int(time * self._rate_hz + 1e-6) + 1
        if due > self._readings:
            self._readings, self._reading = due, self._measure(delayed, time)
        self._reported = self._with_faults(self._reading, time) if self._faults else self._reading
        return self._reported

    def _measure(self, truth: float, time: float) -> float:
        xp, (noise, bias, drift, resolution) = self._xp, self._errors
        value = truth + bias + drift * time
        if self._noisy:
            value = value + noise * self._noise()
        if self._rounded:
            step = xp.maximum(resolution, 1e-12)
            value = xp.floor(value / step + 0.5) * step
        return value

    def _with_faults(self, value: float, time: float) -> float:
        faults, value = self._faults, value + self._drifted
        self._drifted += faults.get("drift", 0.0) * self._dt
        if "invalid" in faults:
            return faults["invalid"] * self.unit  # wrong too, or ignoring the flag would be free
        if "stuck" in faults or "off" in faults:
            return self._reported
        if "spike" in faults:
            if time - self._spiked_at >= max(SPIKE_PERIOD_S, 2 * self.spike_s) - 1e-6:
                self._spiked_at = time
            if time - self._spiked_at < self.spike_s - 1e-6:
                value = value + faults["spike"]
        return value + faults.get("jump", 0.0)
