"""Finds a law that takes its time steps from its own clock."""

import math
import random
import statistics
from collections.abc import Iterator
from typing import NamedTuple

from hil.base.units import DEG
from hil.realtime.clock_check.odds import MAX_ROUNDS, ODDS, REPEATS, gain
from hil.realtime.clock_check.ticker import (
    MAX_GAP_S,
    MAX_PAUSES_IN_A_ROW,
    Orders,
    Reply,
    Ticker,
)
from hil.realtime.parent import ClockFinding

CLEAR_ROUNDS = 4  # in which the pause must be lost in the noise, if there is noise
# Shares of the limit, between two orders and two cycles' mean orders. More hides a weak integrator.
ALIKE, QUIET = 0.006, 1e-4
RAMP = 0.3 * DEG
CYCLES = {120: 0.1, 40: 0.6, 8: math.inf}  # orders in a cycle → the most seconds that they may take
MAX_RESTS = 8
MIN_DISTINCT_ORDERS = 4


class Cycle(NamedTuple):
    orders: list[float]
    features: list[tuple[float, float]]  # each with the spread below which it is quiet
    longest_gap_s: float


class Cycles:
    """Repeats one cycle of heading error, and starts one cycle of each round with a pause.

    The error is to each side for equally long, so an integrator on ship time comes back to where
    it was. A slow ramp on top crosses the steps of a rounded order, so that a shift of much less
    than one step changes some orders. The ramp's drop, at the pause, excites a derivative term.
    """

    def __init__(self, ticker: Ticker, ticks: int, error: float, pause_s: float) -> None:
        phases = [(tick + 0.5) / ticks for tick in range(ticks)]
        sides = [min(max(2 * math.cos(math.tau * phase), -1), 1) for phase in phases]
        self._inputs = [
            (error * side + RAMP * (phase - 0.5), RAMP * (0.5 - phase) / 2)
            for side, phase in zip(sides, phases, strict=True)
        ]
        self._ticker, self._pause_s = ticker, pause_s
        # A short cycle resolves a rounded order less finely, so it takes several pauses in a row.
        self._pauses = min(max(CYCLES) * ticker.ticks_per_order // ticks, MAX_PAUSES_IN_A_ROW)
        # A filter on wall time is far behind, and may hold the order at its limit until it rests.
        reply = [ticker.send(0.0) for _ in phases][-1]
        for _ in range(MAX_RESTS):
            if max(map(abs, reply.orders)) > 0.5:
                reply = ticker.send(0.0, pause_s=pause_s)
        while (ticker.tick + 1) % ticker.ticks_per_order:  # so that a heading follows each pause
            ticker.send(0.0)
        self._replies = [ticker.send(*each) for each in self._inputs]
        self._run()  # it still shows the start

    def compare(self) -> ClockFinding:
        rng = random.Random(0)
        plain: list[Cycle] = []
        paused: list[Cycle] = []
        odds: dict[int, float] = {}
        cleared: dict[int, int] = {}  # for each bet, the rounds lost less the rounds won
        for _ in range(MAX_ROUNDS):
            if max(odds.values(), default=1) > 10:
                # Undo the pauses, or each would have less effect than the last.
                self._run(pause_at=len(self._inputs) // 2)
                self._run()
            at = rng.randrange(REPEATS)
            cycles = [self._run(0 if n == at else None) for n in range(REPEATS)]
            if max(cycle.longest_gap_s for cycle in cycles) > MAX_GAP_S:
                continue  # a watchdog may have tripped
            for bet, (scores, quiet) in enumerate(_bets(cycles, paused or cycles)):
                factor = gain(scores, at)
                odds[bet] = odds.get(bet, 1) * factor
                won = factor > 2.5  # alone, or with one other cycle
                step = -1 if won else CLEAR_ROUNDS + 1 if quiet else 1
                cleared[bet] = cleared.get(bet, 0) + step
            paused.append(cycles[at])
            plain += cycles[:at] + cycles[at + 1 :]
            if max(odds.values()) > ODDS:
                return "own"
            if min(cleared.values()) < CLEAR_ROUNDS:
                continue
            if all(any(_alike(cycle, other) for other in plain) for cycle in cycles):
                distinct = len({reply.orders for reply in self._replies})
                return "ship" if distinct >= MIN_DISTINCT_ORDERS else "no response"
            if len(paused) > CLEAR_ROUNDS:  # a filter has had time to settle
                break
        return "erratic"

    def swing(self) -> float:
        """How far the orders went to each side in the last cycle, as a share of the limit."""
        channels = zip(*(reply.orders for reply in self._replies), strict=True)
        quartiles: list[list[float]] = [statistics.quantiles(each) for each in channels]
        return max((high - low) / 2 for low, _, high in quartiles)

    def _run(self, pause_at: int | None = None) -> Cycle:
        pauses = () if pause_at is None else range(pause_at, pause_at + self._pauses)
        before = self._replies
        now = self._replies = [
            self._ticker.send(error, yaw_rate, self._pause_s * (index in pauses))
            for index, (error, yaw_rate) in enumerate(self._inputs)
        ]
        shifts, first = _less(_mean(now), _mean(before)), _first_order(now)
        firsts = (*first, *_less(first, _first_order(before)))
        return Cycle(
            [order for reply in now[:: self._ticker.ticks_per_order] for order in reply.orders],
            [(each, QUIET * self._pauses) for each in shifts] + [(each, ALIKE) for each in firsts],
            max(reply.gap_s for reply in now),
        )


def _mean(replies: list[Reply]) -> Orders:
    return tuple(map(statistics.fmean, zip(*(reply.orders for reply in replies), strict=True)))


def _first_order(replies: list[Reply]) -> Orders:
    return next((reply for reply in replies if reply.fresh), replies[0]).orders


def _less(these: Orders, those: Orders) -> Orders:
    return tuple(round(a - b, 12) for a, b in zip(these, those, strict=True))


def _alike(one: Cycle, other: Cycle) -> bool:
    """Whether two cycles differ by no more than a rounding step here and there."""
    apart = [abs(a - b) for a, b in zip(one.orders, other.orders, strict=True)]
    return one is not other and max(apart) < ALIKE and statistics.fmean(apart) < ALIKE / 10


def _bets(cycles: list[Cycle], paused: list[Cycle]) -> Iterator[tuple[list[float], bool]]:
    """Three on each feature: a pause makes it high, low, or what earlier pauses made it.

    Each comes as the cycles' scores, and whether those are too close to hide a pause's effect.
    """
    for index, (_, spread) in enumerate(cycles[0].features):
        values = [cycle.features[index][0] for cycle in cycles]
        usual = statistics.median(cycle.features[index][0] for cycle in paused)
        quiet = max(values) - min(values) < spread
        yield values, quiet
        yield [-value for value in values], quiet
        yield [-abs(value - usual) for value in values], quiet
