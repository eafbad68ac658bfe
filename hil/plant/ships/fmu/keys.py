"""The keys of the `fmu` model."""

from typing import Annotated

from msgspec import Meta

from hil.base.settings import Positive
from hil.plant.ships.fmu.variables import Inputs, Outputs
from hil.plant.ships.hull_settings import HullSettings


class FmuKeys(HullSettings, kw_only=True):
    file: str
    """The path of the FMU, relative to the working folder."""
    inputs: Inputs
    outputs: Outputs
    parameters: dict[str, float | bool | str] = {}
    """Start values for the FMU's variables, by name and in the FMU's units."""
    mass_kg: Positive | None = None
    """Mass, for the waves' load on an FMU that has `inputs.force_y`."""
    step_s: Annotated[float, Meta(ge=1e-6, le=10)] | None = None
    """The FMU's step size. Give it if the step is fixed and the FMU does not declare that."""
    timeout_s: Annotated[float, Meta(gt=0, le=3600)] = 5.0
    """The longest time that the FMU may take to start, or for one tick."""
    not_run: str = ""  # the loader's: why the FMU must not be run
