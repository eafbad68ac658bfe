"""One of the bench's own processes, which never outlives its `with` block."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from hil.base import system
from hil.base.pipe import Pipe

if TYPE_CHECKING:
    from hil.config.model import Config

GRACE_S = 8.0  # enough for the closing lines, and for a pilot's program to end


@contextmanager
def child(module: str) -> Iterator[Pipe]:
    process, connection = system.spawn(module)
    pipe = Pipe(connection)
    try:
        yield pipe
    finally:
        pipe.close()
        try:
            process.wait(GRACE_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def give_job(pipe: Pipe, job: object) -> None:
    """A child's first message."""
    pipe.send(job)
    pipe.flush()


def emulator_address(emulator: Pipe, config: "Config") -> str | None:
    """Set the emulator going. Gives the port that it made, or None if it ended first."""
    give_job(emulator, config)
    return next(iter(emulator.wait()), None)
