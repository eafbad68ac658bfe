"""How much the bench gets through."""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from pymodbus.client import ModbusSerialClient

from benchmarks.harness import (
    ANSWER,
    FRAME,
    HIL,
    Row,
    at_most,
    background,
    pseudo_terminal,
    run_on_a_terminal,
    sets,
)
from hil.config.load import load_config
from hil.config.presets import presets

RATES_HZ = (20_000, 15_000, 10_000, 8_000, 6_000, 4_000, 2_000)
TICKS = 100_000
ROUNDS = 3


def top_rate(scratch: Path) -> Iterator[Row]:
    what = "highest rate held for 30 s over NMEA"
    for rate in RATES_HZ:
        result = run_on_a_terminal(scratch, *sets(loop_rate_hz=rate))
        overruns, fresh = (
            100 * n / result.ticks for n in (result.timing.overruns, result.link.fresh_ticks)
        )
        if result.passed and overruns < 1 and fresh >= 99:
            figure = f"{rate / 1000:g} kHz: {overruns:.2f} % overruns, {fresh:.1f} % fresh orders"
            yield Row(what, figure, "10 kHz", rate >= 10_000)
            return
    yield Row(what, f"under {RATES_HZ[-1]} Hz", "10 kHz", False)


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


def lockstep(scratch: Path) -> Iterator[Row]:
    trial = sets(loop_clock="lockstep", loop_duration_s=TICKS / 20)
    rounds = [
        (TICKS / run_on_a_terminal(scratch, *trial).timing.wall_s, _ping_pongs_a_second())
        for _ in range(ROUNDS)
    ]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    figure = f"{ours:,.0f} beside {theirs:,.0f}: {ours / theirs:.2f}×"
    what = "lockstep ticks a second with the emulator, beside a bare Python ping-pong"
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
    start = time.perf_counter()
    command = [*HIL, "suite", "acceptance", *sets(loop_clock="lockstep")]
    subprocess.run(command, cwd=scratch, capture_output=True, check=True)
    wall_s = time.perf_counter() - start
    figure = f"{wall_s:.1f} s for {ship_s:.0f} s: 1/{ship_s / wall_s:.0f}"
    yield Row(
        "`acceptance` in lockstep, over its ship time", figure, "< 1/50", wall_s < ship_s / 50
    )
