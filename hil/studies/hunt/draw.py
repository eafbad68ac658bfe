"""Draws cases. Each choice is dealt from its own shuffled deck, so a short hunt meets them all."""

from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from typing import TypeVar

from msgspec.structs import replace

from hil.base.rng import stream
from hil.studies.hunt.case import CLOCK_WRAPS, FIRST_TURN_S, Case, Fault, in_quick_succession

T = TypeVar("T")

LONG_RUN_TICKS, LONG_RUN_TURNS = 2**16, 12

FAULTS = (
    Fault("off", "heading", 3, 90),
    Fault("off", "heading", 6, 4, times=4),
    Fault("invalid", "heading", 5, 90),
    Fault("invalid", "heading", 0, 4, times=4, is_over_first=True),
    Fault("off", "heading", 0, 40, is_over_first=True),
    Fault("off", "yaw_rate", 7, 110),
    Fault("invalid", "yaw_rate", 7, 110),
    Fault("invalid", "yaw_rate", 0, 10, times=2, is_over_first=True),
    Fault("off", "rudder", 3, 30),
    Fault("invalid", "rudder", 1, 30),
    Fault("jammed", "gear", -2, 70),
    Fault("hard-over", "gear", 4, 8),
    Fault("spike", "heading", 5, 10),
    Fault("drop", "to-pilot", 5, 10),
)
LINES = ("traffic", "long-line", "junk", "split", "corrupt", "drop", "duplicate", "delay")
WEATHERS = (
    Case(helm_deg=8, helm_ends=True),
    Case(helm_deg=-8),
    Case(helm_deg=3),
    Case(weather="waves"),
    Case(weather="wind"),
    Case(noisy_compass=True),
    Case(noisy_compass=True),
)
SPEED_SHARES = (0.8, 1.25)
# The cardinal points, and where a heading outgrows 8 bits, or 16 in hundredths of a degree.
_EDGES = (
    *((edge, share) for edge in (0, 180) for share in (0, 0.5, 0.5, 1)),
    *((edge, share) for edge in (90, 270) for share in (0.5, 1)),
    *((edge, 0.5) for edge in (128, 256, 328)),
)
_FREE_TURNS = ((3,), (40,), (90,), (150,), (170,), (60, -90), (10,) * 2 + (-1,) * 8)
_BY_CHANCE = ("corrupt", "drop", "duplicate")
CASES_A_DECK = 28


def draw(seed: int) -> Iterator[Case]:
    """Half have a fault, a quarter have weather, and a quarter have large or many turns."""
    rng = stream(seed, "hunt")
    deck: list[Fault | Case | tuple[int, ...]] = [*FAULTS, *WEATHERS, *_FREE_TURNS]
    kinds = _deal(rng, deck)
    edges, sides = _deal(rng, (*_EDGES, None)), _deal(rng, (1, -1))
    lines = _deal(rng, (*LINES, *LINES[:5], "corrupt", *[""] * (CASES_A_DECK // 2)))
    wraps, speeds = _deal(rng, (*CLOCK_WRAPS, "", "")), _deal(rng, (*SPEED_SHARES, 1, 1, 1, 1))
    sizes = _deal(rng, (4, 10, 20, 30))
    for number in count():
        kind, is_first_deck = next(kinds), number < CASES_A_DECK
        if isinstance(kind, Fault):
            case = _with_fault(kind if is_first_deck else _varied(kind, rng))
        elif isinstance(kind, Case):
            from_deg = rng.choice((-135, -90, -45, 45, 90, 135)) * bool(kind.weather)
            case = replace(kind, turns=((FIRST_TURN_S, next(sizes)),), weather_from_deg=from_deg)
        else:
            case = Case(
                turns=in_quick_succession(kind if is_first_deck else _varied_turns(kind, rng))
            )
        edge, share = next(edges) or (rng.randrange(360), 0)
        blind = case.fault is not None and case.fault.target in ("heading", "to-pilot")
        line = next(lines)
        if (
            line in _BY_CHANCE
            and case.fault
            and case.fault.is_over_first
            and case.fault.kind == "off"
        ):
            line = ""  # its twin has more messages, so chance would hit others
        yield replace(
            case if next(sides) > 0 or case.helm_deg else case.flipped(),
            edge_deg=edge,
            edge_share=share,
            mirrored=not blind,  # a rudder that is held enlarges the least difference
            speed_share=next(speeds),
            line=(line,) if line and not (blind and line == "corrupt") else (),
            clock_wrap=next(wraps),
            seed=rng.randrange(1000),
        )


def long_run(tick_s: float) -> Case:
    """For what fills up, and for the autopilot's own count of frames. It turns just before that
    reaches 2¹⁵ and 2¹⁶."""
    spacing_s = LONG_RUN_TICKS * tick_s / LONG_RUN_TURNS
    every = 1 if spacing_s > 200 else LONG_RUN_TURNS // 2 if spacing_s > 20 else LONG_RUN_TURNS
    times = [round(n * spacing_s) - 5.0 for n in range(every, LONG_RUN_TURNS + 1, every)]
    return Case(turns=tuple((max(t, FIRST_TURN_S), 30 * (-1) ** n) for n, t in enumerate(times)))


def _deal(rng: Random, deck: Sequence[T]) -> Iterator[T]:
    while True:
        yield from rng.sample(deck, len(deck))


def _with_fault(fault: Fault) -> Case:
    wrong_value = fault.kind == "invalid"
    return Case(turns=((FIRST_TURN_S, 30),), fault=fault, wrong_value=wrong_value)


def _varied(fault: Fault, rng: Random) -> Fault:
    for_s = max(round(fault.for_s * rng.uniform(0.1, 1.3), 1), 0.1)
    return replace(fault, after_s=rng.randrange(-8, 25), for_s=for_s)


def _varied_turns(sizes: tuple[int, ...], rng: Random) -> tuple[int, ...]:
    return tuple(
        max(round(abs(s) * rng.uniform(0.2, 0.5)), 2) * (2 if s > 0 else -2) for s in sizes
    )
