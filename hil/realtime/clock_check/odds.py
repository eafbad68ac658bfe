"""How strong the evidence is that a pause changes the orders."""

from collections.abc import Sequence

ODDS = 300_000  # against chance, before an autopilot is accused
REPEATS, MAX_ROUNDS = 6, 20


def gain(scores: Sequence[float], paused: int) -> float:
    """What a fair bet on the paused repeat to score highest multiplies the odds by.

    Without a clock the gain averages 1, whatever the law or its noise, so the odds ever reach N
    at most once in N times. A part is held back, so that one stall does not lose them all.
    """
    best = max(scores)
    return 0.2 + 0.8 * len(scores) * (scores[paused] == best) / scores.count(best)
