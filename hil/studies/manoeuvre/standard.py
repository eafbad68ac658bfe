"""Standard manoeuvres: open-loop runs of a config's ship and gear, with no autopilot."""

import math
from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from hil.base.errors import SettingError, UsageError
from hil.base.units import KNOT
from hil.config.model import Config
from hil.studies.manoeuvre import scripts
from hil.studies.manoeuvre.figures import (
    Track,
    TurnFigures,
    ZigzagFigures,
    measure_spiral,
    measure_step,
    measure_turn,
    measure_zigzag,
)
from hil.studies.manoeuvre.helm import ScriptedHelm, without_backlash
from hil.studies.manoeuvre.imo import imo_limits
from hil.studies.manoeuvre.result import ManoeuvreResult

SPIRAL_STEPS_A_TURN = 10  # only steady states are read, and the step does not change those
SIDES = {"starboard": 1, "port": -1}

FiguresT = TypeVar("FiguresT")


def step(config: Config, rudder_deg: float | None = None) -> ManoeuvreResult:
    helm, degrees = ScriptedHelm(config), _or_default(rudder_deg, 10, config)
    track = helm.sail(scripts.step(helm, helm.angle(degrees)))
    return _single("step", "Rudder step", config, degrees, track, measure_step(track))


def turn(config: Config, rudder_deg: float | None = None) -> ManoeuvreResult:
    degrees = _or_default(rudder_deg, 35, config)
    track, figures = _turn(config, degrees)
    result = _single("turn", "Turning circle", config, degrees, track, figures)
    result.notes += _rough_turn_notes(track)
    return result


def zigzag(config: Config, rudder_deg: float | None = None) -> ManoeuvreResult:
    degrees = _or_default(rudder_deg, 10, config)
    return _single("zigzag", "Zig-zag", config, degrees, *_zigzag(config, degrees, overshoots=4))


def spiral(config: Config, rudder_deg: float | None = None) -> ManoeuvreResult:
    helm = ScriptedHelm(without_backlash(config), SPIRAL_STEPS_A_TURN)
    degrees = _or_default(rudder_deg, 25, config)
    track = helm.sail(scripts.spiral(helm, helm.angle(degrees)))
    return _single("spiral", "Spiral", config, degrees, track, measure_spiral(track))


def imo(config: Config, rudder_deg: float | None = None) -> ManoeuvreResult:
    """The turning circle and both zig-zags, to each side."""
    ship, hard_over = config.ship, min(35, config.rudder.limit_deg)
    if rudder_deg is not None:
        raise UsageError("The standard sets the rudder angles of imo. Leave out --rudder-deg.")
    if ship.length_m is None:
        raise SettingError("ship.length_m", "is missing, and the IMO limits are in ship lengths.")
    if not ship.speed_kn:
        raise SettingError("ship.speed_kn", "cannot be 0: the IMO tests are run under way.")
    turns = {f"turn {side}": _turn(config, hard_over * sign) for side, sign in SIDES.items()}
    tens, twenties = (
        {f"{a}/{a} {side}": _zigzag(config, a * sign, overshoots=2) for side, sign in SIDES.items()}
        for a in (10, 20)
    )
    length_s = ship.length_m / (ship.speed_kn * KNOT) * math.sqrt(ship.model_scale)
    limits = imo_limits(
        _figures(turns), _figures(tens), _figures(twenties), ship.length_m, length_s
    )
    runs = {**turns, **tens, **twenties}
    figures = {
        "met": all(limit.met for limit in limits),
        "length_over_speed_s": length_s,
        "runs": {name: measured for name, (_, measured) in runs.items()},
    }
    tracks = {name: track for name, (track, _) in runs.items()}
    notes = calm_water_notes(config) + _rough_turn_notes(tracks["turn starboard"])
    if ship.length_m * ship.model_scale < 100:
        notes.append("Under 100 m, the limits apply only to gas and chemical carriers.")
    return ManoeuvreResult(
        "imo", "Manoeuvres beside IMO MSC.137(76)", config, figures, tracks, notes, limits
    )


MANOEUVRES: dict[str, Callable[[Config, float | None], ManoeuvreResult]] = {
    run.__name__: run for run in (step, turn, zigzag, spiral, imo)
}


def calm_water_notes(config: Config) -> list[str]:
    return ["This ran in calm water, without [sea]."] if config.sea.given() else []


def _or_default(given: float | None, default: float, config: Config) -> float:
    return float(min(default, config.rudder.limit_deg) if given is None else given)


def _turn(config: Config, degrees: float) -> tuple[Track, TurnFigures]:
    helm = ScriptedHelm(config)
    track = helm.sail(scripts.turn(helm, helm.angle(degrees)))
    return track, measure_turn(track)


def _zigzag(config: Config, degrees: float, overshoots: int) -> tuple[Track, ZigzagFigures]:
    helm = ScriptedHelm(config)
    track = helm.sail(scripts.zigzag(helm, helm.angle(degrees), overshoots))
    return track, measure_zigzag(track, abs(degrees))


def _figures(runs: dict[str, tuple[Track, FiguresT]]) -> list[FiguresT]:
    return [figures for _, figures in runs.values()]


def _single(
    kind: str, name: str, config: Config, degrees: float, track: Track, figures: Struct
) -> ManoeuvreResult:
    title = f"{name}, {abs(degrees):g}° to {'starboard' if degrees > 0 else 'port'}"
    measured = {"rudder_deg": degrees} | asdict(figures)
    return ManoeuvreResult(kind, title, config, measured, {kind: track}, calm_water_notes(config))


def _rough_turn_notes(track: Track) -> list[str]:
    if not math.isclose(abs(track.velocity[0]), abs(track.velocity[-1])):
        return []
    return ["This model loses no speed in a turn, so its turning figures are only a guide."]
