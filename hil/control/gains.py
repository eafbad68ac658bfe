"""Choose PID gains for a first-order ship."""

from hil.control.pid import Gains


def place_poles(K: float, T: float, bandwidth: float) -> Gains:
    """Critically damped at `bandwidth` rad/s, with the integral a decade slower.

    A hull with more damping than that needs no rate feedback, and gets one pole there.
    """
    damping = 2 * bandwidth * T - 1
    kd = max(damping / K, 0.0)
    kp = bandwidth * (1 + K * kd - bandwidth * T) / K
    return Gains(kp=kp, ki=kp * bandwidth / 10, kd=kd)


def safe_bandwidth(turn_s: float, hard_over_s: float, delay_s: float) -> float:
    """The fastest loop that the ship, the gear's rate and the delays all leave well damped.

    `turn_s` is the time that full rudder takes to turn the ship 20°, `hard_over_s` the gear's
    time from midships to its limit, and `delay_s` the sum of the lags and sample periods.
    """
    return 1 / max(turn_s / 2.2, hard_over_s / 1.2, 6 * delay_s)
