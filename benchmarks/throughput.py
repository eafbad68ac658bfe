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
    Row,
    at_most,
    background,
    medians,
    pseudo_terminal,
    run_on_a_terminal,
    sets,
)
from hil.config.sources import presets
from hil.link.protocols.nmea.framing import frame
from hil.trial.load import load_config

RATES_HZ = (10_000, 7_000, 5_000, 3_000, 2_000, 1_000)
TICKS = 50_000


def top_rate(scratch: Path) -> Iterator[Row]:
    """The target, and if that is missed, the highest rate that holds."""
    for rate in RATES_HZ:
        result = run_on_a_terminal(scratch, *sets(loop_rate_hz=rate))
        overruns = 100 * result.timing.overruns / result.ticks
        fresh = 100 * result.link.fresh_ticks / result.ticks
        figure = f"{result.verdict}, {overruns:.2f} % overruns, {fresh:.1f} % fresh orders"
        held = result.passed and overruns < 1 and fresh >= 99
        if rate == RATES_HZ[0]:
            yield Row("10 kHz for 30 s over NMEA", figure, "< 1 %, ≥ 99 %", held)
        elif held:
            yield Row("the highest rate that meets that", f"{rate / 1000:g} kHz: {figure}")
        if held:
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
        emulated, bare, theirs = medians(
            ticks_a_second,
            lambda: ticks_a_second("--port", os.ttyname(slave)),
            _ping_pongs_a_second,
        )
        responder.kill()
    for pilot, ours in (("the emulator", emulated), ("an autopilot that only echoes", bare)):
        what = f"lockstep ticks a second with {pilot}, beside a bare Python ping-pong"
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
    start = time.perf_counter()
    command = [*HIL, "suite", "acceptance", *sets(loop_clock="lockstep")]
    subprocess.run(command, cwd=scratch, capture_output=True, check=True)
    wall_s = time.perf_counter() - start
    figure = f"{wall_s:.1f} s for {ship_s:.0f} s: 1/{ship_s / wall_s:.0f}"
    yield Row(
        "`acceptance` in lockstep, over its ship time", figure, "< 1/50", wall_s < ship_s / 50
    )
