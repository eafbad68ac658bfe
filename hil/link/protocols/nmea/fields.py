"""How numbers and positions are written in sentences."""

import math

from hil.base.chart import Chart
from hil.base.state import State
from hil.base.units import DEG


class NumberFormat:
    """Numbers with a fixed count of decimals. None prints as -0.0, and no bearing as 360.0."""

    def __init__(self, decimals: int) -> None:
        self._format = b"%%.%df" % decimals
        self._zero = self._format % 0
        self._minus_zero, self._full_circle = b"-" + self._zero, self._format % 360

    def signed(self, value: float) -> bytes:
        text = self._format % value
        return self._zero if text == self._minus_zero else text

    def bearing(self, angle: float) -> bytes:
        text = self._format % (angle / DEG % 360)
        return self._zero if text == self._full_circle else text


def _degrees_minutes(degrees: float, digits: int, sides: bytes, decimals: int) -> bytes:
    if not math.isfinite(degrees):
        return b","
    unit = 10**decimals
    whole, parts = divmod(round(abs(degrees) * 60 * unit), 60 * unit)  # so that 60′ carries
    side = sides[degrees < 0]
    return b"%0*d%0*.*f,%c" % (digits, whole, decimals + 3, decimals, parts / unit, side)


class Fields:
    """What the classes that fill sentences share."""

    def __init__(self, decimals: int, chart: Chart) -> None:
        numbers = NumberFormat(decimals)
        self._signed, self._bearing = numbers.signed, numbers.bearing
        self._short = NumberFormat(min(decimals, 1))  # where 82 bytes leave no more room
        self._chart = chart

    def _position(self, north: float, east: float, decimals: int) -> bytes:
        lat, lon = self._chart.lat_lon(north, east)
        latitude = _degrees_minutes(lat, 2, b"NS", decimals)
        return latitude + b"," + _degrees_minutes(lon, 3, b"EW", decimals)

    @staticmethod
    def _fix(state: State) -> tuple[bytes, bytes]:
        """Status and mode. Autopilots may ignore mode S (simulator), so a good fix is mode A."""
        return (b"V", b"N") if "position" in state.invalid else (b"A", b"A")
