"""The process in which an FMU runs, so that its crash or stall takes nothing else with it.

Each request is a method of `Host` and its arguments. The reply is its result, or an error.
"""

import math
import os
import shutil
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

from hil.base import system
from hil.base.errors import ModelError, SettingError
from hil.base.pipe import Pipe
from hil.plant.ships.fmu.variables import Declared

with redirect_stdout(None):  # it prints a warning on computers other than x86-64
    import fmpy
    from fmpy import fmi2, fmi3


class Host:
    def __init__(self) -> None:
        self.folder, self.last_message = "", ""
        self._unit: Any = None

    def open(self, file: str, folder: str) -> tuple[dict[str, Declared], float]:
        """Gives its variables, and its step if that is fixed. None of its code runs yet."""
        self.folder = folder
        try:
            self._model = model = fmpy.read_model_description(file, validate=False)
            platforms = fmpy.supported_platforms(file)
            fmpy.extract(file, folder)
        except Exception as error:
            problem = f"{file} cannot be read as an FMU: {error}. Export it again."
            raise SettingError("ship.file", problem) from None
        if not model.coSimulation or model.fmiVersion.startswith("1"):
            problem = f"{file} is not for co-simulation in FMI 2 or 3. Export it as that."
            raise SettingError("ship.file", problem)
        self._is_fmi2 = model.fmiVersion.startswith("2")
        binaries = fmpy.platform if self._is_fmi2 else fmpy.platform_tuple
        if not os.path.isdir(os.path.join(folder, "binaries", binaries)):
            raise SettingError(
                "ship.file",
                f"{file} has no binaries/{binaries}, which this computer needs "
                f"(it has: {', '.join(platforms) or 'none'}). Export it for this computer.",
            )
        self._variables = {each.name: each for each in model.modelVariables}
        step_s = model.coSimulation.fixedInternalStepSize
        if not (step_s or model.coSimulation.canHandleVariableCommunicationStepSize):
            step_s = model.defaultExperiment and model.defaultExperiment.stepSize
        return {name: _declared(each) for name, each in self._variables.items()}, float(step_s or 0)

    def start(
        self, values: Mapping[str, Any], inputs: Sequence[str], outputs: Sequence[str]
    ) -> list[float]:
        """A new instance, with these start values. Gives the outputs at time 0."""
        self.last_message, self._inputs, self._outputs = "", inputs, outputs
        self._unit = unit = self._instantiate()
        for name, value in values.items():
            self._set(name, value)
        if self._is_fmi2:
            unit.setupExperiment(startTime=0.0)
        unit.enterInitializationMode()
        unit.exitInitializationMode()
        self._latest = self._read()
        return self._latest

    def step(
        self, values: Sequence[float], time_s: float, step_s: float, steps: int
    ) -> list[list[float]]:
        """Gives the outputs before and after the last of the steps."""
        for name, value in zip(self._inputs, values, strict=True):
            self._set(name, value)
        for done in range(steps):
            earlier = self._latest
            flags = self._unit.doStep(time_s + done * step_s, step_s)
            if not self._is_fmi2 and flags[1]:
                raise ModelError("it asked to end the simulation")
            if done >= steps - 2:
                self._latest = self._read()
        return [earlier, self._latest]

    def stop(self) -> None:
        unit, self._unit = self._unit, None
        unit.terminate()
        unit.freeInstance()  # and its library, so that the next run starts with new static data

    def _instantiate(self) -> Any:
        names = {
            "guid": self._model.guid,
            "unzipDirectory": self.folder,
            "modelIdentifier": self._model.coSimulation.modelIdentifier,
            "instanceName": "ship",
        }
        try:
            unit = (fmi2.FMU2Slave if self._is_fmi2 else fmi3.FMU3Slave)(**names)
        except Exception as error:
            problem = f"its library does not load: {error} Is it built for this computer?"
            raise SettingError("ship.file", problem) from None
        if self._is_fmi2:
            self._callbacks = callbacks = fmi2.fmi2CallbackFunctions()
            callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(self._log)
            callbacks.allocateMemory = fmi2.fmi2CallbackAllocateMemoryTYPE(fmpy.calloc)
            callbacks.freeMemory = fmi2.fmi2CallbackFreeMemoryTYPE(fmpy.free)
            unit.instantiate(callbacks=callbacks)
        else:
            unit.instantiate(logMessage=self._log)
        return unit

    def _log(self, *arguments: Any) -> None:
        self.last_message = (arguments[-1] or b"").decode(errors="replace")

    def _set(self, name: str, value: Any) -> None:
        variable = self._variables[name]
        kind = variable.type
        if kind == "Enumeration":
            kind = "Integer" if self._is_fmi2 else "Int64"
        value = int(value) if "Int" in kind else value
        getattr(self._unit, f"set{kind}")([variable.valueReference], [value])

    def _read(self) -> list[float]:
        values = []
        for name in self._outputs:
            variable = self._variables[name]
            (value,) = getattr(self._unit, f"get{variable.type}")([variable.valueReference])
            if not math.isfinite(value):
                raise ModelError(f"it gave {value} for {name}")
            values.append(value)
        return values


def _declared(variable: Any) -> Declared:
    unit = variable.unit or getattr(variable.declaredType, "unit", None)
    causality = variable.causality
    return Declared(
        kind=variable.type if not variable.dimensions else "array",
        unit=unit or "",
        changeable=causality == "input"
        or (causality, variable.variability) == ("parameter", "tunable"),
        settable=variable.start is not None and variable.variability != "constant",
    )


def main() -> None:
    parent, host, deadline = Pipe(system.parent_socket()), Host(), math.inf
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what an FMU prints must not get into `--json`

    def end() -> None:
        shutil.rmtree(host.folder, ignore_errors=True)
        os._exit(0)

    def end_if_stalled() -> None:
        """The parent ends a stalled host, unless the parent has itself been killed."""
        while time.monotonic() < deadline:
            time.sleep(1)
        end()

    threading.Thread(target=end_if_stalled, daemon=True).start()
    parent.send(None)
    while requests := parent.wait():
        for method, arguments, timeout_s in requests:
            deadline = time.monotonic() + timeout_s + 2
            try:
                reply = getattr(host, method)(*arguments)
            except SettingError as error:
                reply = error
            except Exception as error:  # FMPy raises plain ones
                reply = ModelError(f"{error} {host.last_message}".strip().rstrip("."))
            deadline = math.inf
            parent.send(reply)
            parent.flush()
    end()


if __name__ == "__main__":
    main()
