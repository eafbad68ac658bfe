"""How much the bench gets through."""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from multiprocessing import get_context
from pathlib import Path

from pymodbus.client import ModbusSerialClient

from benchmarks.harness import (
    ANSWER,
    FRAME,
    HIL,
    ROUNDS,
    Row,
    at_most,
    background,
    medians,
    pseudo_terminal,
    run_on_a_terminal,
    seconds_of,
    sets,
)
from hil.config.sources import presets
from hil.link.protocols.nmea.framing import frame
from hil.trial.load import load_config

RATES_HZ = (10_000, 7_000, 5_000, 3_000, 2_000, 1_000)
TICKS = 50_000


def top_rate(scratch: Path) -> Iterator[Row]:
    """The target, and if that is missed, the highest rate that holds in one run."""

    def run(rate_hz: int) -> tuple[bool, float, float]:
        result = run_on_a_terminal(scratch, *sets(loop_rate_hz=rate_hz, loop_duration_s=30))
        percent = 100 / result.ticks
        return result.passed, result.timing.overruns * percent, result.link.fresh_ticks * percent

    passed, overruns, fresh = zip(*(run(RATES_HZ[0]) for _ in range(ROUNDS)), strict=True)
    figure = (
        f"PASS in {sum(passed)} of {ROUNDS}, {min(overruns):.2f}–{max(overruns):.2f} % overruns"
    )
    yield Row("10 kHz for 30 s over NMEA", figure, "all PASS", all(passed))
    figure = f"{min(fresh):.1f}–{max(fresh):.1f} %"
    yield Row("their ticks with a fresh order", figure, "≥ 99 %", min(fresh) >= 99)
    for rate_hz in () if all(passed) and min(fresh) >= 99 else RATES_HZ[1:]:
        held, overrun_pct, fresh_pct = run(rate_hz)
        if held and fresh_pct >= 99:
            figure = (
                f"{rate_hz / 1000:g} kHz: {overrun_pct:.2f} % overruns, {fresh_pct:.1f} % fresh"
            )
            yield Row("the highest rate that meets both, in one run", figure)
            return


def _ping_pongs_a_second() -> float:
    with pseudo_terminal() as (master, slave):
        if not (child := os.fork()):
            for _ in range(TICKS):
                os.read(master, 4096)
                os.write(master, ANSWER)
            os._exit(0)
        start = time.perf_counter()
        for _ in range(TICKS):
            os.write(slave, FRAME)
            os.read(slave, 4096)
        elapsed = time.perf_counter() - start
        os.waitpid(child, 0)
    return TICKS / elapsed


def _bare_responder(master: int) -> None:
    """The ping-pong's far end, with the least that makes it an autopilot: a right echo."""
    order = ANSWER.partition(b"$PHILA")[0]
    echoes = [order + frame(b"PHILA,%d" % sequence) for sequence in range(65536)]
    while True:
        if tail := os.read(master, 4096).rpartition(b"$PHILT,")[2].partition(b",")[0]:
            os.write(master, echoes[int(tail)])


def lockstep(scratch: Path) -> Iterator[Row]:
    trial = sets(loop_clock="lockstep", loop_duration_s=TICKS / 20)

    def ticks_a_second(*wiring: str) -> float:
        result = run_on_a_terminal(scratch, *trial, *wiring)
        assert result.ticks == TICKS + 1, result.reasons
        return TICKS / result.timing.wall_s

    with pseudo_terminal() as (master, slave):
        responder = get_context("fork").Process(target=_bare_responder, args=(master,))
        responder.start()
        *rates, theirs = medians(
            ticks_a_second,
            lambda: ticks_a_second("--set=sensors.heading.noise_deg=0.1"),
            lambda: ticks_a_second("--port", os.ttyname(slave)),
            _ping_pongs_a_second,
        )
        responder.kill()
    peers = ("the emulator", "the emulator and a noisy compass", "an autopilot that only echoes")
    for peer, ours in zip(peers, rates, strict=True):
        what = f"lockstep ticks a second with {peer}, beside a bare Python ping-pong"
        figure = f"{ours:,.0f} beside {theirs:,.0f}: {ours / theirs:.2f}×"
        yield Row(what, figure, "≥ 0.4×", ours / theirs >= 0.4)


def modbus_round_trip(scratch: Path) -> Iterator[Row]:
    """A write of the state and a read of the order. Neither client keeps a gap between frames."""
    wiring = ["modbus-rtu", *sets(link_frame_gap_s=0, loop_clock="lockstep")]
    with background([*HIL, "emulate", *wiring], stdout=subprocess.PIPE, text=True) as server:
        port = server.stdout.readline().split()[-1]
        times = []
        with ModbusSerialClient(port, baudrate=115200) as client:
            for sequence in range(600):
                start = time.perf_counter()
                client.write_registers(0, [sequence, 3, *[0] * 12])
                echo = client.read_holding_registers(100, count=4).registers[0]
                times.append(time.perf_counter() - start)
                assert echo == sequence
        ours = run_on_a_terminal(scratch, *wiring, "--port", port).timing.reply_us.p50
    what = "Modbus RTU round trip, beside pymodbus's serial client"
    yield at_most(what, ours / 1000, statistics.median(times) * 1000, "ms", 0.33)


def acceptance(scratch: Path) -> Iterator[Row]:
    names = [name for name in presets() if name.startswith("acceptance/")]
    ship_s = sum(load_config(name).loop.duration_s for name in names)
    wall_s = seconds_of([*HIL, "suite", "acceptance", *sets(loop_clock="lockstep")], cwd=scratch)
    figure = f"{wall_s:.1f} s for {ship_s:.0f} s: 1/{ship_s / wall_s:.0f}"
    yield Row(
        "`acceptance` in lockstep, over its ship time", figure, "< 1/50", wall_s < ship_s / 50
    )
