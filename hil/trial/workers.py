"""The bench's own processes. Each starts once, and does one job after another.

This imports little, so that they can start early.
"""

import gc
import os
import select
import subprocess
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pkgutil import resolve_name
from typing import Any, Self, TypeVar

from hil.base import system
from hil.base.errors import HilError, PortError
from hil.base.pipe import Pipe

GRACE_S = 8.0  # enough for the closing lines, and for an autopilot's program to end
IDLE_GRACE_S = 1.0
_EMULATOR, _SHARE = "hil.trial.emulator:emulator_job", "hil.trial.workers:_share_job"

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Worker:
    def __init__(self) -> None:
        self._process, connection = system.spawn(__name__)
        self.pipe = Pipe(connection)
        self.reusable = False

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def do(self, job: str, *arguments: object) -> None:
        """`job` names a function that takes the pipe to its parent, and then the arguments."""
        self.pipe.send((job, arguments))
        self.pipe.flush()

    def end(self, grace_s: float = GRACE_S) -> None:
        self.pipe.close()
        try:
            self._process.wait(grace_s)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


class Workers:
    """They end with the `with` block, or with this process. Any thread may borrow one."""

    def __init__(self) -> None:
        self._idle: dict[str, list[Worker]] = defaultdict(list)  # by what they have imported

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        idle = [worker for workers in self._idle.values() for worker in workers]
        self._idle.clear()
        for worker in idle:
            worker.pipe.close()  # so that they all end at once
        for worker in idle:
            worker.end(IDLE_GRACE_S)

    def start(self, job: str, count: int = 1, preload: str = "") -> None:
        """Have so many ready for a job, importing what it needs while this process goes on."""
        while len(self._idle[job]) < count:
            worker = Worker()
            worker.do(f"{__name__}:_import_job", preload or job.partition(":")[0])
            self._idle[job].append(worker)

    @contextmanager
    def running(self, job: str, *arguments: object) -> Iterator[Worker]:
        """The worker ends with the block, unless that has set `reusable`."""
        try:
            while not (worker := self._idle[job].pop()).alive:
                worker.end()
        except IndexError:
            worker = Worker()
        worker.reusable = False
        try:
            worker.do(job, *arguments)
            yield worker
        finally:
            if worker.reusable:
                self._idle[job].append(worker)
            else:
                worker.end()

    @contextmanager
    def emulator(self, config: object) -> Iterator[str]:
        """The built-in autopilot steers within the block. Gives the port that it made."""
        with self.running(_EMULATOR, config) as worker:
            if not (address := next(iter(worker.pipe.wait()), None)):
                raise PortError("The built-in emulator ended before it had made its port.")
            yield address
            worker.pipe.send(None)
            worker.reusable = True

    def start_mapping(self, count: int, preload: str) -> None:
        self.start(_SHARE, count, preload)

    def map(
        self, work: Callable[[Task], Outcome], tasks: Sequence[Task], jobs: int
    ) -> Iterator[Outcome]:
        """In order. The tasks are shared out in turn, and this process is job 0."""
        self.start(_SHARE, jobs - 1)
        with ExitStack() as stack:
            shares = (self.running(_SHARE, work, tasks[job::jobs]) for job in range(1, jobs))
            pipes = [stack.enter_context(share).pipe for share in shares]
            arrived: list[list[Outcome]] = [[] for _ in range(jobs)]
            for number, task in enumerate(tasks):
                if not (job := number % jobs):
                    yield work(task)
                elif waiting := arrived[job] or pipes[job - 1].wait():
                    arrived[job] = waiting[1:]
                    yield waiting[0]
                else:
                    raise HilError("A worker ended unexpectedly. Give the same command to resume.")


def _import_job(_: Pipe, module: str) -> None:
    gc.disable()  # modules leave no garbage
    import_module(module)
    gc.freeze()


def _share_job(parent: Pipe, work: Callable[[Any], object], tasks: Sequence[object]) -> None:
    def end_with_parent() -> None:
        select.select([parent], [], [])  # it sends nothing more, so this is its going
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    for task in tasks:
        parent.send(work(task))
        parent.flush()


def main() -> None:
    parent = Pipe(system.parent_socket())
    while messages := parent.wait():
        for message in messages:
            if type(message) is tuple:  # anything else came too late for the job before
                job, arguments = message
                resolve_name(job)(parent, *arguments)
                gc.enable()  # a job may have set the collector aside, for its timing
    gc.freeze()  # the parent waits for this process, whose last collection would take 20 ms


if __name__ == "__main__":
    main()
