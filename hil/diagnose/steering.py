"""Which way, and how hard, the autopilot orders the rudder for a small heading error."""

import math
from statistics import median
from typing import Literal, NamedTuple

from hil.base.state import SEQUENCES
from hil.base.units import DEG
from hil.diagnose.findings import CheckFinding, fault, note, ok
from hil.diagnose.probe import WiringProbe
from hil.link.protocols.marine import MarineSettings

Input = Literal["set-point", "heading"]

# Even whole degrees: as floats their low word is 0, so a device that swaps words sees no error.
SMALL_ERROR_DEG, LARGE_ERROR_DEG = 2, 10
WEAK_GAIN = 0.45  # below this, the cause may be a dead band, or hard over in radians
NO_GAIN = 1e-4
SETTLE_S, MAX_SETTLE_S = 0.25, 1.0
MAX_DELAY_S = 0.9


class RudderResponse(NamedTuple):
    """Orders, in degrees or a motor's -1 to 1, for an error to starboard and then to port."""

    error_deg: float
    starboard: float
    port: float
    lag_s: float | None  # from the second error to the first order that shows it

    @property
    def gain(self) -> float:
        return (self.starboard - self.port) / (2 * self.error_deg)

    @property
    def responds(self) -> bool:
        return abs(self.gain) > NO_GAIN


class SteeringCheck:
    """The responses to each input that the bench controls."""

    def __init__(self, probe: WiringProbe) -> None:
        self._probe = probe
        assert probe.context.rudder
        self._channel = probe.context.rudder
        self._course_deg = 2 * round(probe.state.setpoint / DEG / 2)
        self._inputs: tuple[Input, ...] = ("heading", "set-point")
        if not probe.settings.sends_setpoint or probe.state.leg:
            self._inputs = ("heading",)
            if probe.inbox.pilot_setpoint_deg is not None:
                self._course_deg = round(probe.inbox.pilot_setpoint_deg)
        self.responses: dict[Input, RudderResponse] = {}

    def measure(self) -> None:
        for moved in self._inputs:
            response = self._respond(moved, SMALL_ERROR_DEG)
            if abs(response.gain) < WEAK_GAIN and not self._probe.orders_are_absurd:
                response = self._respond(moved, LARGE_ERROR_DEG)
            self.responses[moved] = response
        # Leave the pilot with no error, so that its rudder is not left over.
        self._probe.say(self._course_deg * DEG, self._course_deg * DEG)
        self._probe.talk(0.1)

    def is_proportional(self) -> bool:
        """Whether orders follow a small error in proportion, as misread bytes would not."""
        response = self._respond(self._inputs[-1], SMALL_ERROR_DEG)
        middle, _ = self._hold(self._inputs[-1], 0)
        swing = response.starboard - response.port
        is_even = abs(response.port + swing / 2 - middle) < abs(swing) / 4
        return response.responds and is_even and not self._probe.orders_are_absurd

    @property
    def makes_sense(self) -> bool:
        gains = [each.gain for each in self.responses.values()]
        one_sign = min(gains) > NO_GAIN or max(gains) < -NO_GAIN
        return one_sign and not self._probe.orders_are_absurd

    @property
    def lag_s(self) -> float | None:
        lags = [each.lag_s for each in self.responses.values() if each.lag_s is not None]
        return min(lags, default=None)

    def findings(self, usual_gain: float) -> list[CheckFinding]:
        """`usual_gain` is what would suit this ship."""
        strongest = max(self.responses.values(), key=lambda each: abs(each.gain))
        if not strongest.responds:
            return [self._no_response()]
        # A far weaker response may be only the other input's dying away, so its sign says nothing.
        least = abs(strongest.gain) / 20
        answered = {moved: each for moved, each in self.responses.items() if abs(each.gain) > least}
        found = [self._sign(answered)]
        found += [_ignores(*pair) for pair in self.responses.items() if pair[0] not in answered]
        if self._channel.unit == "deg":
            found.append(_unit(strongest, usual_gain, self._channel.limit))
        return found

    def _respond(self, moved: Input, error_deg: float) -> RudderResponse:
        starboard, _ = self._hold(moved, error_deg)
        port, orders = self._hold(moved, -error_deg)
        shown = (
            lag for lag, order in orders if abs(order - starboard) > abs(port - starboard) / 10
        )
        return RudderResponse(error_deg, starboard, port, next(shown, None))

    def _hold(self, moved: Input, error_deg: float) -> tuple[float, list[tuple[float, float]]]:
        """The order once it has settled, and all orders with their times since the step."""
        probe, settings = self._probe, self._probe.settings
        heading = self._course_deg - (error_deg if moved == "heading" else 0)
        before = self._in_force()
        setpoint = heading + error_deg
        new_setpoint = setpoint * DEG != probe.state.setpoint
        start, sequence = probe.say(heading * DEG, setpoint * DEG), probe.state.sequence
        probe.talk(SETTLE_S + _wait_to_send_s(probe, "set-point" if new_setpoint else "heading"))
        probe.talk(
            settings.timeout_s or MAX_DELAY_S, until=lambda: self._has_answered(start, sequence)
        )
        probe.talk(MAX_SETTLE_S, until=lambda: self._has_settled(before, start))
        return self._in_force(), self._since(start)

    def _has_answered(self, start: float, sequence: int) -> bool:
        """Some orders were on their way before the step. Whether one has come that was not."""
        orders, echo = self._since(start), self._probe.inbox.last_echo
        if self._probe.orders_are_absurd or self._probe.has_fallen_silent:
            return True  # there is nothing to wait for
        if not orders or (echo is not None and (echo - sequence) % SEQUENCES > SEQUENCES / 2):
            return False
        return len(orders) >= 3 or orders[-1][0] > MAX_DELAY_S

    def _has_settled(self, before: float, start: float) -> bool:
        orders = [order for _, order in self._since(start)]
        if len(orders) < 2 or self._probe.orders_are_absurd:
            return True
        return abs(orders[-1] - median(orders)) <= abs(orders[-1] - before) / 4

    def _in_force(self) -> float:
        return self._probe.inbox.in_force[self._channel.name] / self._channel.to_si

    def _since(self, start: float) -> list[tuple[float, float]]:
        to_si = self._channel.to_si
        return [(at - start, order / to_si) for at, order in self._probe.orders if at > start]

    def _sign(self, answered: dict[Input, RudderResponse]) -> CheckFinding:
        wrong = [moved for moved, each in answered.items() if each.gain < 0]
        if not wrong:
            return ok("sign", "sign-right", "An error to starboard gives starboard rudder.")
        if len(wrong) < len(answered):
            text = f"The pilot reads the {wrong[0]} with a reversed sign. Angles run clockwise."
            return fault("sign", "input-reversed", text)
        cure = f"link.invert_rudder={str(not self._probe.settings.invert_rudder).lower()}"
        text = (
            "The rudder sign is reversed: an error to starboard gives port rudder. Make "
            f"starboard positive in the pilot, or set {cure.replace('=', ' = ')}."
        )
        return fault("sign", "rudder-reversed", text, cure)

    def _no_response(self) -> CheckFinding:
        text = (
            f"The order stays at {self._in_force() + 0:g} for heading errors of "
            f"±{LARGE_ERROR_DEG}°. Engage the autopilot, and check that it reads the heading and "
            "set-point where the bench puts them."
        )
        return fault("steering", "no-response", text, order=self._in_force())


def _wait_to_send_s(probe: WiringProbe, moved: Input) -> float:
    """How long a new heading or set-point may wait for its turn to be sent."""
    settings = probe.settings
    if moved == "set-point" and isinstance(settings, MarineSettings):
        rates = settings.rates_hz(probe.context)
        return 1 / (max(rates.get(name, 0) for name in settings.catalogue.setpoints) or math.inf)
    return settings.update_period_s(probe.context)


def _ignores(moved: Input, response: RudderResponse) -> CheckFinding:
    if response.responds:
        text = f"The order barely follows the {moved}. That is right only if the pilot smooths it."
        return note("steering", "weak-response", text, gain=response.gain)
    text = f"The order does not follow the {moved}. Check that the pilot reads it"
    if moved == "set-point":
        text += '; if it has its own keypad, set link.setpoint = "person" or "pilot"'
    return fault("steering", f"ignores-{moved}", f"{text}.")


def _unit(response: RudderResponse, usual_gain: float, limit_deg: float) -> CheckFinding:
    order = abs(response.gain) * response.error_deg
    seen = f"An error of {response.error_deg:g}° gives an order of {order:.3g}"
    largest = max(abs(response.starboard), abs(response.port))
    if largest >= limit_deg > 5 * usual_gain * response.error_deg and order > limit_deg / 2:
        text = f"{seen}°, far more than suits this ship. Does it take degrees for radians?"
        return note("unit", "order-too-large", text, gain=response.gain)
    # An order in radians is 57 times too small. This lies about midway, by ratio.
    if abs(response.gain) >= min(usual_gain / 8, 0.2):
        return ok("unit", "unit-right", f"{seen}°.", gain=response.gain)
    text = (
        f"{seen}, which looks like radians ({order / DEG:.3g}°), or else a wrong scale. "
        "The bench reads degrees: multiply the order by 180/π in the autopilot."
    )
    return fault("unit", "order-in-radians", text, gain=response.gain)
