"""Tick lateness at 1 kHz, beside cyclictest."""

import asyncio
import contextlib
import json
import os
import re
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

import aiohttp
import numpy as np

from benchmarks.harness import Row, Unavailable, at_most, background, run_on_a_terminal, sets, tool
from hil.record.folder import Result

SECONDS = 30
FIFO_PRIORITY = 80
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


def _one_kilohertz(priority: int = 0) -> list[str]:
    return sets(loop_rate_hz=1000, loop_duration_s=SECONDS, loop_priority=priority)


def _p99(result: Result) -> float:
    if result.ticks != SECONDS * 1000 + 1:
        raise Unavailable(result.reasons[0])
    return result.timing.late_us.p99


def lateness(scratch: Path) -> Iterator[Row]:
    for priority, name in ((0, "normal priority"), (FIFO_PRIORITY, "SCHED_FIFO")):
        theirs = cyclictest_p99(scratch, priority)
        result = run_on_a_terminal(scratch, *_one_kilohertz(priority))
        what = f"p99 lateness at 1 kHz beside cyclictest, {name}"
        yield at_most(what, _p99(result), theirs, "µs", 0.1)
        timing = result.timing
        yield Row(
            "the loop's share of a core", f"{timing.cpu_pct} %", "< 30 %", timing.cpu_pct < 30
        )
        drift_ms = (timing.wall_s - SECONDS) * 1000
        yield Row(
            f"wall time over {SECONDS} s", f"{drift_ms:+.1f} ms", "no drift", abs(drift_ms) < 5
        )


def lateness_under_load(scratch: Path) -> Iterator[Row]:
    stress = [tool("stress-ng", "stress-ng"), "--quiet", f"--cpu={os.cpu_count()}", "--timeout=300"]
    with background(stress, cwd=scratch):
        for priority, name in ((0, "normal priority"), (FIFO_PRIORITY, "SCHED_FIFO")):
            theirs = cyclictest_p99(scratch, priority)
            result = run_on_a_terminal(scratch, *_one_kilohertz(priority))
            row = at_most(f"the same with every core loaded, {name}", _p99(result), theirs, "µs", 1)
            yield Row(
                row.what, f"{row.figure}; {result.timing.overruns} overruns, {result.verdict}"
            )


def lateness_with_the_live_page(scratch: Path) -> Iterator[Row]:
    clients: list[threading.Thread] = []
    received = []

    def attach(output: bytes) -> None:
        if not clients and (address := re.search(rb"http://[!-~]+", output)):
            follow = _follow(address[0].decode(), received)
            clients.append(threading.Thread(target=asyncio.run, args=(follow,), daemon=True))
            clients[0].start()

    theirs = cyclictest_p99(scratch, 0)
    result = run_on_a_terminal(scratch, "--live", *_one_kilohertz(), on_output=attach)
    if len(received) < SECONDS:
        raise Unavailable("the client did not get the page's updates")
    yield at_most("the same with a client on the live page", _p99(result), theirs, "µs", 1)


async def _follow(address: str, received: list[int]) -> None:
    """Asks for what the page's script asks for. A browser's own drawing is left out."""
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(address.replace("/?", "/socket?")) as page,
    ):
        with contextlib.suppress(ConnectionError):
            async for message in page:
                received.append(len(message.data))
                if len(received) % 5 == 0:
                    await page.send_json({"do": "plots"})
