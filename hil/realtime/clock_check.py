"""Finds out whether an autopilot keeps time by its own clock, which lockstep cannot serve.

After the trial's last row the bench goes on in lockstep with a made-up heading, and now and then
pauses in wall time. Ship time does not show a pause, so any effect of one is a clock's.

Each round repeats one input a few times, and pauses in one repeat, drawn at random. It is `own` if
that repeat stands out round after round. It is `ship` only if the orders repeat, pause or no pause:
a clock also makes orders erratic, and that can hide the pause's effect.
"""

import math
import random
import statistics
from collections.abc import Iterator, Sequence
from itertools import count
from time import perf_counter
from typing import NamedTuple

from msgspec.structs import replace

from hil.base.state import SEQUENCES, State
from hil.base.units import DEG
from hil.link.link import READ_BYTES, Link
from hil.link.protocols.interface import Context
from hil.realtime.clocks import LockstepClock, Serve
from hil.realtime.parent import ClockFinding
from hil.sim.actuators import Actuators

PAUSE_S, MIN_PAUSE_S = 0.3, 0.05
MAX_GAP_S = 0.48  # between two frames: a sound autopilot's watchdog may trip at 0.5 s
ODDS = 300_000  # against chance, before an autopilot is accused
REPEATS, MAX_ROUNDS = 6, 20
CLEAR_ROUNDS = 4  # in which the pause must be lost in the noise, if there is noise
# Shares of the limit, between two orders and two cycles' mean orders. More hides a weak integrator.
ALIKE, QUIET = 0.006, 1e-4
TINY_ERROR, SMALL_ERROR, LARGE_ERROR, RAMP = 0.1 * DEG, 2 * DEG, 20 * DEG, 0.3 * DEG
CYCLES = {120: 0.1, 40: 0.6, 8: math.inf}  # orders in a cycle → the most seconds that they may take
MAX_PAUSES_IN_A_ROW, MAX_RESTS = 3, 8
MIN_DISTINCT_ORDERS = 4
FAST_TIMER_S = 0.11
TIMER_HITS, TIMER_MISSES, TIMER_PAUSES = 4, 3, 7


Orders = tuple[float, ...]  # for each channel, as a share of its limit


class OutOfTime(Exception):
    pass


class Reply(NamedTuple):
    orders: Orders
    fresh: bool
    gap_s: float  # the most that the autopilot can have waited since the frame before


class Ticker:
    """Carries on the trial's sequence and ship time, with a gear but no ship."""

    def __init__(
        self,
        link: Link,
        clock: LockstepClock,
        serve: Serve,
        state: State,
        gear: Actuators,
        context: Context,
        ticks_per_order: int,
        budget_s: float,
    ) -> None:
        self.rate_hz, self.tick = context.rate_hz, round(state.time * context.rate_hz)
        self.ticks_per_order = ticks_per_order
        self._link, self._clock, self._serve, self._gear = link, clock, serve, gear
        self._limits = {each.name: each.limit * each.to_si for each in context.channels}
        made_up = {"heading", "heading2", "yaw_rate", "rudder"}
        self._state = replace(state, off=state.off - made_up, invalid=state.invalid - made_up)
        self._sent_at = perf_counter()
        self._deadline = self._sent_at + budget_s
        link.to_pilot.active = link.from_pilot.active = {}
        link.inbox.release_delayed()

    def send(self, error: float, yaw_rate: float = 0.0, pause_s: float = 0.0) -> Reply:
        inbox, state, until = self._link.inbox, self._state, perf_counter() + pause_s
        if until > self._deadline:
            raise OutOfTime
        while (left := until - perf_counter()) > 0:
            self._serve(left, READ_BYTES)
        self.tick += 1
        self._gear.step(self.tick, inbox.in_force)
        state.sequence, state.time = self.tick % SEQUENCES, self.tick / self.rate_hz
        state.heading = state.heading2 = state.setpoint - error
        state.yaw_rate = yaw_rate
        state.rudder = self._gear.positions[0] if self._gear.has_rudder else 0.0
        state.thrusters = self._gear.thruster_feedback()
        count_before, sent_before, self._sent_at = inbox.orders, self._sent_at, perf_counter()
        self._link.offer(state, self._sent_at)
        self._clock.wait(self.tick + 1)
        orders = tuple(inbox.in_force[name] / limit for name, limit in self._limits.items())
        return Reply(orders, inbox.orders != count_before, perf_counter() - sent_before)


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
    if finding := _check_slow_timer(ticker, pause_s) or _check_fast_timer(ticker, pause_s):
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


def _check_slow_timer(ticker: Ticker, pause_s: float) -> ClockFinding | None:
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


def _check_fast_timer(ticker: Ticker, pause_s: float) -> ClockFinding | None:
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
        odds *= _gain(counts, paused)
        if odds > ODDS:
            return "own"
        if odds < 1.01:  # no better than chance
            break
    return None


def _gain(scores: Sequence[float], paused: int) -> float:
    """What a fair bet on the paused repeat to score highest multiplies the odds by.

    Without a clock the gain averages 1, whatever the law or its noise, so the odds ever reach N
    at most once in N times. A part is held back, so that one stall does not lose them all.
    """
    best = max(scores)
    return 0.2 + 0.8 * len(scores) * (scores[paused] == best) / scores.count(best)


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
                gain = _gain(scores, at)
                odds[bet] = odds.get(bet, 1) * gain
                won = gain > 2.5  # alone, or with one other cycle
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
