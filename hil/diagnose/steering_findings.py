"""What the checks of a rudder order and of a motor both may find."""

from hil.diagnose.findings import CheckFinding, fault, note, ok
from hil.diagnose.probe import WiringProbe
from hil.diagnose.response import Input, StepTest
from hil.link.settings import LinkSettings

SIGN_RIGHT = ok("sign", "sign-right", "An error to starboard gives starboard rudder.")


def input_reversed(moved: Input) -> CheckFinding:
    text = f"The autopilot reads the {moved} with a reversed sign. Angles increase clockwise."
    return fault("sign", "input-reversed", text)


def rudder_reversed(settings: LinkSettings) -> CheckFinding:
    inverted = settings.invert_rudder
    fix = f"link.invert_rudder={str(not inverted).lower()}"
    text = (
        "The rudder sign is reversed: an error to starboard gives port rudder. If the "
        f"autopilot is meant to count {'starboard' if inverted else 'port'} rudder as "
        f"positive, set {fix.replace('=', ' = ')}. "
        "Otherwise the sign in its control law is wrong."
    )
    return fault("sign", "rudder-reversed", text, fix)


def no_response(seen: str, held_s: float, test: StepTest, **figures: float) -> CheckFinding:
    text = f"{seen}, held for {held_s:.0f} s. Engage the autopilot, and check that it reads the "
    if "set-point" in test.inputs:
        text += "heading and set-point that the bench sends."
    else:
        course_deg = test.course_deg % 360
        text += f"heading that the bench sends, and that it is set to steer {course_deg:.0f}°."
    return fault("steering", "no-response", text, **figures)


def ignores(probe: WiringProbe, moved: Input, waited_s: float) -> CheckFinding:
    text = f"The order did not follow the {moved} in {waited_s:.0f} s."
    if omissions := probe.settings.omissions(probe.context):
        text += f" {' '.join(omissions)}"
    else:
        text += " Check that the autopilot reads it from the right field or register."
    if moved == "set-point":
        text += ' If it has its own keypad, set link.setpoint = "person" or "pilot".'
    return fault("steering", f"ignores-{moved}", text)


def long_way_round(course_deg: float) -> CheckFinding:
    where = "north" if (course_deg + 90) % 360 < 180 else "south"
    text = (
        f"With the heading and the set-point on either side of {where} it turns the long way "
        f"round, so a trial that crosses {where} will fail. Wrap the heading error to ±180°."
    )
    return note("steering", "long-way-round", text)
