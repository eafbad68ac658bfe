"""How late frames are written at 1 kHz, beside cyclictest."""

import asyncio
import contextlib
import json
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
    every_core_loaded,
    medians,
    run_on_a_terminal,
    sets,
    short,
    tool,
    unprivileged,
)
from hil.record.folder import Result

SECONDS = 6
PRIORITY = 80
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
) -> tuple[Row, list[Result]]:
    trial = sets(loop_rate_hz=1000, loop_duration_s=SECONDS, loop_priority=priority)
    trial += ["--set=criteria.final_error_deg=false"]  # the turn takes longer than a round
    flags, prefix = ["--live"] * live, [] if priority else unprivileged()
    results = []

    def bench_p99() -> float:
        client = _PageClient()
        result = run_on_a_terminal(scratch, *trial, *flags, on_output=client.attach, prefix=prefix)
        if result.ticks != SECONDS * 1000 + 1:
            raise Unavailable(result.reasons[0])
        if live and client.messages < SECONDS:
            raise Unavailable("the client did not get the page's updates")
        results.append(result)
        return result.timing.frame_late_us.p99

    ours, theirs = medians(bench_p99, lambda: cyclictest_p99(scratch, priority))
    return at_most(what, ours, theirs, "µs", target), results


def _details(results: list[Result]) -> Iterator[Row]:
    timings = [result.timing for result in results]

    def median(name: str, percentile: str) -> str:
        return short(statistics.median(getattr(getattr(t, name), percentile) for t in timings), 2)

    valid = sum(result.passed for result in results)
    worst_pct = max(timing.overruns for timing in timings) / SECONDS / 10
    figure = f"PASS in {valid} of {len(results)}, at most {worst_pct:.2f} % overruns"
    yield Row("those runs", figure, "all PASS", valid == len(results))
    each = ", ".join(short(timing.frame_late_us.p99, 2) for timing in timings)
    yield Row("p99 frame lateness in each", f"{each} µs")
    writes = f"{median('write_us', 'p50')} µs and {median('write_us', 'p99')} µs"
    yield Row("their write time, p50 and p99", writes)
    yield Row("their lead, p50", f"{median('lead_us', 'p50')} µs")
    share = max(timing.cpu_pct for timing in timings)
    yield Row("the loop's share of a core, at most", f"{share} %", "< 30 %", share < 30)
    drift_ms = statistics.median(timing.wall_s - SECONDS for timing in timings) * 1000
    yield Row("wall time less ship time", f"{drift_ms:.1f} ms", "< 1 tick", abs(drift_ms) < 1)


def lateness(scratch: Path) -> Iterator[Row]:
    row, results = _compare(scratch, "p99 frame lateness at 1 kHz, beside cyclictest", 0.1)
    yield row
    yield from _details(results)


def lateness_with_priority(scratch: Path) -> Iterator[Row]:
    yield _compare(scratch, "p99 frame lateness under SCHED_FIFO", 0.1, PRIORITY)[0]
    with every_core_loaded(scratch):
        yield _compare(scratch, "the same with every core loaded", 0.5, PRIORITY)[0]


def lateness_under_load(scratch: Path) -> Iterator[Row]:
    with every_core_loaded(scratch):
        row, results = _compare(scratch, "p99 frame lateness with every core loaded", 0.5)
    yield row
    yield from _details(results)


def lateness_with_the_live_page(scratch: Path) -> Iterator[Row]:
    yield _compare(scratch, "p99 frame lateness with a client on the live page", 1, live=True)[0]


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
