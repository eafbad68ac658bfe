"""The steering gear and the other actuators: saturation, rate limit and lag."""

import math
from typing import Annotated, ClassVar, Literal

from msgspec import Meta

from hil.base.errors import SettingError
from hil.base.maths import Maths, anywhere
from hil.base.settings import NotNegative, Positive, Settings
from hil.base.state import Channel
from hil.base.units import DEG, short_way
from hil.plant.delay import DelayLine, DelaySeconds

PLAUSIBLE_DEG = 180.0
PLAUSIBLE_TIMES_LIMIT = 5.0  # as ±180° is to a rudder


class Gear:
    """Follows an order for its position. `limit` and `rate` are in SI; a rate of 0 is instant."""

    def __init__(self, limit: float, rate: float, lag_s: float, dt: float, xp: Maths) -> None:
        self.position = 0.0
        self._xp, self._limit = xp, limit
        self._full_step = self._step = xp.where(rate > 0, rate * dt, 2 * limit)
        self._follow = 1 - xp.exp(-dt / xp.maximum(lag_s, dt / 1000))
        self._runaway: float | None = None
        self._powered = True

    def impair(self, rate_share: float, runaway: float | None, powered: bool = True) -> None:
        """Move at a share of the rate. With `runaway`, run to that share of the limit, whatever
        is ordered."""
        self._step = self._full_step * rate_share
        self._runaway, self._powered = runaway, powered

    def current(self) -> float:
        """Of its motor, in A, with the sign of the direction in which it is driven."""
        return 0.0

    def end_stop(self) -> float:
        """1 at its upper limit, -1 at its lower, and 0 between them."""
        return 1.0 * (self.position >= self._limit) - (self.position <= -self._limit)

    def step(self, order: float) -> float:
        clip, limit = self._xp.clip, self._limit
        wanted = clip(order, -limit, limit) if self._runaway is None else self._runaway * limit
        move = clip((wanted - self.position) * self._follow, -self._step, self._step)
        self.position = clip(self.position + move, -limit, limit)
        return self.position


class SlewingGear(Gear):
    """Turns the short way to an angle, and has no stops. Its position is not wrapped."""

    def step(self, order: float) -> float:
        off = self._runaway * math.pi / 2 if self._runaway else short_way(order - self.position)
        self.position += self._xp.clip(off * self._follow, -self._step, self._step)
        return self.position


class MotorGear(Gear):
    """Runs at an ordered share of its rate, between end stops. The lag is the motor's run-up."""

    def __init__(self, settings: "RudderSettings", dt: float, xp: Maths) -> None:
        limit, rate = settings.limit_and_rate
        super().__init__(limit * DEG, rate * DEG, settings.lag_s, dt, xp)
        self._relay, self._dead_band = settings.drive == "relay", settings.dead_band
        self._running_a, self._stall_a = settings.running_current_a, settings.stall_current_a
        self._speed = self._wanted = 0.0

    def step(self, order: float) -> float:
        xp = self._xp
        wanted = xp.where(order > 0, 1.0, -1.0) if self._relay else xp.clip(order, -1.0, 1.0)
        wanted = self._runaway or xp.where(abs(order) > self._dead_band, wanted, 0.0)
        self._wanted, self._speed = wanted, self._speed + (wanted - self._speed) * self._follow
        self.position = xp.clip(self.position + self._speed * self._step, -self._limit, self._limit)
        return self.position

    def current(self) -> float:
        """It rises in line with the share of its speed that the motor is kept from, as a DC
        motor's does."""
        at_stop = (abs(self.position) >= self._limit) & (self.position * self._wanted > 0)
        held = self._xp.where(at_stop, 1.0, 1 - self._step / self._full_step)
        amps = self._running_a + (self._stall_a - self._running_a) * held
        return self._wanted * amps * self._powered


class GearWithBacklash(Gear):
    """Another gear, with a delay before it and backlash between it and the rudder."""

    def __init__(self, drive: Gear, delay: DelayLine, backlash: float, xp: Maths) -> None:
        self.position = 0.0
        self._drive, self._delay, self._play, self._xp = drive, delay, backlash / 2, xp

    def impair(self, rate_share: float, runaway: float | None, powered: bool = True) -> None:
        self._drive.impair(rate_share, runaway, powered)

    def current(self) -> float:
        return self._drive.current()

    def end_stop(self) -> float:
        return self._drive.end_stop()

    def step(self, order: float) -> float:
        ram = self._drive.step(self._delay(order))
        self.position = self._xp.clip(self.position, ram - self._play, ram + self._play)
        return self.position


class ActuatorSettings(Settings, kw_only=True):
    """Each kind has the keys `limit_UNIT` and `rate_UNIT_s`."""

    unit: ClassVar[str]
    to_si: ClassVar[float] = 1.0

    lag_s: NotNegative = 0.0
    """Time constant of the actuator's first-order lag."""

    @property
    def limit_and_rate(self) -> tuple[float, float]:
        return getattr(self, f"limit_{self.unit}"), getattr(self, f"rate_{self.unit}_s")

    @property
    def limit_si(self) -> float:
        return self.limit_and_rate[0] * self.to_si

    @property
    def hard_over_s(self) -> float:
        """Time from rest to the limit; 0 with no rate limit."""
        limit, rate = self.limit_and_rate
        return limit / (rate or math.inf)

    def channel(self, name: str) -> Channel:
        limit, _ = self.limit_and_rate
        plausible = PLAUSIBLE_DEG if self.unit == "deg" else PLAUSIBLE_TIMES_LIMIT * limit
        return Channel(name, self.unit, self.to_si, limit, plausible)

    def build(self, dt: float, xp: Maths) -> Gear:
        limit, rate = self.limit_and_rate
        return Gear(limit * self.to_si, rate * self.to_si, self.lag_s, dt, xp)


class SurfaceSettings(ActuatorSettings, kw_only=True):
    """A control surface."""

    unit, to_si = "deg", DEG

    limit_deg: Annotated[float, Meta(gt=0, le=90)] = 35.0
    """Largest angle to either side."""
    rate_deg_s: NotNegative = 7.0
    """Fastest movement; 0 for no rate limit."""


class RudderSettings(SurfaceSettings, kw_only=True):
    """The steering gear."""

    drive: Literal["angle", "speed", "relay"] = "angle"
    """What the autopilot orders: a rudder `angle`, a motor `speed` from -1 to 1, or a direction for
    a `relay`, which uses only the sign."""
    dead_band: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    """A motor order no larger than this does nothing."""
    running_current_a: Positive = 2.0
    """A motor's current at full speed."""
    stall_current_a: Positive = 15.0
    """The motor's current at a full order, when it is at an end stop or jammed."""
    backlash_deg: NotNegative = 0.0
    """Total backlash (free play) between the gear and the rudder."""
    delay_s: DelaySeconds = 0.0
    """Time before an order takes effect, to the nearest tick."""

    def check(self) -> None:
        if self.drive != "angle" and anywhere(self.rate_deg_s == 0):
            raise SettingError(
                "rudder.rate_deg_s",
                "cannot be 0 for a motor. Give the rudder's rate at full speed.",
            )
        if self.drive == "angle" and anywhere(self.dead_band):
            raise SettingError(
                "rudder.dead_band", 'is for a motor. Remove it, or set rudder.drive = "speed".'
            )
        if anywhere(self.stall_current_a < self.running_current_a):
            raise SettingError(
                "rudder.stall_current_a", "must be at least rudder.running_current_a. Raise it."
            )
        if anywhere(self.backlash_deg >= self.limit_deg):
            raise SettingError("rudder.backlash_deg", "must be less than rudder.limit_deg.")

    def channel(self, name: str) -> Channel:
        if self.drive == "angle":
            return super().channel(name)
        return Channel(name, "", 1.0, 1.0, PLAUSIBLE_TIMES_LIMIT)

    def build(self, dt: float, xp: Maths) -> Gear:
        gear = super().build(dt, xp) if self.drive == "angle" else MotorGear(self, dt, xp)
        if self.delay_s or xp.any(self.backlash_deg):
            return GearWithBacklash(
                gear, DelayLine(self.delay_s, dt, 0.0), self.backlash_deg * DEG, xp
            )
        return gear


class ForceSettings(ActuatorSettings, kw_only=True):
    """A propeller's thrust, or the force of all thrusters along one axis."""

    unit = "n"

    limit_n: Positive
    """Largest force either way."""
    rate_n_s: NotNegative = 0.0
    """Fastest change; 0 for no rate limit."""


class MomentSettings(ActuatorSettings, kw_only=True):
    """The turning moment of all thrusters."""

    unit = "nm"

    limit_nm: Positive
    """Largest moment either way."""
    rate_nm_s: NotNegative = 0.0
    """Fastest change; 0 for no rate limit."""
