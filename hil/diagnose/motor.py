"""Which way an autopilot drives a motor for a heading error.

A motor's order says little by itself. It may come in bursts, and it stays at full speed for as
long as a servo sees the rudder stand still. So here it drives the gear, whose angle and current go
back to the autopilot, and what is judged is where the rudder goes.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from hil.base.maths import FLOATS
from hil.base.units import DEG
from hil.diagnose.findings import CheckFinding, fault, note
from hil.diagnose.probe import WiringProbe
from hil.diagnose.response import Input, StepTest
from hil.diagnose.steering_findings import (
    SIGN_RIGHT,
    ignores,
    input_reversed,
    long_way_round,
    no_response,
    rudder_reversed,
)
from hil.plant.gear import RudderSettings

ERROR_DEG = 16
STEP_TIMEOUT_S, SETPOINT_TIMEOUT_S = 20.0, 45.0  # a new set-point may be approached by a slow ramp
WRONG_FOR_S = 6.0  # filters and delays can move a sound autopilot's rudder wrongly for a while
WINDOW_S = 1.0
MIN_MOVE_DEG, STILL_DEG = 0.5, 0.2
GEAR_STEP_S = 0.01


@dataclass(frozen=True)
class Moves:
    """Where the rudder went at each step of the error: 1 to starboard, -1 to port, or 0."""

    went: list[int]
    due: list[int]
    far_over: bool  # it stood far to one side at the end of the first half

    @property
    def sign(self) -> int:
        """1 if it followed the error both ways, -1 if it did the opposite, and otherwise 0. The
        first half is enough, and does not cross north."""
        for steps in 2, 4:
            pairs = set(zip(self.went[:steps], self.due, strict=False))
            right, wrong = pairs >= {(1, 1), (-1, -1)}, pairs >= {(1, -1), (-1, 1)}
            if right != wrong:
                return 1 if right else -1
        return 0

    @property
    def wrong_on_other_side(self) -> bool:
        return self.went[0] == self.due[0] and self.went[2] == -self.due[2]


class MotorCheck:
    def __init__(self, probe: WiringProbe, rudder: RudderSettings) -> None:
        self._probe, self._limit_deg = probe, rudder.limit_deg
        self._gear, self._test = rudder.build(GEAR_STEP_S, FLOATS), StepTest(probe)
        self._times, self._angles_deg = [probe.state.time], [0.0]
        self._moves: dict[Input, Moves] = {}

    def measure(self) -> None:
        probe = self._probe
        probe.before_offer = self._move_gear
        for moved in reversed(self._test.inputs):
            self._moves[moved] = self._steps(moved)
        probe.before_offer, probe.state.motor_current = None, 0.0
        if not self.is_consistent:  # other settings are tried next, from rest
            probe.state.rudder = 0.0

    @property
    def is_consistent(self) -> bool:
        return len(self._signs - {0}) == 1 and not self._probe.orders_are_implausible

    @property
    def _signs(self) -> set[int]:
        return {moves.sign for moves in self._moves.values()}

    def findings(self) -> Iterator[CheckFinding]:
        probe, heading = self._probe, self._moves["heading"]
        # The steps to the other side may pass north or south, where its angles may wrap.
        wraps = abs((self._test.course_deg + 90) % 180 - 90) < ERROR_DEG
        long_way = wraps and heading.wrong_on_other_side and not heading.far_over
        if self._signs >= {1, -1}:
            yield input_reversed(next(k for k, each in self._moves.items() if each.sign < 0))
        elif self._signs != {0}:
            yield (SIGN_RIGHT if 1 in self._signs else rudder_reversed(probe.settings))
        elif not long_way:
            yield self._no_sign()
            return
        for moved, moves in self._moves.items():
            if moved == "heading" and long_way:
                yield long_way_round(self._test.course_deg)
            elif not moves.sign and len(set(moves.went) - {0}) < 2 and self._signs != {0}:
                yield ignores(probe, moved, self._timeout_s(moved))

    def _no_sign(self) -> CheckFinding:
        sides = {side for moves in self._moves.values() for side in moves.went if side}
        angle = self._angles_deg[-1]
        if len(sides) > 1:
            text = "The rudder moved both ways, but it did not follow the error. Run a trial."
            return note("sign", "sign-unclear", text)
        if not sides and abs(angle) < self._limit_deg / 2:
            seen = f"The rudder stays still for a heading error of {ERROR_DEG}°"
            return no_response(seen, STEP_TIMEOUT_S, self._test, rudder_deg=angle)
        text = (
            f"The motor drives the rudder only to {'starboard' if angle > 0 else 'port'}, and it "
            f"ends at {abs(angle):.0f}°. Check that the motor's two directions are both wired, "
            "and that the motor and the rudder feedback count the same side as positive."
        )
        if "set-point" not in self._moves:
            text += f" The autopilot must be set to steer {self._test.course_deg % 360:.0f}°."
        return fault("steering", "one-way", text, rudder_deg=angle)

    def _timeout_s(self, moved: Input) -> float:
        is_alive = moved == "set-point" and self._moves["heading"].sign
        return SETPOINT_TIMEOUT_S if is_alive else STEP_TIMEOUT_S

    def _steps(self, moved: Input) -> Moves:
        """To one side and back, and then to the other. An autopilot with no rudder servo leaves
        the rudder where it is when the error goes."""
        self._test.move(moved, 0, self._pass)
        self._await_rest()
        threshold = max(MIN_MOVE_DEG, self._swing(2 * WINDOW_S))
        went, due, far_over = list[int](), list[int](), False
        for side, timeout_s in (1, self._timeout_s(moved)), (-1, STEP_TIMEOUT_S):
            offset_deg = side * self._test.side * ERROR_DEG
            wanted = 1 if (offset_deg > 0) == (moved == "set-point") else -1
            before = self._mean()
            self._test.move(moved, offset_deg, self._pass)
            self._await_move(before, wanted, threshold, timeout_s)
            during = self._mean()
            self._test.move(moved, 0, self._pass)
            self._await_rest()
            out, back = _side(during - before, threshold), _side(self._mean() - during, threshold)
            went += out, back * (back != out)  # to run on is no answer to the step back
            due += wanted, -wanted
            far_over |= side > 0 and abs(self._mean()) > self._limit_deg / 2
        return Moves(went, due, far_over)

    def _await_move(self, before: float, wanted: int, threshold: float, timeout_s: float) -> None:
        """Until the rudder has moved, and is not on its way back."""
        start = self._times[-1]
        self._pass(2 * WINDOW_S)
        while (waited := self._times[-1] - start) < timeout_s and not self._probe.orders_failed:
            side = _side(self._mean() - before, threshold)
            stays = side * (self._mean() - self._mean(ago_s=WINDOW_S)) > -STILL_DEG
            if side and stays and (side == wanted or waited > WRONG_FOR_S):
                return
            self._pass(WINDOW_S / 4)

    def _await_rest(self) -> None:
        start = self._times[-1]
        self._pass(2 * WINDOW_S)
        while self._times[-1] < start + STEP_TIMEOUT_S and not self._probe.orders_failed:
            if abs(self._mean() - self._mean(ago_s=WINDOW_S)) < STILL_DEG:
                return
            self._pass(WINDOW_S / 4)

    def _pass(self, seconds: float) -> None:
        self._probe.pass_ship_time(seconds, until=lambda: self._probe.orders_failed)

    def _move_gear(self) -> None:
        state, gear = self._probe.state, self._gear
        while self._times[-1] + GEAR_STEP_S / 2 < state.time:
            self._angles_deg.append(gear.step(self._probe.inbox.in_force["rudder"]) / DEG)
            self._times.append(self._times[-1] + GEAR_STEP_S)
        state.rudder, state.motor_current = gear.position, abs(gear.current())
        state.end_stop = gear.end_stop()

    def _angles(self, seconds: float, ago_s: float = 0.0) -> list[float]:
        end = bisect_left(self._times, self._times[-1] - ago_s)
        return self._angles_deg[max(end - round(seconds / GEAR_STEP_S), 0) : end + 1]

    def _mean(self, ago_s: float = 0.0) -> float:
        return fmean(self._angles(WINDOW_S, ago_s))

    def _swing(self, seconds: float) -> float:
        """Of a rudder that hunts, half of which is left in a mean at most."""
        return (max(self._angles(seconds)) - min(self._angles(seconds))) / 2


def _side(move: float, threshold: float) -> int:
    return (move > threshold) - (move < -threshold)
