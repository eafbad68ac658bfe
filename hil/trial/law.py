"""An autopilot that is a Python function."""

import math
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, SupportsFloat

from hil.base.errors import AutopilotExited, SettingError, UsageError, suggest
from hil.base.state import THRUSTER_CHANNELS, Order, State
from hil.base.text import printable
from hil.base.units import DEG, short_way
from hil.config.model import Config
from hil.config.sources import Layer
from hil.link.keys import PYTHON
from hil.link.protocols.quantities import QUANTITIES
from hil.trial.build import link_context

_FIELDS = {
    f"{name}_{quantity.unit.replace('/', '_').lower()}": quantity
    for name, quantity in QUANTITIES.items()
    if quantity.unit not in ("", "ms") and name not in THRUSTER_CHANNELS
}


class Readings:
    """What the link has told the autopilot, by names that end in their units, such as
    `heading_deg`. A sensor that is off or invalid reads None."""

    def __init__(self, state: State, time_s: float, dt_s: float, has_log: bool = True) -> None:
        self.time_s, self.dt_s, self.signals = time_s, dt_s, dict(state.signals)
        lost = (state.off | state.invalid) - (set() if has_log else {"speed"})
        for name, quantity in _FIELDS.items():
            setattr(self, name, None if quantity.sensor in lost else quantity.read(state))
        self.thrusters = {name: QUANTITIES[name].read(state) for name in state.thrusters or ()}
        error = short_way(state.setpoint - state.heading) / DEG
        self.error_deg = None if "heading" in lost else error
        """The set-point less the heading, the short way round."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{name} is not a reading. {suggest(name, vars(self))}")

    def __repr__(self) -> str:
        return f"Readings({vars(self)})"


Law = Callable[[Readings], float | Mapping[str, float] | None]
"""Gives the rudder order, or an order for each channel by its name, or no new order."""


class FunctionAutopilot:
    """An `Autopilot` that calls a law. An exception there is the autopilot's crash."""

    def __init__(self, law: Law, config: Config) -> None:
        if not config.loop.lockstep:
            raise SettingError("loop.clock", "must be lockstep when the autopilot is a function.")
        self._law, self._channels = law, config.ship.channels()
        self._time_s = self._start_s = config.loop.start_time_s
        self._has_log = "speed" in config.fitted_sensors()
        self._period_s = config.link.update_period_s(link_context(config))

    def __call__(self, state: State) -> Order | None:
        # Frames that come while connecting would make repeats differ.
        if abs(state.time - self._start_s) < 5e-4 and state.sequence:
            return dict.fromkeys(self._channels, 0.0)
        time_s = self._time_s + self._period_s if math.isnan(state.time) else state.time
        readings = Readings(state, time_s, time_s - self._time_s, self._has_log)
        self._time_s = time_s
        try:
            return self._as_order(self._law(readings))
        except BaseException as error:  # sys.exit and pytest.fail too; Ctrl-C never comes here
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = "" if frame.filename == __file__ else f" ({frame.filename}:{frame.lineno})"
            what = printable(f"{type(error).__name__}: {error}{where}")
            raise AutopilotExited(
                f"The autopilot's function failed at {time_s - self._start_s:g} s: {what}"
            ) from error

    def _as_order(self, given: object) -> Order | None:
        if given is None:
            return None
        order: Mapping[str, Any] = given if isinstance(given, Mapping) else {"rudder": given}
        numeric = all(isinstance(value, SupportsFloat) for value in order.values())
        if not numeric or order.keys() != set(self._channels):
            wanted = ", ".join(self._channels)
            raise TypeError(f"it returned {given!r}. Return a number for each of: {wanted}.")
        return {name: float(value) for name, value in order.items()}


def resetting(law: Law) -> Callable[[Config], FunctionAutopilot]:
    """Each run gets a copy of the function as it is now, with its closure or its object."""
    import cloudpickle

    try:
        stored = cloudpickle.dumps(law)
    except Exception:  # it holds a lock or a library, say: runs then differ, as a board's would
        return partial(FunctionAutopilot, law)
    return lambda config: FunctionAutopilot(cloudpickle.loads(stored), config)


def wiring_for(law: Law, port: str | None) -> Layer:
    """The protocol stays as the configs give it, with the function on its far side."""
    if port is not None or not callable(law):
        raise UsageError("autopilot= takes a function, in place of port=. Give one of the two.")
    address = f"{PYTHON}://{getattr(law, '__name__', type(law).__name__)}"
    link = {"port": address, "command": [], "reset": "none"}
    return Layer("autopilot=", {"loop": {"clock": "lockstep"}, "link": link})
