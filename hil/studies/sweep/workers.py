"""Other processes that take a share of the chunks. This imports little, so they can start early."""

import contextlib
import os
import select
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from hil.base import system
from hil.base.errors import HilError
from hil.base.pipe import Pipe
from hil.trial.child import child

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Workers(contextlib.ExitStack):
    """They end with the `with` block, or with this process."""

    def __init__(self) -> None:
        super().__init__()
        self._pipes: list[Pipe] = []

    def start(self, count: int) -> None:
        while len(self._pipes) < count:
            self._pipes.append(self.enter_context(child(__name__)))

    def map(
        self, work: Callable[[Task], Outcome], tasks: Sequence[Task], jobs: int
    ) -> Iterator[Outcome]:
        """In order. The tasks are shared out in turn, and this process is job 0."""
        self.start(jobs - 1)
        for job, pipe in enumerate(self._pipes[: jobs - 1], 1):
            pipe.send((work, tasks[job::jobs]))
            pipe.flush()
        arrived: list[list[Outcome]] = [[] for _ in range(jobs)]
        for number, task in enumerate(tasks):
            if not (job := number % jobs):
                yield work(task)
            elif waiting := arrived[job] or self._pipes[job - 1].wait():
                arrived[job] = waiting[1:]
                yield waiting[0]
            else:
                raise HilError("A worker ended unexpectedly. Give the same command to resume.")


def _end_with(parent: Pipe) -> None:
    select.select([parent], [], [])  # it sends nothing more, so this is its going
    os._exit(0)


def main() -> None:
    pipe = Pipe(system.parent_socket())
    import hil.studies.sweep.direct  # noqa: F401  while the parent makes its plan

    for work, tasks in pipe.wait():
        threading.Thread(target=_end_with, args=(pipe,), daemon=True).start()
        for task in tasks:
            pipe.send(work(task))
            pipe.flush()


if __name__ == "__main__":
    main()
