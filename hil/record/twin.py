"""A twin run's rows, beside those of the first run."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hil.record.samples import Array, Samples

TWIN = "twin"  # its folder, within the trial's
TWIN_COLUMNS = ("twin_heading_deg", "twin_order_deg", "twin_rudder_deg")


def with_twin(samples: Samples, twin: Samples, settings: Mapping[str, Any]) -> Samples:
    """The same, with the twin's steering turned and mirrored back."""
    if not (len(samples.get("t_s", ())) and len(twin.get("t_s", ()))):
        return samples
    sign, rows = -1 if settings.get("mirrored") else 1, len(samples["t_s"])

    def fitted(values: Array) -> Array:
        return np.pad(sign * values[:rows], (0, max(rows - len(values), 0)), constant_values=np.nan)

    turned = fitted(twin["heading_deg"] - twin["heading_deg"][0])
    heading = (samples["heading_deg"][0] + turned) % 360
    columns = heading, fitted(twin["order_deg"]), fitted(twin["rudder_deg"])
    return samples | dict(zip(TWIN_COLUMNS, columns, strict=True))
