from pathlib import Path

import click
from click import FloatRange

from hil.base.errors import UsageError
from hil.cli import options
from hil.studies.manoeuvre import predict
from hil.studies.manoeuvre.command import show_and_exit
from hil.studies.manoeuvre.encounter import TargetShip
from hil.studies.manoeuvre.study import stored
from hil.trial.load import load_config

HOLD_S = 60.0


@click.command()
@options.configs
@options.number(
    "--rudder-deg",
    "The order, negative for port; in a course change, the most.",
    FloatRange(-90, 90),
)
@options.number(
    "--for-s", f"How long the order is held: {HOLD_S:g} s if not given.", FloatRange(0, 86400)
)
@options.number("--turn-deg", "A change of course, negative for port.", FloatRange(-360, 360))
@options.number("--course-deg", "A new course, reached the short way.", FloatRange(0, 360))
@options.number("--target-range-nm", "The other ship's range.", FloatRange(0, 1000))
@options.number("--target-bearing-deg", "Its true bearing.", FloatRange(0, 360))
@options.number("--target-course-deg", "Its true course.", FloatRange(0, 360))
@options.number("--target-speed-kn", "Its speed.", FloatRange(0, 200))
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
    **sighting: float | None,
) -> None:
    """Predict the track, new heading and turning diameter for a rudder order or a course change.

    Given another ship, it also gives DCPA and TCPA, before and after.

    \b
    Example:
      hil predict bulk-carrier --turn-deg 40 --target-range-nm 3 \\
        --target-bearing-deg 45 --target-course-deg 270 --target-speed-kn 14
    """
    config, target = load_config(*configs, sets=sets), _target(sighting)
    if course_deg is not None:
        if turn_deg is not None:
            raise UsageError("--turn-deg and --course-deg both give the new course. Keep one.")
        turn_deg = predict.turn_to(config, course_deg)
    if turn_deg is not None:
        if for_s is not None:
            raise UsageError("--for-s is for a rudder order. Leave it out of a course change.")
        result = predict.course_change(config, turn_deg, rudder_deg, target)
    elif rudder_deg is not None:
        result = predict.rudder_order(
            config, rudder_deg, HOLD_S if for_s is None else for_s, target
        )
    else:
        raise UsageError("Say what to predict, with --rudder-deg, --turn-deg or --course-deg.")
    show_and_exit(stored(result, out), as_json)


def _target(sighting: dict[str, float | None]) -> TargetShip | None:
    given = {name.removeprefix("target_"): v for name, v in sighting.items() if v is not None}
    missing = ["--" + name.replace("_", "-") for name, value in sighting.items() if value is None]
    if given and missing:
        raise UsageError(f"The other ship also needs {', '.join(missing)}.")
    return TargetShip(**given) if given else None
