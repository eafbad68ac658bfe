"""A small multisine on top of the autopilot's order, from which the loop's margins are found, and
a steady push on the hull, which brings out an instability too slow for the multisine."""

import math
from typing import Annotated

import msgspec
from msgspec import Meta

from hil.base.rng import stream
from hil.base.settings import NotNegative, Positive, Settings
from hil.base.units import DEG, significant
from hil.control.pid import place_poles, safe_bandwidth
from hil.plant.gear import RudderSettings
from hil.plant.ships.interface import ShipSettings

MIN_TICKS = 64  # in a period
MAX_HARMONICS = 1000
SPACING = 1.25  # from one line's frequency to the next
CROSSOVER_HARMONIC = 4.5  # where the period aims to put the crossover
STANDING_ERROR_DEG = 1.25  # what the push aims to leave, with usual gains and no integral


class ProbeSettings(Settings, kw_only=True):
    """A test signal (a sum of sines) that is added to the rudder order, to measure the margins."""

    period_s: NotNegative = 0.0
    """The period of the slowest sine, about 4.5 times the period at the crossover frequency. With
    0, the bench chooses it."""
    rms_deg: Annotated[float, Meta(gt=0, le=30)] | None = None
    """The signal's largest RMS angle; 1/24 of the gear's limit if not given."""
    rms_deg_s: Positive | None = None
    """The signal's largest RMS rate; a fifth of the gear's rate if not given."""
    hold_s: Annotated[float, Meta(ge=0, le=60)] = 0.0
    """For an autopilot that sends orders less often than each tick: the time between its
    orders. The test signal then changes only when the order does."""
    push_deg: Annotated[float, Meta(ge=-30, le=30)] = 0.0
    """A steady turning moment after the last event, given as the rudder angle with the same effect.
    The heading error must not keep growing under it. With 0, the bench chooses it."""

    def fitted(
        self, ship: ShipSettings, rudder: RudderSettings, turn_s: float, rate_hz: float
    ) -> "ProbeSettings":
        """With what was not given filled in, and a period of whole ticks."""
        hold_s = max(self.hold_s, 1 / rate_hz)
        delay_s = hold_s + rudder.lag_s + rudder.delay_s
        bandwidth = safe_bandwidth(turn_s, rudder.hard_over_s, delay_s)
        crossover = 1.6 * bandwidth
        period_s = self.period_s or significant(CROSSOVER_HARMONIC * math.tau / crossover, 2)
        push_deg = self.push_deg or STANDING_ERROR_DEG * abs(
            place_poles(*ship.nomoto(), bandwidth).kp
        )
        ticks = max(round(period_s * rate_hz), MIN_TICKS, round(16 * hold_s * rate_hz))
        rms_deg = self.rms_deg or rudder.limit_deg / 24
        # A held probe moves in steps, which the gear must take in a small part of the hold.
        rate = rudder.rate_deg_s / 5 * max(1 / (hold_s * rate_hz), 1 / 8)
        return msgspec.structs.replace(
            self,
            period_s=ticks / rate_hz,
            rms_deg=rms_deg,
            rms_deg_s=self.rms_deg_s or rate or rms_deg * 30 * math.tau * rate_hz / ticks,
            push_deg=self.push_deg or significant(min(push_deg, rudder.limit_deg / 6), 2),
        )

    def duration_s(self, periods: int = 2) -> float:
        """Half a period to settle, and then those that are measured."""
        return (periods + 0.5) * self.period_s

    def harmonics(self, rate_hz: float) -> list[int]:
        """The lines, up to half the rate of orders. The gaps between them show distortion."""
        highest = min(int(0.49 * self.period_s / max(self.hold_s, 1 / rate_hz)), MAX_HARMONICS)
        steps = max(round(math.log(highest / 6, SPACING)), 1)
        return [1, 2, 3, 4, *(round(6 * (highest / 6) ** (n / steps)) for n in range(steps + 1))]


class Multisine:
    columns = ("probe_deg", "push_deg")

    def __init__(self, settings: ProbeSettings, rate_hz: float, push_from_s: float) -> None:
        """The settings must be `fitted`."""
        self.angle = self.push = 0.0
        self._full_push, self._push_from = settings.push_deg * DEG, push_from_s * rate_hz
        self._period = round(settings.period_s * rate_hz)
        harmonics, rng = settings.harmonics(rate_hz), stream(0, "probe")
        self._waves = [
            (size * DEG, math.tau * harmonic / self._period, rng.uniform(0, math.tau))
            for harmonic, size in zip(harmonics, _amplitudes(settings, harmonics), strict=True)
        ]
        self._hold = math.ceil(settings.hold_s * rate_hz - 0.1)
        self._renewed = 0
        self._order = self._usual_move = 0.0

    def step(self, tick: int, order: float) -> float:
        self.push = self._full_push * self._fade(tick - self._push_from)
        if self._hold <= 1 or self._order_moved(order) or tick - self._renewed >= self._hold:
            self._renewed, phase = tick, tick % self._period
            waves = sum([a * math.sin(w * phase + p) for a, w, p in self._waves])
            self.angle = self._fade(tick) * waves
        return self.angle

    def row(self) -> tuple[float, ...]:
        return self.angle / DEG, self.push / DEG

    def _fade(self, ticks: float) -> float:
        """From 0 to 1 in a quarter of a period, so as not to set the loop ringing."""
        return math.sin(math.pi / 2 * min(max(4 * ticks / self._period, 0.0), 1.0)) ** 2

    def _order_moved(self, order: float) -> bool:
        """By a new order's worth, and not by the creep of an integral between two of them."""
        move, self._order = abs(order - self._order), order
        self._usual_move += (move * self._hold - self._usual_move) / (10 * self._hold)
        return move > self._usual_move / 5


def _amplitudes(settings: ProbeSettings, harmonics: list[int]) -> list[float]:
    """Level up to a knee and falling after it, with the highest knee that the rate allows."""
    assert settings.rms_deg and settings.rms_deg_s
    knee = float(harmonics[-1])
    while True:
        shape = [1 / math.hypot(1, harmonic / knee) for harmonic in harmonics]
        rates = [
            s * h * math.tau / settings.period_s for s, h in zip(shape, harmonics, strict=True)
        ]
        by_size = settings.rms_deg / math.hypot(*shape)
        by_rate = settings.rms_deg_s / math.hypot(*rates)
        if by_size <= by_rate or knee <= CROSSOVER_HARMONIC:
            return [math.sqrt(2) * min(by_size, by_rate) * share for share in shape]
        knee /= 1.05
