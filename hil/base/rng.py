"""All random numbers come from one seed."""

from random import Random


def stream(seed: int, source: str) -> Random:
    """The random numbers of one source. Adding a source leaves the others as they were."""
    return Random(f"{seed}/{source}")
