"""Draws cases. Each choice is dealt from its own shuffled deck, so a short hunt meets them all."""

from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from typing import TypeVar

from msgspec.structs import replace

from hil.base.rng import stream
from hil.studies.hunt import choices
from hil.studies.hunt.case import CLOCK_WRAPS, FIRST_TURN_S, Case, Fault

T = TypeVar("T")

LONG_RUN_TICKS, LONG_RUN_TURNS, LONG_RUN_TURN_DEG = 2**16, 12, 60
CASES_A_DECK = len(choices.FAULTS) + len(choices.CONDITIONS) + len(choices.MANOEUVRES)

_AT_RANDOM = ("corrupt", "drop", "duplicate")


def draw(seed: int) -> Iterator[Case]:
    rng = stream(seed, "hunt")
    edges, sides = _deal(rng, (*choices.EDGES, None)), _deal(rng, (1, -1))
    busy = (*choices.LINES, *choices.LINES[:5], "corrupt")
    # This deck is shorter, since a line fault that does not suit its case waits for the next.
    lines = _deal(rng, (*busy, *[""] * (CASES_A_DECK * 3 // 4 - len(busy))))
    line = next(lines)
    wraps = _deal(rng, (*CLOCK_WRAPS, "", ""))
    speeds = _deal(rng, (*choices.NEAR_SPEED_SHARES, 1, 1, 1, 1))
    for case in _subjects(rng):
        edge, share = next(edges) or (rng.randrange(360), 0)
        speed_share, has_line = next(speeds), _may_share(case, line)
        yield replace(
            case if next(sides) > 0 else case.flipped(),
            edge_deg=edge,
            edge_share=share,
            # A rudder that is held enlarges the least difference.
            mirrored=case.has_twin and not _is_blind(case),
            speed_share=speed_share if case.speed_share == 1 else case.speed_share,
            line=(line,) if line and has_line else case.line,
            clock_wrap=next(wraps),
            seed=rng.randrange(1000),
        )
        line = next(lines) if has_line else line


def long_run(tick_s: float, seed: int = 0) -> Case:
    """For what fills up or adds up, and for the autopilot's own count of frames. It goes round the
    compass, and turns just before that count reaches 2¹⁵ and 2¹⁶."""
    spacing_s = LONG_RUN_TICKS * tick_s / LONG_RUN_TURNS
    every = 1 if spacing_s > 200 else LONG_RUN_TURNS // 2 if spacing_s > 20 else LONG_RUN_TURNS
    times = [round(n * spacing_s) - 5.0 for n in range(every, LONG_RUN_TURNS + 1, every)]
    turns = tuple((max(at_s, FIRST_TURN_S), LONG_RUN_TURN_DEG) for at_s in times)
    case = Case(turns=turns, line=("traffic", "junk"))
    return case.flipped() if seed % 2 else case


def _subjects(rng: Random) -> Iterator[Case]:
    """What each case is mainly about. After the first deck, times and sizes vary too."""
    sizes = _deal(rng, (4, 10, 20, 30))
    for number in count():
        faults: Sequence[Fault] = choices.FAULTS
        manoeuvres: Sequence[Case] = choices.MANOEUVRES
        if number:
            faults = [_varied(each, rng) for each in (*faults, *choices.RARER_FAULTS)]
            manoeuvres = [_with_varied_turns(each, rng) for each in manoeuvres]
        deck = [
            *map(_with_fault, faults),
            *(_with_turn(each, next(sizes), rng) for each in choices.CONDITIONS),
            *manoeuvres,
        ]
        yield from rng.sample(deck, len(deck))


def _deal(rng: Random, deck: Sequence[T]) -> Iterator[T]:
    while True:
        yield from rng.sample(deck, len(deck))


def _is_blind(case: Case) -> bool:
    return case.fault is not None and case.fault.target in ("heading", "to-pilot")


def _may_share(case: Case, line: str) -> bool:
    """A twin with more messages would have others hit. Two faults of one kind would overlap."""
    if not (fault := case.fault):
        return not case.line
    twin_has_more = fault.is_over_first and fault.kind == "off"
    is_unsafe = (twin_has_more and line in _AT_RANDOM) or (_is_blind(case) and line == "corrupt")
    return not is_unsafe and line != fault.kind


def _with_fault(fault: Fault) -> Case:
    return Case(turns=((FIRST_TURN_S, 30),), fault=fault, wrong_value=fault.kind == "invalid")


def _with_turn(case: Case, size_deg: int, rng: Random) -> Case:
    from_deg = rng.choice((-135, -90, -45, 45, 90, 135)) * bool(case.weather)
    return replace(case, turns=((FIRST_TURN_S, size_deg),), weather_from_deg=from_deg)


def _varied(fault: Fault, rng: Random) -> Fault:
    for_s = max(round(fault.for_s * rng.uniform(0.1, 1.3), 1), 0.1)
    return replace(fault, after_s=rng.randrange(-8, 25), for_s=for_s)


def _with_varied_turns(case: Case, rng: Random) -> Case:
    share = rng.uniform(0.4, 1)
    turns = tuple((at_s, round(size * share) or size) for at_s, size in case.turns)
    return replace(case, turns=turns)
