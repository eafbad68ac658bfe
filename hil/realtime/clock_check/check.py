"""The steps of the check, and which of their findings counts."""

import statistics

from hil.realtime.clock_check.cycles import CYCLES, Cycles
from hil.realtime.clock_check.ticker import (
    LARGE_ERROR,
    MAX_GAP_S,
    SMALL_ERROR,
    TINY_ERROR,
    OutOfTime,
    Ticker,
)
from hil.realtime.clock_check.timers import check_fast_timer, check_slow_timer
from hil.realtime.parent import ClockFinding

PAUSE_S, MIN_PAUSE_S = 0.3, 0.05


def check_clock(ticker: Ticker) -> ClockFinding:
    try:
        return _check(ticker)
    except OutOfTime:
        return "too slow"


def _check(ticker: Ticker) -> ClockFinding:
    gap_s = statistics.median(ticker.send(0.0).gap_s for _ in range(7))
    pause_s = min(PAUSE_S, MAX_GAP_S - 1.2 * gap_s)
    if pause_s < MIN_PAUSE_S:
        return "too slow"
    order_s = ticker.ticks_per_order * gap_s / 2
    ticks = ticker.ticks_per_order * max(n for n, max_s in CYCLES.items() if n * order_s < max_s)
    if finding := check_slow_timer(ticker, pause_s) or check_fast_timer(ticker, pause_s):
        return finding
    # Some integrators work only near the set-point, and a weak one shows only far from it.
    # A derivative term may need a tiny error to stay off the order's limit.
    small = Cycles(ticker, ticks, SMALL_ERROR, pause_s)
    findings = {small.compare()}
    swing = max(small.swing(), 1e-9)
    errors = [min(SMALL_ERROR * 0.6 / swing, LARGE_ERROR)] if swing < 0.4 else []
    if swing >= 0.4 or "no response" in findings:
        errors.append(TINY_ERROR)
    for error in errors:
        if "own" not in findings:
            findings.add(Cycles(ticker, ticks, error, pause_s).compare())
    doubts_first: list[ClockFinding] = ["own", "erratic", "ship", "no response"]
    return min(findings, key=doubts_first.index)
