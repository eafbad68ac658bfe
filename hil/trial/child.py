"""One of the bench's own processes, which never outlives its `with` block."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from hil.base import system
from hil.base.pipe import Pipe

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
