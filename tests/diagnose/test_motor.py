"""`hil check` on autopilots that drive a motor: sound ones, and each with one fault."""

import math
import re
from dataclasses import dataclass

import pytest

from tests.support.outside import sentence
from tests.support.wrong_devices import Device

MOTOR = {"rudder": {"drive": "speed", "rate_deg_s": 5, "lag_s": 0.1, "backlash_deg": 0.3}}
KEYPAD, LOCKSTEP = {"link": {"setpoint": "person"}}, {"loop": {"clock": "lockstep"}}


@dataclass
class Servo(Device):
    """A PD law gives an angle, and a relay drives the rudder to it. It goes by ship time."""

    damping_s: float = 0.0
    filter_s: float = 0.0
    dead_zone_deg: float = 0.7
    motor_sign: int = 1
    feedback_sign: int = 1
    heading_sign: int = 1
    wraps: bool = True
    sides: tuple = (-1, 1)
    heading = setpoint = rudder = _time = _error = _smoothed = 0.0

    def answer(self, now):
        *lines, self._buffer = self._buffer.split(b"\n")
        reply = b""
        for line in lines:
            kind, *fields = re.split("[,*]", line.decode().rpartition("$")[2])
            if kind.endswith("HTC"):
                self.setpoint = float(fields[9])
            elif kind.endswith("HDT"):
                self.heading = float(fields[0]) * self.heading_sign
            elif kind.endswith("RSA"):
                self.rudder = float(fields[0]) * self.feedback_sign
            elif kind == "PHILT":
                dt, self._time = (
                    max(float(fields[1]) / 1000 - self._time, 0),
                    float(fields[1]) / 1000,
                )
                error = self.setpoint * self.reads_setpoint - self.heading
                speed = self.drive((error + 180) % 360 - 180 if self.wraps else error, dt)
                speed *= self.motor_sign * (speed in self.sides)
                reply += sentence(f"AGROR,{speed},A,,V,B") + sentence(f"PHILA,{fields[0]}")
        return reply

    def drive(self, error, dt):
        self._smoothed += (error - self._smoothed) * dt / (self.filter_s + dt or 1)
        rate, self._error = (error - self._error) / (dt or math.inf), error
        angle = max(-30, min(30, self.gain * self._smoothed + self.damping_s * rate))
        off = angle - self.rudder
        return math.copysign(1, off) if abs(off) > self.dead_zone_deg else 0


@dataclass
class Bursts(Servo):
    """No servo: the motor's mean speed follows the error, in bursts of 0.4 s."""

    gain: float = 0.004
    _owed = _speed = 0.0

    def drive(self, error, dt):
        self._owed = max(-0.6, min(0.6, self._owed + (self.gain * error - self._speed) * dt))
        runs = abs(self._owed) > 0.4 or self._owed * self._speed > 0
        self._speed = math.copysign(1, self._owed) if runs else 0
        return self._speed


SOUND = {
    "relay servo": (Servo, {}),
    "low gain": (Servo, {"gain": 0.2}),
    "high gain and damping": (Servo, {"gain": 6, "damping_s": 10}),
    "slow filter": (Servo, {"gain": 0.5, "filter_s": 8}),
    "hunting": (Servo, {"dead_zone_deg": 0}),
    "its own set-point": (Servo, {"reads_setpoint": False}, KEYPAD),
    "in lockstep": (Servo, {}, LOCKSTEP),
    "bursts": (Bursts, {}),
    "frequent bursts": (Bursts, {"gain": 0.1}),
    "bursts, with its own set-point": (Bursts, {"reads_setpoint": False}, KEYPAD),
}
WRONG = {
    "reversed law": ("rudder-reversed", Servo, {"gain": -2}),
    "reversed behind its damping": ("rudder-reversed", Servo, {"gain": -1, "damping_s": 3}),
    "port is positive": ("rudder-reversed", Servo, {"motor_sign": -1, "feedback_sign": -1}),
    "reversed bursts": ("rudder-reversed", Bursts, {"motor_sign": -1}),
    "reversed motor": ("one-way", Servo, {"motor_sign": -1}),
    "reversed feedback": ("one-way", Servo, {"feedback_sign": -1}),
    "a dead relay": ("one-way", Servo, {"sides": (1,)}),
    "reversed compass": ("input-reversed", Servo, {"heading_sign": -1}),
    "no compass": ("ignores-heading", Bursts, {"heading_sign": 0}),
    "no set-point": ("ignores-set-point", Servo, {"reads_setpoint": False}),
    "in standby": ("no-response", Servo, {"sides": ()}),
}


def codes(diagnosis, status):
    return [finding.code for finding in diagnosis.findings if finding.status == status]


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_autopilot_has_the_right_sign_and_no_fault(check, case):
    kind, traits, *layers = SOUND[case]
    diagnosis = check(kind(**traits), MOTOR, *layers)
    assert "sign-right" in codes(diagnosis, "ok") and not codes(diagnosis, "fault")
    assert "long-way-round" not in codes(diagnosis, "note")


@pytest.mark.parametrize("case", WRONG)
def test_a_fault_is_named_and_no_other(check, case):
    code, kind, traits = WRONG[case]
    assert codes(check(kind(**traits), MOTOR, LOCKSTEP), "fault") == [code]


@pytest.mark.parametrize("kind", [Servo, Bursts])
def test_an_error_that_is_not_wrapped_is_no_reversed_sign(check, kind):
    diagnosis = check(kind(wraps=False, reads_setpoint=False), MOTOR, KEYPAD)
    assert "long-way-round" in codes(diagnosis, "note") and not codes(diagnosis, "fault")
