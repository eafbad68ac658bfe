"""`hil doctor`: short real-time trials on the loopback, to see which rates this computer holds."""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from hil.base import system
from hil.base.errors import HilError
from hil.config.sources import Layer
from hil.record.summary import Grant, Percentiles
from hil.trial import describe
from hil.trial.control import Control
from hil.trial.load import load_config
from hil.trial.run import run_trial
from hil.verdict.timing import timing_faults

RATES_HZ = (20.0, 100.0, 1000.0, 5000.0, 10000.0)
PRIORITY = 50
CPU_FOLDER = Path("/sys/devices/system/cpu")


class RateResult(Struct, kw_only=True):
    rate_hz: float
    priority: Grant
    late_us: Percentiles
    overrun_pct: float
    cpu_pct: float
    holds: bool  # by the rule that makes a trial INVALID


class HostReport(Struct, kw_only=True):
    host: dict[str, str]
    runs: list[RateResult]
    holds_hz: float | None  # the highest rate that held, with all below it
    advice: list[str]


def examine_host(
    rates_hz: Sequence[float] = RATES_HZ,
    seconds: float = 1.0,
    sets: Sequence[str] = (),
    show: Callable[[RateResult], None] = lambda run: None,
) -> HostReport:
    """Each rate as configured. Then the first that failed, or the last, again with priority."""
    busy_cores = os.getloadavg()[0] if hasattr(os, "getloadavg") else 0.0  # before our trials
    runs = []
    for rate_hz in sorted(rates_hz):
        runs.append(measure(rate_hz, seconds, sets))
        show(runs[-1])
    hardest = next((run for run in runs if not run.holds), runs[-1])
    # A rate that held above one that did not was lucky, and does not count.
    holds_hz = max((run.rate_hz for run in takewhile(lambda run: run.holds, runs)), default=None)
    raised = None
    has_priority = not (system.WINDOWS or system.MACOS)
    if hardest.priority.asked is None and has_priority:
        raised = measure(hardest.rate_hz, seconds, [*sets, f"loop.priority={PRIORITY}"])
        if raised.priority.granted:
            runs.append(raised)
            show(raised)
    advice = advise_on_priority(hardest, raised or hardest) if has_priority else []
    advice += advise_on_system(busy_cores)
    return HostReport(host=describe.host(), runs=runs, holds_hz=holds_hz, advice=advice)


def measure(rate_hz: float, seconds: float, sets: Sequence[str]) -> RateResult:
    layer = {
        "ship": {"T": max(10.0, 20 / rate_hz)},  # slow enough for any step
        "loop": {"rate_hz": rate_hz, "duration_s": max(seconds, 2 / rate_hz)},
        "link": {"timeout_s": 0},
        "event": [],
        "criteria": {"final_error_deg": False},
        "output": {"report": False},
    }
    pinned = ["loop.clock=realtime", "link.port=loopback", "link.command=[]"]
    config, control = load_config(Layer("hil doctor", layer), sets=[*sets, *pinned]), Control()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        result = run_trial(config, Path(folder), control=control)
    if control.signal:
        raise KeyboardInterrupt
    if result.ending.kind != "completed":
        raise HilError(f"The trial at {rate_hz:g} Hz did not run: {result.reasons[0]}")
    timing = result.timing
    return RateResult(
        rate_hz=config.loop.rate_hz,
        priority=timing.priority,
        late_us=timing.frame_late_us,
        overrun_pct=round(100 * timing.overruns / result.ticks, 3),
        cpu_pct=timing.cpu_pct,
        holds=not timing_faults(
            timing, result.ticks, config.loop.max_late_s, config.loop.max_overrun_pct
        ),
    )


def advise_on_priority(plain: RateResult, raised: RateResult) -> list[str]:
    if not raised.priority.granted:
        return [
            f"Real-time priority was refused ({raised.priority.refusal}). Put "
            "`YOUR_NAME - rtprio 90` in /etc/security/limits.conf and log in again (in Docker: "
            f"--cap-add SYS_NICE), then set loop.priority = {PRIORITY}."
        ]
    if raised is plain:
        return []
    if raised.holds and not plain.holds:
        return [f"Set loop.priority = {PRIORITY}: with it, {raised.rate_hz:g} Hz held."]
    return [f"loop.priority = {PRIORITY} is granted; other programs then cannot delay the loop."]


def advise_on_system(busy_cores: float) -> list[str]:
    advice, cores = [], os.cpu_count() or 1
    if busy_cores > cores / 2:
        advice.append(
            f"The load is {busy_cores:.1f} on {cores} cores. Stop other work during real-time "
            "trials."
        )
    if system.WINDOWS:
        advice.append(
            "Use mains power, and set the power mode to Best performance in Settings > System > "
            "Power. Let Windows Update and virus scans finish before a real-time trial."
        )
    if system.MACOS:
        advice.append("Use mains power, and turn Low Power Mode off in System Settings > Battery.")
    governor = _read(CPU_FOLDER / "cpu0/cpufreq/scaling_governor")
    if governor not in ("", "performance"):
        advice.append(
            f"The CPU governor is {governor}, and cores wake sooner with "
            "`sudo cpupower frequency-set -g performance`. On a laptop, use mains power."
        )
    if isolated := _read(CPU_FOLDER / "isolated"):
        advice.append(f"Set loop.cpu to one of the isolated cores: {isolated}.")
    if " hypervisor" in _read(Path("/proc/cpuinfo")):
        advice.append("This is a virtual machine, whose host can pause it at any priority.")
    advice.append('For the control law alone, loop.clock = "lockstep" needs no timing at all.')
    return advice


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""
