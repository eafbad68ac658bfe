"""The `fmu` model: its keys, and the checks that catch a wrong unit or sign."""

import math
from functools import lru_cache

import msgspec

from hil.base.errors import Mismatch, ModelError, SettingError
from hil.base.maths import Maths
from hil.base.units import DEG, KNOT
from hil.plant.ships.fmu.keys import FmuKeys
from hil.plant.ships.fmu.process import FileVersion, FmuProcess, acquire, file_version
from hil.plant.ships.fmu.ship import FmuShip
from hil.plant.ships.fmu.variables import look_up, mapped
from hil.plant.ships.interface import Ship, ShipSettings
from hil.plant.ships.linear_steering import LinearSteering, fit_steering
from hil.plant.ships.loads import Dimensions, Weather, Windage

_PYTHON_TYPES = {"Boolean": bool, "String": str, "Real": float, "Float32": float, "Float64": float}
MIN_STEPS_A_SAMPLE = 8  # of the FMU's own, for the fit of its steering


class FmuSettings(FmuKeys, kw_only=True):
    """A ship from an FMI 2 or 3 co-simulation unit. It needs the extra `fmu`."""

    runs_on_arrays = False

    def check(self) -> None:
        self._require_headway()
        if not (self.outputs.heading or self.outputs.yaw_rate):
            raise SettingError("ship.outputs", "needs heading or yaw_rate. Name one, or both.")
        loads = self.inputs.force_y, self.inputs.moment_n, self.mass_kg
        if (self.inputs.force_x or any(loads[:2])) and not all(loads):
            raise SettingError(
                "ship.inputs",
                "needs force_y, moment_n and ship.mass_kg together for a load. Give all three.",
            )
        if not self.not_run:
            self._check_names(self._opened())
            self.steering()

    def build(self, dt: float, xp: Maths) -> Ship:
        return FmuShip(self, dt)

    def describe(self) -> str:
        return "fmu"

    def program(self) -> str:
        return self.file

    def why_not_run(self) -> str:
        return self.not_run

    def check_speed_event(self, key: str) -> None:
        if self.not_run:
            return
        process = self._opened()
        speed = mapped(self.inputs, process.declared).get("speed")
        if not (speed and process.declared[speed.name].changeable):
            raise Mismatch(key, "needs ship.inputs.speed to name an input of the FMU.")

    def steering(self) -> LinearSteering:
        if self.not_run:
            raise ModelError(self.not_run)
        return _steering(msgspec.json.encode(self), file_version(self.file))

    def fastest_pole(self) -> float:
        """The FMU has its own solver, so only the main time constant bounds the tick."""
        return 0.0 if self.not_run else 1 / abs(self.nomoto()[1])

    def mass(self) -> float:
        return self.mass_kg or 0.0

    def dimensions(self) -> Dimensions | None:  # type: ignore[override]
        return super().dimensions() if self.inputs.force_y else None

    def windage(self) -> Windage | None:  # type: ignore[override]
        return super().windage() if self.inputs.force_y else None

    def weather_helm(self) -> float:
        usual = 0.0 if self.inputs.force_y else ShipSettings().weather_helm_deg
        return self.weather_helm_deg or usual

    def feels_wind(self) -> bool:
        return not self.inputs.force_y or super().feels_wind()

    def _opened(self) -> FmuProcess:
        """Only to read what it declares."""
        process = acquire(self.file)
        process.release()
        return process

    def _check_names(self, process: FmuProcess) -> None:
        for name, value in self.parameters.items():
            key = f"ship.parameters.{name}"
            declared = look_up(name, process.declared, key)
            if not declared.settable or declared.kind in ("array", "Binary", "Clock"):
                raise SettingError(key, "cannot be given a start value. Remove it.")
            wanted = _PYTHON_TYPES.get(declared.kind, int)
            if isinstance(value, float) and wanted is int and value.is_integer():
                continue
            if not isinstance(value, wanted):
                raise SettingError(key, f"is of the type {declared.kind} in the FMU. Change it.")

    def fit(self) -> LinearSteering:
        """From a step of the rudder, once the mapping has been checked against the motion."""
        own_step_s = self.step_s or self._opened().step_s
        self._check_motion(own_step_s or 0.05)

        def yaw_rates(angle: float, period: float) -> list[float]:
            too_short = period < MIN_STEPS_A_SAMPLE * own_step_s
            return [0.0] * 5 if too_short else self._step_response(angle, period)

        try:
            return fit_steering(yaw_rates)
        except SettingError:
            raise SettingError(
                "ship.inputs.rudder",
                "starboard rudder does not turn this FMU to starboard. If its rudder or its "
                "heading is positive to port, give that variable `sign = -1`.",
            ) from None

    def _check_motion(self, dt: float) -> None:
        """A wrong unit or sign would be blamed on the autopilot."""
        with FmuShip(self, dt) as ship:
            ship.start()
            first, turned = ship.heading, 0.0
            for _ in range(math.ceil(10 / dt)):
                rate = ship.yaw_rate
                ship.step([5 * DEG], [5 * DEG], Weather())
                turned += (rate + ship.yaw_rate) / 2 * dt
                if ship.ticks == 1 and not 0.9 < ship.surge / KNOT / self.speed_kn < 1.1:
                    raise SettingError(
                        "ship.speed_kn",
                        f"is {self.speed_kn:g}, but the FMU starts at {ship.surge / KNOT:.4g} kn. "
                        "Give that speed, name ship.inputs.speed, or check outputs.surge.",
                    )
                if abs(ship.heading - first) > DEG and ship.ticks >= 10:
                    break
            if not math.isclose(ship.heading - first, turned, rel_tol=0.3, abs_tol=1e-6):
                raise SettingError(
                    "ship.outputs.yaw_rate",
                    f"integrates to {turned / DEG:.3g}° while the heading changes by "
                    f"{(ship.heading - first) / DEG:.3g}°. Check the unit and the sign of both.",
                )


@lru_cache(maxsize=64)
def _steering(settings: bytes, _: FileVersion) -> LinearSteering:
    return msgspec.json.decode(settings, type=FmuSettings).fit()
