"""A bound on how deep input may be nested, so that the code that walks it can recurse."""

from collections.abc import Mapping

MAX_DEPTH = 32
TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"


def is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        inside = {
            id(inner): inner
            for each in level
            if isinstance(each, Mapping | list | tuple)
            for inner in (each.values() if isinstance(each, Mapping) else each)
        }
        if not (level := list(inside.values())):
            return False
    return True
