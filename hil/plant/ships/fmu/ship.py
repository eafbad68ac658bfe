"""An FMU in motion. It gives the turn and the speeds, and the bench works out the track."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from hil.base.errors import ModelError
from hil.base.maths import FLOATS
from hil.base.units import DEG, KNOT, short_way
from hil.plant.integrators import Vector
from hil.plant.ships.fmu.keys import FmuKeys
from hil.plant.ships.fmu.process import FmuProcess, acquire
from hil.plant.ships.fmu.variables import mapped
from hil.plant.ships.interface import Ship
from hil.plant.ships.loads import Weather

MAX_STEP_S = 0.05  # many FMUs take each step that they are given as one step of their solver


class FmuShip(Ship):
    """Until `start` or the first step it runs no code, and needs no file."""

    def __init__(self, settings: FmuKeys, dt: float) -> None:
        super().__init__(settings, dt, FLOATS)
        self._settings = settings
        self._process: FmuProcess | None = None
        self._speed_order = self.surge = self.speed
        self._sway, self.ticks, self._steps = 0.0, 0, 0
        self._logged = 3 + 2 * bool(settings.outputs.roll)
        names = "speed_kn", "surge_m_s", "sway_m_s", "roll_deg", "roll_rate_deg_s"
        self.columns = names[: self._logged]

    def start(self) -> None:
        settings = self._settings
        if settings.not_run:
            raise ModelError(settings.not_run)
        with self._with_fmu_name():
            process = acquire(settings.file)
            self._inputs = mapped(settings.inputs, process.declared)
            self._outputs = mapped(settings.outputs, process.declared)
            values = settings.parameters | {
                name: (self.speed if quantity == "speed" else 0.0) / to_si
                for quantity, (name, to_si) in self._inputs.items()
            }
            self._inputs = {
                quantity: variable
                for quantity, variable in self._inputs.items()
                if process.declared[variable.name].changeable
            }
            names = ([v.name for v in each.values()] for each in (self._inputs, self._outputs))
            first = process.call("start", values, *names, timeout_s=settings.timeout_s)
        self._process = process
        own_step_s = settings.step_s or process.step_s
        self._step_s = own_step_s or self.dt / math.ceil(self.dt / MAX_STEP_S - 1e-9)
        self._earlier = self._latest = self.outputs = self._in_si(first)

    def step(self, before: Vector, after: Vector, weather: Weather) -> None:
        if not self._process:
            self.start()
        load, last, dt = weather.load, self.outputs, self.dt
        inputs = {"rudder": (before[0] + after[0]) / 2, "speed": self._speed_order}
        inputs |= {"force_x": load.X, "force_y": load.Y, "moment_n": load.N}
        self.outputs = now = self._advance(inputs)
        if "heading" in now:
            turned = short_way(now["heading"] - last["heading"])
        else:
            turned = (now["yaw_rate"] + last["yaw_rate"]) / 2 * dt
        self.heading, self.yaw_rate = self.heading + turned, now.get("yaw_rate", turned / dt)
        self.roll = now.get("roll", 0.0)
        self.roll_rate = (self.roll - last.get("roll", 0.0)) / dt
        self.surge, self._sway = now.get("surge", self._speed_order), now.get("sway", 0.0)
        self.speed = math.hypot(self.surge, self._sway)
        self._sail(weather, self.heading + math.atan2(self._sway, self.surge))

    def set_speed(self, speed: float) -> None:
        self._speed_order = speed

    def failures(self) -> dict[str, bool]:
        return {"capsized": abs(self.roll) > 90 * DEG} | super().failures()

    def row(self) -> tuple[float, ...]:
        row = self.speed / KNOT, self.surge, self._sway, self.roll / DEG, self.roll_rate / DEG
        return row[: self._logged]

    def close(self) -> None:
        process, self._process = self._process, None
        if process and process.alive:
            with suppress(ModelError):  # every row is already in
                process.call("stop", timeout_s=self._settings.timeout_s)
                process.release()

    def _advance(self, inputs: dict[str, float]) -> dict[str, float]:
        """The FMU takes whole steps of its own, up to this tick or just past it. The outputs are
        linear between its last two."""
        assert self._process
        due = (self.ticks + 1) * self.dt / self._step_s
        if (steps := math.ceil(due - 1e-6) - self._steps) > 0:
            values = [inputs[quantity] / each.to_si for quantity, each in self._inputs.items()]
            request = values, self._steps * self._step_s, self._step_s, steps
            with self._with_fmu_name():
                read = self._process.call("step", *request, timeout_s=self._settings.timeout_s)
            self._earlier, self._latest = map(self._in_si, read)
            self._steps += steps
        self.ticks += 1
        ahead, earlier = self._steps - due, self._earlier
        return {
            name: value - ahead * (short_way if name == "heading" else float)(value - earlier[name])
            for name, value in self._latest.items()
        }

    def _in_si(self, values: list[float]) -> dict[str, float]:
        pairs = zip(self._outputs.items(), values, strict=True)
        return {quantity: value * variable.to_si for (quantity, variable), value in pairs}

    @contextmanager
    def _with_fmu_name(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            file, time_s = self._settings.file, self.ticks * self.dt
            raise ModelError(f"The FMU {file} failed at {time_s:g} s: {error}.") from None
