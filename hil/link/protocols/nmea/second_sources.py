"""A second compass or position source sends the first one's sentences, under its own talker."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from hil.base.state import State

T = TypeVar("T")

SECOND = "2"
"""Ends the name of such a sentence in the config, as in HDT2, and that of its sensor."""


def of_second_source(fill: Callable[[T, State], bytes]) -> Callable[[T, State], bytes]:
    def fill_from_second(fields: T, state: State) -> bytes:
        invalid = frozenset(s.removesuffix(SECOND) for s in state.invalid if s.endswith(SECOND))
        return fill(
            fields,
            replace(
                state, heading=state.heading2, north=state.north2, east=state.east2, invalid=invalid
            ),
        )

    return fill_from_second
