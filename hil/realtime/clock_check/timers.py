"""Finds a law that runs on a timer of its own."""

import random
from itertools import count

from hil.realtime.clock_check.odds import MAX_ROUNDS, ODDS, REPEATS, gain
from hil.realtime.clock_check.ticker import (
    LARGE_ERROR,
    MAX_GAP_S,
    MAX_PAUSES_IN_A_ROW,
    SMALL_ERROR,
    Ticker,
)
from hil.realtime.parent import ClockFinding

FAST_TIMER_S = 0.11
TIMER_HITS, TIMER_MISSES, TIMER_PAUSES = 4, 3, 7


def check_slow_timer(ticker: Ticker, pause_s: float) -> ClockFinding | None:
    """A law that runs on a timer ignores seconds of ship time, and then answers in a pause."""
    hits, last = 0, ticker.send(0.0)

    def changes(error: float, ticks: int, pause_s: float) -> bool:
        nonlocal last
        before = last.orders
        for _ in range(ticks):
            if (last := ticker.send(error, pause_s=pause_s)).orders != before:
                return True
        return False

    for attempt in count():
        error = LARGE_ERROR / 2 * (-1) ** attempt
        # No two waits are alike, so no period or delay in ship time can end in the pauses twice.
        ticks = max(round(3 * ticker.rate_hz), 40) + (TIMER_PAUSES + 1) * attempt
        if not (changes(-error, ticks, 0.0) or changes(error, ticks, 0.0)):
            if not changes(error, TIMER_PAUSES, pause_s):
                return None if attempt else "no response"
            hits += last.gap_s < MAX_GAP_S
        if hits == TIMER_HITS:
            return "own"
        if attempt + 1 - hits == TIMER_MISSES:
            break
    return None


def check_fast_timer(ticker: Ticker, pause_s: float) -> ClockFinding | None:
    """A timer of a few round trips skips some frames, but none that follows a pause."""
    rng, last, odds = random.Random(1), ticker.send(0.0), 1.0

    def changes(pause_s: float) -> int:
        nonlocal last
        total = 0
        for _ in range(MAX_PAUSES_IN_A_ROW):
            error = rng.uniform(SMALL_ERROR, LARGE_ERROR / 2) * (-1) ** ticker.tick
            before, last = last, ticker.send(error, pause_s=pause_s)
            total += last.orders != before.orders
        return total

    changes(0.0)  # the order may start at its limit
    if all(changes(0.0) == MAX_PAUSES_IN_A_ROW for _ in range(2 * REPEATS)):
        return None
    for _ in range(MAX_ROUNDS):
        paused = rng.randrange(2 * REPEATS)
        counts = [changes(min(pause_s, FAST_TIMER_S) * (n == paused)) for n in range(2 * REPEATS)]
        odds *= gain(counts, paused)
        if odds > ODDS:
            return "own"
        if odds < 1.01:  # no better than chance
            break
    return None
