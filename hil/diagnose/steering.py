"""Which way, and how hard, the autopilot orders the rudder for a heading error.

A quick step can only show that all is well. Filters, ramps and delays make a sound autopilot look
wrong for a while, so a fault needs a step that is held until the order is steady.
"""

from collections.abc import Iterator

from hil.diagnose.findings import CheckFinding, fault, note, ok
from hil.diagnose.probe import WiringProbe
from hil.diagnose.response import Input, Response, StepTest
from hil.diagnose.steering_findings import (
    SIGN_RIGHT,
    ignores,
    input_reversed,
    long_way_round,
    no_response,
    rudder_reversed,
)

SMALL_ERROR_DEG, LARGE_ERROR_DEG, UNIT_ERROR_DEG = 2, 10, 60
WEAK_GAIN = 0.45  # below this, the cause may be a dead band, or hard over in radians
MAX_RADIANS = 1.6  # no rudder turns further
_SCALE_KEYS = {"nmea": "link.rudder_unit_deg", "text": "link.scale.rudder"}
_SCALE_KEYS |= dict.fromkeys(("modbus-rtu", "modbus-tcp"), "the order's scale in link.registers")


class SteeringCheck:
    """`usual_gain` is what would suit this ship, and `timeout_s` how long a step may be held."""

    def __init__(self, probe: WiringProbe, usual_gain: float, timeout_s: float) -> None:
        self._probe, self._usual_gain, self._timeout_s = probe, usual_gain, timeout_s
        assert probe.context.rudder
        self._channel, self._test = probe.context.rudder, StepTest(probe)
        self._responses: dict[Input, Response] = {}

    def measure(self) -> None:
        for moved in self._test.inputs:
            response = self._test.respond(moved, SMALL_ERROR_DEG)
            is_strong = abs(response.gain) >= WEAK_GAIN
            is_sound = is_strong and response.gain > 0 and response.returns
            if (not is_sound or self._is_hard_over(response)) and not self._probe.orders_failed:
                size_deg = SMALL_ERROR_DEG if is_strong and response.returns else LARGE_ERROR_DEG
                response = self._test.respond(moved, size_deg, self._timeout_s)
            self._responses[moved] = response

    @property
    def is_consistent(self) -> bool:
        """Whether the orders follow the error, as they would not if bytes were misread."""
        follows = all(each.returns for each in self._answered().values())
        signs = {each.gain > 0 for each in self._answered().values()}
        return len(signs) == 1 and follows and not self._probe.orders_are_implausible

    def findings(self) -> Iterator[CheckFinding]:
        """This may make further steps."""
        if not (answered := self._answered()):
            yield self._no_response()
            return
        yield (sign := self._sign(answered))
        for moved, response in self._responses.items():
            if moved not in answered:
                yield self._ignores(moved, response)
        yield self._unit(max(answered, key=lambda moved: abs(answered[moved].gain)))
        if sign.status == "ok":
            yield from self._across_north()

    def _is_hard_over(self, response: Response) -> bool:
        return abs(response.order) >= self._channel.limit - 0.01

    def _answered(self) -> dict[Input, Response]:
        """A far weaker response may be only what is left of the other input's."""
        threshold = max(abs(each.gain) for each in self._responses.values()) / 20
        responses = self._responses.items()
        return {
            moved: each
            for moved, each in responses
            if each.responds and abs(each.gain) >= threshold
        }

    def _sign(self, answered: dict[Input, Response]) -> CheckFinding:
        right = [moved for moved, each in answered.items() if each.gain > 0]
        wrong = [moved for moved, each in answered.items() if each.is_surely_reversed]
        first = next(iter(answered.values()))  # a later one may still be moving from the first
        if right and wrong:
            return input_reversed(wrong[0])
        if first.gain > 0:
            return SIGN_RIGHT
        if right or not (wrong or first.beyond_drift):
            text = "The order did not become steady, so its sign is not judged. Run a trial."
            return note("sign", "sign-unclear", text)
        return rudder_reversed(self._probe.settings)

    def _no_response(self) -> CheckFinding:
        order = self._responses["heading"].order + 0
        seen = f"The order stays at {order:g} for a heading error of {LARGE_ERROR_DEG}°"
        return no_response(seen, self._timeout_s, self._test, order=order)

    def _ignores(self, moved: Input, response: Response) -> CheckFinding:
        follows, waited_s = response.responds, self._timeout_s
        if moved == "set-point" and not follows:  # a ramp takes long to get through a dead band
            waited_s *= 3
            follows = self._test.follows_setpoint(3 * LARGE_ERROR_DEG, waited_s)
        if follows:
            text = (
                f"The order barely follows the {moved}. That is right if the autopilot smooths it."
            )
            return note("steering", "weak-response", text, gain=response.gain)
        return ignores(self._probe, moved, waited_s)

    def _unit(self, moved: Input) -> CheckFinding:
        response, usual_gain = self._responses[moved], self._usual_gain
        gain, seen = response.gain, _seen(response)
        suits = 5 * usual_gain * response.error_deg
        if self._is_hard_over(response) and abs(gain) * response.error_deg > suits:
            text = (
                f"{seen}°, which is hard over. That is right for on-off steering. Otherwise, check "
                "whether the autopilot reads degrees as radians."
            )
            return note("unit", "order-too-large", text, gain=gain)
        # An order in radians is 57 times too small. This lies about midway, by ratio.
        if abs(gain) >= min(usual_gain / 8, 0.2):
            return ok("unit", "unit-right", f"{seen}°.", gain=gain)
        # Or the gain is low, or there is a dead band. Only an order in radians stays tiny.
        large = self._test.respond(moved, UNIT_ERROR_DEG, self._timeout_s)
        is_limited = abs(large.order) <= MAX_RADIANS and abs(large.gain) < abs(gain) / 2
        is_tiny = max(abs(gain), abs(large.gain)) < min(usual_gain / 25, 0.08)
        larger = abs(large.gain) * large.error_deg
        text = f"{seen}, and one of {large.error_deg:g}° gives {larger:.3g}."
        if large.steady and (is_limited or is_tiny):
            scale_key = _SCALE_KEYS.get(self._probe.settings.protocol)
            fix = f"give that with {scale_key}" if scale_key else "convert it in the autopilot"
            text += (
                " That looks like radians, or a wrong scale, and the bench reads degrees. If the "
                f"order is in another unit, {fix}. If it is in degrees, "
                "leave the unit as it is: the gain is very low for this ship."
            )
            return fault("unit", "order-in-radians", text, gain=gain)
        text += " That is right for a low gain. Check that the order is not in radians."
        return note("unit", "order-small", text, gain=gain)

    def _across_north(self) -> Iterator[CheckFinding]:
        """The steps so far kept to one side of north."""
        response = self._responses["heading"]
        is_prompt = response.error_deg == SMALL_ERROR_DEG and not response.steady
        if is_prompt and self._test.course_deg % 360 == 0:
            across = self._test.respond("heading", -SMALL_ERROR_DEG)
            if across.gain < -abs(response.gain) and across.returns:
                yield long_way_round(self._test.course_deg)


def is_proportional(probe: WiringProbe) -> bool:
    """Whether orders follow a small error in proportion, as misread bytes would not."""
    test = StepTest(probe)
    small = test.respond(test.inputs[0], SMALL_ERROR_DEG)
    if not small.returns or probe.orders_are_implausible:
        return False
    double = test.respond(test.inputs[0], 2 * SMALL_ERROR_DEG)
    return 0.7 < double.gain / small.gain < 1.4 and not probe.orders_are_implausible


def _seen(response: Response) -> str:
    order = abs(response.gain) * response.error_deg
    return f"An error of {response.error_deg:g}° gives an order of {order:.3g}"
