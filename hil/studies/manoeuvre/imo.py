"""Turning and zig-zag figures beside the limits of IMO resolution MSC.137(76)."""

import msgspec

from hil.studies.manoeuvre.figures import TurnFigures, ZigzagFigures


class ImoLimit(msgspec.Struct):
    """A figure that has no value has not met its limit."""

    name: str
    starboard: float | None
    port: float | None
    limit: float
    unit: str  # "L" for ship lengths, or "deg"
    met: bool


def imo_limits(
    turns: list[TurnFigures],
    tens: list[ZigzagFigures],
    twenties: list[ZigzagFigures],
    length: float,
    length_s: float,
) -> list[ImoLimit]:
    """Each list has starboard, then port. `length_s` is L/V at full scale."""
    length_s = min(max(length_s, 10), 30)

    def lengths(name: str, distances: list[float | None], limit: float) -> ImoLimit:
        return _limit(name, [d if d is None else d / length for d in distances], limit, "L")

    def overshoot(name: str, zigzags: list[ZigzagFigures], index: int, limit: float) -> ImoLimit:
        angles = [dict(enumerate(zigzag.overshoots_deg)).get(index) for zigzag in zigzags]
        return _limit(name, angles, limit, "deg")

    return [
        lengths("advance", [turn.advance_m for turn in turns], 4.5),
        lengths("tactical diameter", [turn.tactical_diameter_m for turn in turns], 5.0),
        lengths("initial turning", [zigzag.initial_turning_m for zigzag in tens], 2.5),
        overshoot("10/10 first overshoot", tens, 0, 5 + 0.5 * length_s),
        overshoot("10/10 second overshoot", tens, 1, 17.5 + 0.75 * length_s),
        overshoot("20/20 first overshoot", twenties, 0, 25.0),
    ]


def _limit(name: str, values: list[float | None], limit: float, unit: str) -> ImoLimit:
    starboard, port = values
    met = all(value is not None and value <= limit for value in values)
    return ImoLimit(name, starboard, port, limit, unit, met)
