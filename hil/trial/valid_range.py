"""Whether a run stayed in the range in which its ship's model holds."""

from collections.abc import Iterator, Mapping

import numpy as np

from hil.base.units import DEG, KNOT
from hil.plant.ships.interface import MIN_SPEED, ShipSettings
from hil.record.samples import Array
from hil.record.summary import Cause

ROUNDING = 1e-4  # the share by which a figure may pass its bound
MIN_YAW_RATE = 0.01 * DEG  # a slower turn is only the rounding of the log


def outside_range(ship: ShipSettings, rows: Mapping[str, Array]) -> list[Cause]:
    """A cause for each bound that was passed, with when that first was and the worst value."""
    found = []
    for key, values, limit, side in _bounded(ship, rows):
        beyond = side * (values - limit) > ROUNDING * limit
        if beyond.any():
            worst, at_s = side * np.max(side * values), rows["t_s"][beyond.argmax()]
            figures = {"key": key, "value": float(worst), "limit": limit, "at_s": float(at_s)}
            found.append(Cause("outside-range", figures))
    return found


def _bounded(
    ship: ShipSettings, rows: Mapping[str, Array]
) -> Iterator[tuple[str, Array, float, int]]:
    """The side is 1 for an upper bound, and −1 for a lower one."""
    valid, time = ship.valid_range(), rows["t_s"]
    surge = rows.get("surge_m_s", rows.get("speed_kn", np.full(len(time), ship.speed_kn)) * KNOT)
    sway = rows.get("sway_m_s", np.zeros(len(time)))
    speed = np.hypot(surge, sway)
    if valid.rudder_deg:
        yield "valid_rudder_deg", abs(rows["rudder_deg"]), valid.rudder_deg, 1
    if valid.drift_deg:
        yield "valid_drift_deg", abs(np.arctan2(sway, surge)) / DEG, valid.drift_deg, 1
    for limit, side in zip(valid.speed_kn or (), (-1, 1), strict=False):
        yield "valid_speed_kn", speed / KNOT, limit, side
    if valid.radius_lengths and ship.length_m and len(time) > 1:
        heading = np.unwrap((rows["heading_deg"] - rows.get("wave_yaw_deg", 0.0)) * DEG)
        rate = np.maximum(abs(np.gradient(heading, time)) - MIN_YAW_RATE, 1e-12)
        radius = np.maximum(speed, MIN_SPEED) / rate / ship.length_m
        yield "valid_radius_lengths", radius, valid.radius_lengths, -1
