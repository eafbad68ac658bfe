"""Tick lateness at 1 kHz, beside cyclictest."""

import asyncio
import contextlib
import json
import os
import re
import statistics
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

import aiohttp
import numpy as np

from benchmarks.harness import (
    Row,
    Unavailable,
    at_most,
    background,
    medians,
    run_on_a_terminal,
    sets,
    tool,
)
from hil.record.summary import Timing

SECONDS = 6
PRIORITIES = {0: "normal priority", 80: "SCHED_FIFO"}
HISTOGRAM_US = 20_000


def cyclictest_p99(scratch: Path, priority: int) -> float:
    report = scratch / "cyclictest.json"
    policy = [f"--priority={priority}"] if priority else ["--policy=other"]
    options = ["-q", "-i1000", f"-D{SECONDS}", f"-h{HISTOGRAM_US}", "--default-system"]
    command = [tool("cyclictest", "rt-tests"), *options, *policy, f"--json={report}"]
    if subprocess.run(command, capture_output=True).returncode:
        raise Unavailable("cyclictest needs leave to use real-time priorities")
    thread = json.loads(report.read_text())["thread"]["0"]
    late_us = np.repeat(*np.array([*thread["histogram"].items()], dtype=int).T)
    overflows = np.full(thread["cycles"] - len(late_us), HISTOGRAM_US)
    return float(np.percentile(np.concatenate([late_us, overflows]), 99))


def _compare(
    scratch: Path, what: str, target: float, priority: int = 0, live: bool = False
) -> tuple[Row, list[Timing]]:
    trial = sets(loop_rate_hz=1000, loop_duration_s=SECONDS, loop_priority=priority)
    timings = []

    def bench_p99() -> float:
        client = _PageClient()
        flags = ["--live"] if live else []
        result = run_on_a_terminal(scratch, *trial, *flags, on_output=client.attach)
        if result.ticks != SECONDS * 1000 + 1:
            raise Unavailable(result.reasons[0])
        if live and client.messages < SECONDS:
            raise Unavailable("the client did not get the page's updates")
        timings.append(result.timing)
        return result.timing.late_us.p99

    ours, theirs = medians(bench_p99, lambda: cyclictest_p99(scratch, priority))
    return at_most(what, ours, theirs, "µs", target), timings


def lateness(scratch: Path) -> Iterator[Row]:
    timings = []
    for priority, name in PRIORITIES.items():
        what = f"p99 lateness at 1 kHz beside cyclictest, {name}"
        row, more = _compare(scratch, what, 0.1, priority)
        timings += more
        yield row
    share = max(timing.cpu_pct for timing in timings)
    yield Row(
        "the loop's share of a core in those runs, at most", f"{share} %", "< 30 %", share < 30
    )
    drift_ms = statistics.median(timing.wall_s - SECONDS for timing in timings) * 1000
    yield Row("their wall time less ship time", f"{drift_ms:.1f} ms", "< 1 tick", abs(drift_ms) < 1)


def lateness_under_load(scratch: Path) -> Iterator[Row]:
    stress = [tool("stress-ng", "stress-ng"), "--quiet", f"--cpu={os.cpu_count()}", "--timeout=300"]
    with background(stress, cwd=scratch):
        for priority, name in PRIORITIES.items():
            what = f"p99 lateness with every core loaded, {name}"
            row, timings = _compare(scratch, what, 1, priority)
            overrun_pct = statistics.median(timing.overruns for timing in timings) / SECONDS / 10
            yield Row(what, f"{row.figure}, with {overrun_pct:.1f} % overruns")


def lateness_with_the_live_page(scratch: Path) -> Iterator[Row]:
    yield _compare(scratch, "p99 lateness with a client on the live page", 1, live=True)[0]


class _PageClient:
    """Asks for what the page's script asks for. A browser's own drawing is left out."""

    def __init__(self) -> None:
        self.messages, self._attached = 0, False

    def attach(self, output: bytes) -> None:
        if not self._attached and (address := re.search(rb"http://[!-~]+", output)):
            self._attached = True
            follow = self._follow(address[0].decode().replace("/?", "/socket?"))
            threading.Thread(target=asyncio.run, args=(follow,), daemon=True).start()

    async def _follow(self, address: str) -> None:
        async with aiohttp.ClientSession() as session, session.ws_connect(address) as page:
            with contextlib.suppress(ConnectionError):
                async for _ in page:
                    self.messages += 1
                    if self.messages % 5 == 0:
                        await page.send_json({"do": "plots"})
