"""Margins by python-control, and a quick way to run the study on any function."""

import math
from collections import deque

import control
import numpy as np

import hil
from hil.base.units import DEG, short_way
from hil.record.folder import Result
from tests.support.simulate import judged


def theory(kp, ki, kd, delay_s=0.0, K=0.25, T=10.0, rate_hz=20):
    """The loop of `Pid` and a first-order ship, with the bench's tick of delay."""
    dt = 1 / rate_hz
    rad_s = np.geomspace(1e-4, 0.9 * math.pi * rate_hz, 1500)
    z = np.exp(1j * rad_s * dt)
    yaw_rate = control.c2d(control.tf([K], [T, 1]), dt, "tustin")(z)
    heading = yaw_rate * control.c2d(control.tf([1], [1, 0]), dt, "tustin")(z)
    loop = ((kp + ki * dt / (z - 1)) * heading + kd * yaw_rate) * z ** -(1 + round(delay_s / dt))
    seen = np.abs(loop) > 0.03
    gains, phases, _, _, crossovers, _ = control.stability_margins(
        control.frd(loop[seen], rad_s[seen]), returnall=True
    )
    gains_db = 20 * np.log10(gains)
    return {
        "phase_margin_deg": phases[0],
        "crossover_rad_s": crossovers[0],
        "delay_margin_s": math.radians(phases[0]) / crossovers[0],
        "gain_margin_db": min(gains_db[gains_db > 0], default=None),
        "downward_gain_margin_db": min(-gains_db[gains_db < 0], default=None),
        "peak_sensitivity": max(1 / np.abs(1 + loop).min(), 1),
    }


class Pid:
    """Degrees in and out. It starts afresh when ship time does, and orders `every` few ticks."""

    def __init__(self, kp, ki, kd, delay_s=0.0, every=1, step=0.001, shape=lambda e: e, rate_hz=20):
        self._gains, self._every, self._step, self._shape = (kp, ki, kd), every, step, shape
        self._dt, self._delay_ticks = 1 / rate_hz, round(delay_s * rate_hz)

    def __call__(self, time, error, yaw_rate):
        if not time:
            self._integral, self._line = 0.0, deque([0.0] * self._delay_ticks)
        if round(time / self._dt) % self._every == 0:
            (kp, ki, kd), error = self._gains, self._shape(error)
            order = max(-35, min(35, kp * error + self._integral - kd * yaw_rate))
            self._order = round(order / self._step) * self._step
            self._integral += ki * error * self._dt * self._every
        self._line.append(self._order)
        return self._line.popleft()


def dead_band(width):
    return lambda error: math.copysign(max(abs(error) - width, 0), error)


def study(folder, autopilot, *layers):
    """The whole study, with each trial run in this process. With no autopilot, the emulator's."""

    def steer(state):
        error, yaw_rate = short_way(state.setpoint - state.heading) / DEG, state.yaw_rate / DEG
        return {"rudder": autopilot(state.time, error, yaw_rate)}

    def run(config, out, *_):
        summary, samples = judged(config, autopilot and steer)
        result = Result.of(summary, out)
        result.samples = samples
        return result

    quick = {"loop": {"clock": "lockstep"}, "output": {"report": False}}
    return hil.margins(quick, *layers, out=folder, run=run)
