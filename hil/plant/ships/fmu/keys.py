"""The keys of the `fmu` model."""

from typing import Annotated

from msgspec import Meta

from hil.base.settings import Positive
from hil.plant.ships.fmu.variables import Inputs, Outputs
from hil.plant.ships.hull_settings import HullSettings


class FmuKeys(HullSettings, kw_only=True):
    file: str
    """The FMU, from the working folder."""
    inputs: Inputs
    outputs: Outputs
    parameters: dict[str, float | bool | str] = {}
    """Start values by their names in the FMU, and in its own units."""
    mass_kg: Positive | None = None
    """Mass, for the waves' load on an FMU that has `inputs.force_y`."""
    step_s: Annotated[float, Meta(ge=1e-6, le=10)] | None = None
    """The only step that the FMU takes, if it has one and does not say so itself."""
    timeout_s: Annotated[float, Meta(gt=0, le=3600)] = 5.0
    """An FMU that takes longer than this to start, or over one tick, has stalled."""
    not_run: str = ""  # the loader's: why the FMU must not be run
