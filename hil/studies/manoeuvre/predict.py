"""Where a rudder order or a change of course takes the ship, and how close another passes."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import click
import numpy as np
from click import FloatRange
from msgspec.structs import replace

from hil.base.errors import UsageError
from hil.base.maths import FLOATS
from hil.base.units import DEG, compass_deg, short_way
from hil.cli import options
from hil.config.model import Config
from hil.control.pid import HeadingPid
from hil.studies.manoeuvre.command import show_and_exit
from hil.studies.manoeuvre.encounter import TargetShip, following, standing_on
from hil.studies.manoeuvre.figures import Track
from hil.studies.manoeuvre.helm import Orders, ScriptedHelm, without_backlash
from hil.studies.manoeuvre.result import ManoeuvreResult
from hil.studies.manoeuvre.study import stored, turn
from hil.trial.emulator import emulator_gains
from hil.trial.load import load_config

HOLD_S = 60.0
ON_COURSE = 1 * DEG
MIN_TURN_DEG = 0.5
TRACK_POINTS = 100


@click.command()
@options.configs
@options.number(
    "--rudder-deg",
    "The rudder order, negative for port. In a course change, the largest rudder angle.",
    FloatRange(-90, 90),
)
@options.number(
    "--for-s", f"How long the order is held: {HOLD_S:g} s if not given.", FloatRange(0, 86400)
)
@options.number("--turn-deg", "A change of course, negative for port.", FloatRange(-360, 360))
@options.number(
    "--course-deg", "A new course. The ship takes the shorter turn to it.", FloatRange(0, 360)
)
@options.number("--target-range-nm", "The other ship's range.", FloatRange(0, 1000))
@options.number("--target-bearing-deg", "The other ship's true bearing.", FloatRange(0, 360))
@options.number("--target-course-deg", "The other ship's true course.", FloatRange(0, 360))
@options.number("--target-speed-kn", "The other ship's speed.", FloatRange(0, 200))
@options.sets
@options.out
@options.as_json
def command(
    configs: tuple[str, ...],
    rudder_deg: float | None,
    for_s: float | None,
    turn_deg: float | None,
    course_deg: float | None,
    sets: tuple[str, ...],
    out: Path | None,
    as_json: bool,
    **target_options: float | None,
) -> None:
    """Predict the track, new heading and turning diameter for a rudder order or a course change.

    Given another ship, it also gives the distance and time to the closest point of approach
    (DCPA and TCPA), without the manoeuvre and with it.

    \b
    Example:
      hil predict bulk-carrier --turn-deg 40 --target-range-nm 3 \\
        --target-bearing-deg 45 --target-course-deg 270 --target-speed-kn 14
    """
    config, target = load_config(*configs, sets=sets), _target(target_options)
    if course_deg is not None:
        if turn_deg is not None:
            raise UsageError("--turn-deg and --course-deg both give the new course. Keep one.")
        # The short way. For the reciprocal, it is to starboard.
        turn_deg = -round(short_way((config.ship.heading_deg - course_deg) * DEG) / DEG, 9) + 0.0
    if turn_deg is not None:
        if for_s is not None:
            raise UsageError("--for-s is for a rudder order. Leave it out of a course change.")
        result = course_change(config, turn_deg, rudder_deg, target)
    elif rudder_deg is not None:
        result = rudder_order(config, rudder_deg, HOLD_S if for_s is None else for_s, target)
    else:
        raise UsageError("Say what to predict, with --rudder-deg, --turn-deg or --course-deg.")
    show_and_exit(stored(result, out), as_json)


def _target(target_options: dict[str, float | None]) -> TargetShip | None:
    given = {name.removeprefix("target_"): v for name, v in target_options.items() if v is not None}
    missing = [
        "--" + name.replace("_", "-") for name, value in target_options.items() if value is None
    ]
    if given and missing:
        raise UsageError(f"The other ship also needs {', '.join(missing)}.")
    return TargetShip(**given) if given else None


def rudder_order(
    config: Config, rudder_deg: float, for_s: float, target: TargetShip | None = None
) -> ManoeuvreResult:
    """Hold the rudder for a time, then steady on the heading that the ship has reached."""
    helm = ScriptedHelm(without_backlash(config))
    angle = helm.angle(rudder_deg)
    if not helm.dt <= for_s <= helm.max_wait_s:
        raise UsageError(f"Give --for-s from {helm.dt:.2g} to {helm.max_wait_s:g} s.")
    ticks = round(for_s / helm.dt)

    def script() -> Orders:
        yield from [angle] * ticks
        yield from _steady_on(helm, helm.state.heading)

    track = helm.run(script())
    heading = float(track.heading[min(ticks, len(track.heading) - 1)])
    title = f"{_to_side(rudder_deg)} rudder for {for_s:g} s"
    return _prediction(title, config, track, heading, rudder_deg, target)


def course_change(
    config: Config,
    turn_deg: float,
    rudder_deg: float | None = None,
    target: TargetShip | None = None,
) -> ManoeuvreResult:
    """The built-in autopilot makes the turn, with no more rudder than `rudder_deg`."""
    if not MIN_TURN_DEG <= abs(turn_deg) <= 360:
        raise UsageError(
            f"That is a turn of {turn_deg:g}° from the ship's heading of "
            f"{config.ship.heading_deg:g}°. Ask for {MIN_TURN_DEG:g}° to 360°, to either side."
        )
    if rudder_deg is not None:
        ScriptedHelm(config).angle(rudder_deg)
        config = replace(config, rudder=replace(config.rudder, limit_deg=abs(rudder_deg)))
    helm = ScriptedHelm(without_backlash(config))
    heading = helm.first_heading + turn_deg * DEG
    track = helm.run(_steady_on(helm, heading))
    most_deg = round(float(np.max(track.rudder * np.sign(turn_deg))) / DEG, 6)
    used_deg = math.copysign(max(most_deg, helm.min_angle_deg), turn_deg)
    return _prediction(f"{_to_side(turn_deg)} turn", config, track, heading, used_deg, target)


def _steady_on(helm: ScriptedHelm, heading: float) -> Orders:
    config, state = helm.config, helm.state
    gains = emulator_gains(config, helm.dt)
    # Calm water needs no integral, whose slow tail would bend the track for minutes.
    law = HeadingPid(dataclasses.replace(gains, ki=0.0), config.rudder.limit_deg * DEG)

    def autopilot() -> float:
        to_go = FLOATS.clip(heading - state.heading, -3.0, 3.0)  # the law would go the short way
        return law.step(state.heading + to_go, state.heading, state.yaw_rate, helm.dt)

    yield from helm.until_steady(autopilot, lambda: abs(heading - state.heading) < ON_COURSE)


def _to_side(degrees: float) -> str:
    return f"{abs(degrees):g}° {'starboard' if degrees > 0 else 'port'}"


def _prediction(
    title: str,
    config: Config,
    track: Track,
    heading: float,
    rudder_deg: float,
    target: TargetShip | None,
) -> ManoeuvreResult:
    result = ManoeuvreResult("predict", title, config, {}, {"own ship": track}, target=target)
    if track.problem:
        return result
    off_course = np.flatnonzero(abs(track.heading - heading) > ON_COURSE)
    circle = turn(without_backlash(config), rudder_deg)
    held = circle.problems + circle.range_notes
    result.notes += [note for note in circle.notes if note not in held]
    result.notes += [f"In a full turning circle: {each}" for each in held]
    result.figures = {
        "new_heading_deg": compass_deg(heading, 6),
        "turned_deg": (heading - float(track.heading[0])) / DEG,
        "on_course_s": float(track.time[off_course[-1]]) if len(off_course) else 0.0,
        **circle.figures,
    }
    if target:
        result.figures |= {"before": standing_on(track, target), "after": following(track, target)}
    result.figures["track"] = _points(track)
    return result


def _points(track: Track) -> list[dict[str, Any]]:
    return [
        {
            "t_s": round(float(track.time[row]), 3),
            "north_m": round(float(track.position[row].real), 3),
            "east_m": round(float(track.position[row].imag), 3),
            "heading_deg": compass_deg(float(track.heading[row]), 3),
        }
        for row in track.thinned(TRACK_POINTS)
    ]
