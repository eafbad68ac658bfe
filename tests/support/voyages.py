"""Synthetic logs of a known ship. The simulation shares no code with the product."""

import math

import numpy as np
from scipy import signal

from hil.studies.identify.fitting.fit import fit
from hil.studies.identify.fitting.resample import resample

SEAS = {
    "noise": {},
    "gusts": {"gust_deg": 1.5},
    "waves": {"wave_deg": 0.7},
    "gusts and waves": {"gust_deg": 1.5, "wave_deg": 0.7},
}


def square_wave(t, heading, rate, rudder):
    return 15 * np.sign(math.sin(t / 9) + 0.6 * math.sin(t / 4.3))


def step(t, heading, rate, rudder):
    return 10.0 if t >= 20 else 0.0


def zigzag(angle=20):
    side = 1

    def helm(t, heading, rate, rudder):
        nonlocal side
        if side * heading > angle:
            side = -side
        return side * angle if t > 5 else 0.0

    return helm


def autopilot(turns=(0, 20, -10, 15, -15, 0), every_s=50, kp=1.5, kd=6):
    def helm(t, heading, rate, rudder):
        return kp * (turns[int(t / every_s) % len(turns)] - heading) - kd * rate

    return helm


def voyage(
    helm,
    *,
    K=0.15,
    T=12.0,
    T2=0.0,
    T3=0.0,
    n3=0.0,
    offset_deg=1.0,
    duration_s=300,
    dt=0.2,
    noise_deg=0.1,
    gust_deg=0.0,
    wave_deg=0.0,
    gear_deg_s=7.0,
    seed=0,
):
    """Columns of time, heading, rudder and yaw rate, in degrees, as the sensors report them."""
    rng = np.random.default_rng(seed)
    rows, parts = round(duration_s / dt) + 1, 4
    h = dt / parts
    keep = math.exp(-dt / 20)
    gusts = _coloured(rng, rows, [math.sqrt(1 - keep**2)], [1, -keep]) * gust_deg
    waves = _coloured(rng, rows, *signal.bilinear([0.4, 0], [1, 0.16, 0.64], 1 / dt))
    waves *= wave_deg / math.sqrt(0.5 * dt)
    noise = rng.normal(size=(3, rows)) * noise_deg * np.array([[1], [0.5], [0.3]])
    noise += [waves, np.zeros(rows), np.gradient(waves, dt)]
    heading = rate = rudder = 0.0
    lagged = offset_deg
    log = []
    for k, (errors, gust) in enumerate(zip(noise.T.tolist(), gusts.tolist(), strict=True)):
        log.append((k * dt, heading + errors[0], rudder + errors[1], rate + errors[2]))
        order = min(35, max(-35, helm(k * dt, log[-1][1], log[-1][3], rudder)))
        travel = min(gear_deg_s * dt, max(-gear_deg_s * dt, order - rudder)) / parts
        for _ in range(parts):  # the midpoint rule
            push = rudder + travel / 2 + offset_deg + gust
            if T2:
                change = (push - lagged) * h / (T2 + h / 2)
                push, lagged = lagged + change / 2 + T3 * change / h, lagged + change
            midway = rate + (K * push - rate - n3 * rate**3) / T * h / 2
            rate += (K * push - midway - n3 * midway**3) / T * h
            heading += midway * h
            rudder += travel
    return np.array(log).T


def _coloured(rng, rows, numerator, denominator):
    return signal.lfilter(numerator, denominator, rng.normal(size=rows + 2000))[2000:]


def as_run(columns, name="log", with_rate=False):
    heading, rudder, rate = np.radians(columns[1:])
    return resample(name, columns[0], heading, rudder, rate if with_rate else None)


def save(path, columns, header="time [s],heading [deg],rudder [deg],yaw rate [deg/s]"):
    """As a clean table, with headings that wrap at north."""
    time, heading, *others = columns
    np.savetxt(path, np.c_[time, heading % 360, *others], "%.4f", ",", header=header, comments="")
    return path


HELMS = {
    "rudder sequence (open loop)": lambda: square_wave,
    "rudder step (open loop)": lambda: step,
    "zig-zag": zigzag,
    "autopilot, five turns": autopilot,
    "autopilot, one turn": lambda: autopilot((0, 20, 20, 20, 20, 20, 20)),
}


def covered(helm, sea, seed):
    """Whether the intervals of K, T and the offset each hold the truth."""
    found = fit([as_run(voyage(HELMS[helm](), seed=seed, **SEAS[sea]))])
    figures = found.parameters | found.derived
    figures = [figures["K"], figures["T"], *found.offsets_deg]
    return [holds(figure, truth) for figure, truth in zip(figures, (0.15, 12, 1), strict=True)]


def holds(figure, truth):
    return figure.interval is None or figure.interval[0] <= truth <= figure.interval[1]
