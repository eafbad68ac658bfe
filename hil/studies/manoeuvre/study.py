"""Standard manoeuvres: open-loop runs of a config's ship and gear, with no autopilot."""

import math
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from hil.base.errors import SettingError, UsageError
from hil.base.units import DEG, KNOT
from hil.config.model import Config
from hil.config.sources import Source
from hil.record.folder import SAMPLES, claim_folder, write_atomically
from hil.record.samples import format_rows, tidy
from hil.studies.manoeuvre.figures import (
    SIDES,
    Track,
    imo_limits,
    measure_spiral,
    measure_step,
    measure_turn,
    measure_zigzag,
)
from hil.studies.manoeuvre.helm import Orders, ScriptedHelm, without_backlash
from hil.studies.manoeuvre.page import write_manoeuvre_page
from hil.studies.manoeuvre.result import ManoeuvreResult
from hil.trial.caller import PathName, as_path, check_choice, check_number, several
from hil.trial.load import load_config

MAX_ROWS = 5000
SPIRAL_STEPS_DEG = (60, 45, 35, 30, 25, 20, 15, 10, 7, 5, 4, 3, 2.5, 2, 1.5, 1, 0.5, 0.25)
SPIRAL_STEPS_A_TURN = 10  # only steady states are read, and the step does not change those


def manoeuvre(
    kind: str,
    *configs: Source,
    rudder_deg: float | None = None,
    sets: Iterable[str] = (),
    out: PathName | None = None,
) -> ManoeuvreResult:
    """Run a step, turn, zigzag, spiral or imo with no autopilot, as `hil manoeuvre` does."""
    check_choice("manoeuvre", kind, MANOEUVRES)
    check_number("The rudder angle", rudder_deg)
    return stored(MANOEUVRES[kind](load_config(*configs, sets=several(sets)), rudder_deg), out)


def stored(result: ManoeuvreResult, out: PathName | None) -> ManoeuvreResult:
    """The same result, with a folder that holds its figures, its rows and its page."""
    folder = result.folder = claim_folder(as_path(out), result.kind)
    write_atomically(folder / "manoeuvre.json", result.as_json())
    for name, track in result.tracks.items():
        own_name = name.replace("/", "-").replace(" ", "-") + ".csv"
        write_atomically(folder / (own_name if len(result.tracks) > 1 else SAMPLES), _csv(track))
    if result.config.output.report:
        write_manoeuvre_page(result)
    return result


def _csv(track: Track) -> bytes:
    columns = track.samples
    rows = np.column_stack(list(columns.values()))[track.thinned(MAX_ROWS)]
    return ",".join(columns).encode() + b"\n" + format_rows(tidy(list(columns), rows))


def step(config: Config, rudder_deg: float | None = None) -> ManoeuvreResult:
    helm, degrees = ScriptedHelm(config), _or_default(rudder_deg, 10, config)
    track = helm.run(_hold(helm, helm.angle(degrees)))
    return _single("step", "Rudder step", config, degrees, track, measure_step(track))


def turn(config: Config, rudder_deg: float | None = None) -> ManoeuvreResult:
    degrees = _or_default(rudder_deg, 35, config)
    track = _turn(config, degrees)
    result = _single("turn", "Turning circle", config, degrees, track, measure_turn(track))
    result.notes += _rough_turn_notes(track)
    return result


def zigzag(config: Config, rudder_deg: float | None = None) -> ManoeuvreResult:
    degrees = _or_default(rudder_deg, 10, config)
    track = _zigzag(config, degrees, overshoots=4)
    figures = measure_zigzag(track, abs(degrees))
    return _single("zigzag", "Zig-zag", config, degrees, track, figures)


def spiral(config: Config, rudder_deg: float | None = None) -> ManoeuvreResult:
    """Dieudonné's: from one side to the other and back, holding each angle until steady."""
    helm = ScriptedHelm(without_backlash(config), SPIRAL_STEPS_A_TURN)
    degrees = _or_default(rudder_deg, 25, config)
    angle = helm.angle(degrees)
    inner = [math.copysign(a * DEG, angle) for a in SPIRAL_STEPS_DEG if a * DEG < abs(angle)]
    across = [*inner, 0.0, *(-a for a in reversed(inner)), -angle]
    angles = (angle, *across, *(-a for a in across))
    track = helm.run(order for held in angles for order in _hold(helm, held))
    return _single("spiral", "Spiral", config, degrees, track, measure_spiral(track))


def imo(config: Config, rudder_deg: float | None = None) -> ManoeuvreResult:
    """The turning circle and both zig-zags, to each side."""
    ship, hard_over = config.ship, min(35, config.rudder.limit_deg)
    if rudder_deg is not None:
        raise UsageError("The standard sets the rudder angles of imo. Leave out --rudder-deg.")
    if ship.length_m is None:
        raise SettingError("ship.length_m", "is missing, and the IMO limits are in ship lengths.")
    if not ship.speed_kn:
        raise SettingError("ship.speed_kn", "cannot be 0: the IMO tests need a moving ship.")
    tracks = {f"turn {side}": _turn(config, hard_over * sign) for side, sign in SIDES.items()}
    runs: dict[str, Any] = {name: measure_turn(track) for name, track in tracks.items()}
    for degrees, (side, sign) in product((10, 20), SIDES.items()):
        name = f"{degrees}/{degrees} {side}"
        tracks[name] = _zigzag(config, degrees * sign, overshoots=2)
        runs[name] = measure_zigzag(tracks[name], degrees)
    turns, tens, twenties = ([runs[f"{k} {s}"] for s in SIDES] for k in ("turn", "10/10", "20/20"))
    length_s = ship.length_m / (ship.speed_kn * KNOT) * math.sqrt(ship.model_scale)
    unjudged = {name.split()[0] for name, track in tracks.items() if track.outside_range}
    limits = imo_limits(turns, tens, twenties, ship.length_m, length_s, unjudged)
    results = {limit.met for limit in limits}
    met = False if False in results else None if None in results else True
    figures = {"met": met, "length_over_speed_s": length_s, "runs": runs}
    notes = _calm_water_notes(config) + _rough_turn_notes(tracks["turn starboard"])
    if unjudged:
        notes.append("No limit is judged on a manoeuvre that left the model's range.")
    if ship.length_m * ship.model_scale < 100:
        notes.append("Under 100 m, the limits apply only to gas and chemical carriers.")
    return ManoeuvreResult(
        "imo", "Manoeuvres compared with IMO MSC.137(76)", config, figures, tracks, notes, limits
    )


MANOEUVRES: dict[str, Callable[[Config, float | None], ManoeuvreResult]] = {
    run.__name__: run for run in (step, turn, zigzag, spiral, imo)
}


def _calm_water_notes(config: Config) -> list[str]:
    return ["This ran in calm water, without [sea]."] if config.sea.given() else []


def _or_default(given: float | None, default: float, config: Config) -> float:
    return float(min(default, config.rudder.limit_deg) if given is None else given)


def _hold(helm: ScriptedHelm, angle: float) -> Orders:
    return helm.until_steady(lambda: angle)


def _turn(config: Config, degrees: float) -> Track:
    helm = ScriptedHelm(config)

    def script(angle: float) -> Orders:
        yield from _hold(helm, angle)
        while abs(helm.turned) < math.tau and helm.state.time < helm.max_wait_s:
            yield angle

    return helm.run(script(helm.angle(degrees)))


def _zigzag(config: Config, degrees: float, overshoots: int) -> Track:
    """The rudder reverses when the heading has changed by the rudder's own angle."""
    helm = ScriptedHelm(config)

    def script(angle: float) -> Orders:
        def crossed() -> bool:  # looking half a step ahead picks the tick nearest to the crossing
            return (helm.turned + helm.state.yaw_rate * helm.dt / 2) / angle >= 1

        for _ in range(overshoots):
            yield from helm.until(crossed, angle)
            angle = -angle
        yield from helm.until(lambda: helm.turned / angle > 0, angle)

    return helm.run(script(helm.angle(degrees)))


def _single(
    kind: str, name: str, config: Config, degrees: float, track: Track, figures: Struct
) -> ManoeuvreResult:
    title = f"{name}, {abs(degrees):g}° to {'starboard' if degrees > 0 else 'port'}"
    measured = {"rudder_deg": degrees} | asdict(figures)
    return ManoeuvreResult(kind, title, config, measured, {kind: track}, _calm_water_notes(config))


def _rough_turn_notes(track: Track) -> list[str]:
    if not math.isclose(abs(track.velocity[0]), abs(track.velocity[-1])):
        return []
    return ["This model loses no speed in a turn, so its turning figures are only approximate."]
