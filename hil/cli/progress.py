"""A running trial in the terminal: one line that updates, or plain lines in a log."""

import contextlib
import math
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from queue import SimpleQueue

from rich.live import Live
from rich.text import Text

from hil.base.text import printable
from hil.config.model import Config
from hil.record.samples import Array
from hil.record.summary import LinkFigures
from hil.report.terminal import console, figure
from hil.trial.control import Watcher
from hil.verdict.timing import count_overruns, lateness_us

REDRAW_S, PLAIN_LINE_S = 0.2, 2.0
FAST_HZ, FAST_REDRAW_S = 500, 1.0  # drawing takes a core for longer than such a period
BAR_WIDTH = 30
MAX_QUEUED = 8


class Progress(Watcher):
    """It writes to standard error. Use it in a `with` block."""

    def __init__(self) -> None:
        self._out = console(stderr=True)
        self._queue: SimpleQueue[tuple[list[str], bool] | None] = SimpleQueue()
        self._drawing = threading.Thread(target=self._draw, daemon=True)
        self._next_draw = self._worst_late_us = 0.0
        self._overruns = 0

    def __enter__(self) -> "Progress":
        self._drawing.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._queue.put(None)
        self._drawing.join()

    def say(self, text: str) -> None:
        """A line that stays."""
        self._write(text, stay=True)

    def begin(self, config: Config, folder: Path, columns: Sequence[str]) -> None:
        self._loop, self._columns = config.loop, list(columns)

    def status(self, text: str) -> None:
        self._write(f"{text} …")

    def rows(self, rows: Array, wire: Sequence[str], link: LinkFigures) -> None:
        if not len(rows):
            return
        late_us = lateness_us(dict(zip(self._columns, rows.T, strict=True)))
        self._worst_late_us = max(self._worst_late_us, late_us.max())
        self._overruns += count_overruns(late_us, self._loop.rate_hz)
        if time.monotonic() >= self._next_draw:
            period = REDRAW_S if self._out.is_terminal else PLAIN_LINE_S
            if self._loop.rate_hz >= FAST_HZ and not self._loop.lockstep:
                period = max(period, FAST_REDRAW_S)
            self._next_draw = time.monotonic() + period
            self._write(*self._lines(dict(zip(self._columns, rows[-1], strict=True)), link))

    def _lines(self, row: dict[str, float], link: LinkFigures) -> list[str]:
        now, duration = row["t_s"], self._loop.duration_s
        clock = f"{now:5.1f} of {duration:g} s" if duration else f"{now:5.1f} s"
        if self._out.is_terminal and duration:
            clock = f"{'━' * round(BAR_WIDTH * now / duration):·<{BAR_WIDTH}} {clock}"
        steering = f"heading {row['heading_deg']:5.1f}°  set-point {row['setpoint_deg']:5.1f}°"
        for name in ("rudder", "order"):
            if not math.isnan(row[f"{name}_deg"]):
                steering += f"  {name} {row[f'{name}_deg']:+5.1f}°"
        if "target_north_m" in row:
            off = (row[f"{axis}_m"] - row[f"target_{axis}_m"] for axis in ("north", "east"))
            steering += f"  off station {math.hypot(*off):.2f} m"
        if "target_depth_m" in row:
            steering += f"  depth {row['depth_m']:.1f} m"
        timing = f"worst lateness {figure(self._worst_late_us)} µs  overruns {self._overruns}"
        if self._loop.lockstep:
            timing = "lockstep"
        return [clock, steering, f"{timing}  rejected {sum(link.rejected.values())}"]

    def _write(self, *lines: str, stay: bool = False) -> None:
        if stay or self._queue.qsize() < MAX_QUEUED:
            self._queue.put(([printable(line) for line in lines], stay))

    def _draw(self) -> None:
        """On its own thread: a terminal that is paused or closed must not hold up the log."""
        out = self._out
        live = Live(console=out, auto_refresh=False, transient=True, redirect_stdout=False)
        with contextlib.suppress(OSError), live if out.is_terminal else contextlib.nullcontext():
            for lines, stay in iter(self._queue.get, None):
                if not out.is_terminal:
                    print("  ".join(lines), file=out.file, flush=True)
                elif stay:
                    out.print(*lines, style="bold", soft_wrap=True)
                else:
                    live.update(Text("\n".join(lines)), refresh=True)
