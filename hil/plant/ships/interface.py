"""What every ship model provides."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from msgspec import Meta
from msgspec.structs import astuple

from hil.base.errors import SettingError
from hil.base.maths import FLOATS, Maths, anywhere, maths_for
from hil.base.settings import Bearing, NotNegative, Positive, Settings
from hil.base.units import DEG, KNOT
from hil.plant.integrators import Vector
from hil.plant.ships.linear_steering import LinearSteering, fit_steering
from hil.plant.ships.loads import Dimensions, Windage
from hil.plant.ships.loads import Weather as Weather
from hil.plant.thrusters import ThrusterSettings

MAX_YAW_RATE = 360 * DEG
FAILURES = {"diverged": "the yaw rate passed 360°/s", "capsized": "its heel passed 90°"}

MIN_SPEED = 1e-3
"""Models that divide by the speed take a slower ship to make this many m/s."""


class ValidRange(NamedTuple):
    """Where a model holds. The fields are the `valid_` keys of its settings."""

    rudder_deg: float | None = None
    drift_deg: float | None = None
    radius_lengths: float | None = None
    speed_kn: tuple[float, float] | None = None


LINEAR_RANGE = ValidRange(radius_lengths=1.0)  # damping keeps a real hull from a tighter turn


class ShipSettings(Settings, kw_only=True):
    """Keys that every ship model has."""

    runs_on_arrays: ClassVar[bool] = False  # true if its code keeps the rules in `base/maths.py`
    usual_range: ClassVar[ValidRange] = ValidRange()  # for the `valid_` keys that are not given

    model: str = "nomoto1"
    """The ship model. If a later config changes it, the keys of the earlier model are dropped."""
    method: Literal["bilinear", "euler", "rk4"] = "rk4"
    """The integrator. Only linear models have `bilinear`."""
    speed_kn: Annotated[float, Meta(ge=0, le=200)] = 10.0
    """Speed through the water at the start."""
    heading_deg: Bearing = 0.0
    """Heading at the start."""
    length_m: Positive | None = None
    """Length between perpendiculars."""
    model_scale: Annotated[float, Meta(ge=1)] = 1.0
    """For a scale model, how many times longer the real ship is. The IMO limits depend on it."""
    weather_helm_deg: float = 0.4
    """The turning effect of a side wind as fast as the ship, given as a rudder angle. Positive
    turns the ship into the wind."""
    source: str = ""
    """Where the figures come from. Reports quote it."""
    valid_rudder_deg: Positive | None = None
    """The largest rudder angle for which the model is valid. A run that goes outside a `valid_`
    range gets a note, and no IMO limit is judged on it."""
    valid_drift_deg: Positive | None = None
    """The largest valid drift angle. It is 30° for `mmg` and `abkowitz`, and 15° for `clarke`."""
    valid_radius_lengths: NotNegative | None = None
    """The smallest valid turn radius, in ship lengths. It is 1 for linear models. 0 is no limit."""
    valid_speed_kn: tuple[NotNegative, Positive] | None = None
    """The lowest and the highest valid speed through the water."""

    @classmethod
    def usual_spelling(cls, key: str) -> str:
        """For a model whose keys are written in several ways."""
        return key

    def valid_range(self) -> ValidRange:
        given = {name: getattr(self, f"valid_{name}") for name in ValidRange._fields}
        return self.usual_range._replace(**{k: v for k, v in given.items() if v is not None})

    def build(self, dt: float, xp: Maths) -> "Ship":
        """The ship at row 0. With `runs_on_arrays`, numeric fields of `self` may hold arrays."""
        raise NotImplementedError

    def steering(self) -> LinearSteering:
        """On a straight course at `speed_kn`. By default it is fitted to a step of the rudder."""
        return fit_steering(self._step_response)

    def fastest_pole(self) -> float:
        """The largest |λ| of the model, linearised at `speed_kn`. It bounds the step."""
        return self.steering().fastest_pole()

    def min_rate_hz(self) -> float:
        """The lowest loop rate at which the model is accurate."""
        return 10 * self.fastest_pole()

    def nomoto(self) -> tuple[float, float]:
        """K and T of the first-order ship that steers most like this one, for gain rules."""
        return self.steering().nomoto()

    def yaw_response(self, s: complex) -> complex:
        """Yaw rate over rudder angle on a straight course, at a complex frequency or an array."""
        K, T = self.nomoto()
        return K / (1 + T * s)

    def response(self, channel: str) -> tuple[float, float]:
        """For a channel other than the rudder, the inertia and damping of the velocity v that it
        drives: inertia·v̇ + damping·v = the actuator's position, in SI at `speed_kn`."""
        raise NotImplementedError

    def holding_thrust(self) -> float:
        """For a vessel with thrust, the force that holds `speed_kn` on a straight course."""
        raise NotImplementedError

    def dimensions(self) -> Dimensions | None:
        """Those of a model that takes `Weather.load`. None says that it takes no forces."""
        return None

    def windage(self) -> Windage | None:
        """What the wind's part of that load is worked out from."""
        return None

    def weather_helm(self) -> float:
        """`weather_helm_deg`, for a model whose default depends on its other keys."""
        return self.weather_helm_deg

    def program(self) -> str:
        """The file of code that it runs, if any. It is hashed, and a stored trial needs consent."""
        return ""

    def why_not_run(self) -> str:
        """For a model with a `program`, its key `not_run`: why that must not be run."""
        return ""

    def check_speed_event(self, key: str) -> None:
        """Raise `Mismatch` if an event cannot change its speed."""

    def feels_wind(self) -> bool:
        """False has a trial with wind refused, since the wind would do nothing."""
        return True

    def describe(self) -> str:
        """The model and its main figures, in a few words."""
        return self.model

    def channels(self) -> tuple[str, ...]:
        """The names of the actuators, in the order in which `Ship.step` takes them."""
        return ("rudder",)

    def with_actuators(self, names: Sequence[str], thrusters: Sequence[ThrusterSettings]) -> Self:
        """The same hull with these of `ACTUATORS`, and these thrusters."""
        raise SettingError(
            "thruster", f'needs ship.model = "rigid-body", not {self.model}. Remove the thrusters.'
        )

    def holds(self) -> dict[str, tuple[str, ...]]:
        """Those of `TARGETS` that it can hold, each with the surfaces, or the forces and moments,
        that it does so by. Those are among `ACTUATORS`, and need not be its channels."""
        return {"heading": ("rudder",)}

    def helm_order(self, helm: float) -> dict[str, float]:
        """For each channel: this much for those that steer, and the thrust that holds the speed."""
        holds, order = self.holds(), dict.fromkeys(self.channels(), 0.0)
        order |= {name: self.holding_thrust() for name in holds.get("speed", ())}
        return order | dict.fromkeys(holds["heading"], helm)

    def _maths(self) -> Maths:
        """For checks, which a sweep makes on all its runs at once."""
        return maths_for(*astuple(self))

    def _step_response(self, angle: float, period: float, steps: int = 16) -> list[float]:
        positions = list(self.helm_order(angle).values())
        with self.build(period / steps, FLOATS) as ship:
            ship.set_weather(calm := Weather())
            rates = [ship.yaw_rate]
            for _ in range(4 * steps):
                ship.step(positions, positions, calm)
                rates.append(ship.yaw_rate)
                if any(ship.failures().values()):  # the step is too long for it to show anything
                    return [0.0] * 5
        return rates[::steps]

    def _require_headway(self) -> None:
        if anywhere(self.speed_kn == 0):
            raise SettingError(
                "ship.speed_kn", "cannot be 0: a rudder only works when the ship moves. Raise it."
            )


class Ship(AbstractContextManager["Ship"]):
    """A hull in motion, in radians and SI. Heading is not wrapped."""

    columns: tuple[str, ...] = ()
    """Names of this model's own columns in the log."""
    tracked = True
    """False leaves the position where it is, which saves a sweep half its work."""

    def __init__(self, settings: ShipSettings, dt: float, xp: Maths) -> None:
        self.dt, self.xp = dt, xp
        self.heading = settings.heading_deg * DEG
        self.yaw_rate = 0.0
        self.speed = settings.speed_kn * KNOT  # through the water
        self.north = self.east = 0.0
        self._water_north = self.speed * xp.cos(self.heading)
        self._water_east = self.speed * xp.sin(self.heading)
        self.north_rate, self.east_rate = self._water_north, self._water_east  # over the ground
        self.depth = self.roll = self.pitch = 0.0
        self.heave = self.roll_rate = self.pitch_rate = 0.0

    @abstractmethod
    def step(self, before: Vector, after: Vector, weather: Weather) -> None:
        """Advance by `dt`, given each actuator at both ends of the step."""

    def start(self) -> None:
        """Before the clock runs, for a model whose first step would otherwise be slow."""

    def set_weather(self, weather: Weather) -> None:
        """Before row 0, for a model whose first motion depends on the weather."""

    def failures(self) -> dict[str, bool]:
        """For each way in which it can fail, by its code, whether it has."""
        sound = (abs(self.yaw_rate) < MAX_YAW_RATE) & (abs(self.north) < math.inf)
        return {"diverged": sound ^ True}

    def close(self) -> None:
        """Release what the model holds, such as a file or a library."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def set_speed(self, speed: float) -> None:
        """An event changed the speed through the water."""
        self.speed = speed

    def row(self) -> tuple[float, ...]:
        """The values of `columns`, in the units that their names give."""
        return ()

    def _slowed_to(self, speed: float) -> float:
        """The share of its swing that a ship keeps when an event gives it this speed."""
        xp = self.xp
        return xp.minimum(xp.maximum(speed, MIN_SPEED) / xp.maximum(self.speed, MIN_SPEED), 1.0)

    def _sail(self, weather: Weather, course: float | None = None) -> None:
        """Move at `speed` on a new course through the water: the heading, unless there is sway."""
        if not self.tracked:
            return
        if course is None:
            course = self.heading
        north, east = self.speed * self.xp.cos(course), self.speed * self.xp.sin(course)
        set_north, set_east, dt = weather.current_north, weather.current_east, self.dt
        self.north = self.north + ((self._water_north + north) * 0.5 + set_north) * dt
        self.east = self.east + ((self._water_east + east) * 0.5 + set_east) * dt
        self.north_rate, self.east_rate = north + set_north, east + set_east
        self._water_north, self._water_east = north, east
