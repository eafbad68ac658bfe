"""What a probed trial shows: the margins, or why the loop has none to give."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from hil.studies.margins.estimates import estimate
from hil.studies.margins.growth import ErrorGrowth
from hil.studies.margins.response import (
    Indices,
    LoopResponse,
    ProbeSignals,
    frequency_response,
    order_interval_s,
)
from hil.verdict.estimate import Estimate

Status = Literal[
    "measured",
    "unstable",
    "ringing",
    "no-answer",
    "nonlinear",
    "disturbed",
    "too-slow",
    "too-fast",
    "noisy",
    "drifting",
    "incomplete",
]

LOST_DEG = 90.0  # off course
MAX_DISTORTION = 0.025
MAX_LEAD_DEG = 70.0
MAX_GEAR_EFFECT = 0.12  # at the crossover
MIN_LEVELS = 6  # of the order
MIN_LINES = 4


@dataclass(frozen=True)
class MarginsFinding:
    status: Status
    reason: str = ""  # why there are no margins
    margins: dict[str, Estimate] = field(default_factory=dict)
    response: LoopResponse | None = None
    lines: Indices = field(default_factory=lambda: np.empty(0, np.intp))  # the clear ones
    order_interval_s: float | None = None  # of a slow autopilot that the probe was not in step with
    slowly_unstable: bool = False  # which no other probe could excuse


def examine(
    signals: ProbeSignals,
    harmonics: list[int],
    hold_s: float,
    weather: bool,
    growth: ErrorGrowth | None,
) -> MarginsFinding:
    """`weather` is whether waves or gusts moved the ship. Rows with no push have no `growth`."""
    worst = float(np.abs(signals.off_course).max())
    if not np.ptp(signals.rudder):
        return MarginsFinding(
            "nonlinear", "The rudder did not follow the probe. Check whether the gear is jammed."
        )
    if not np.ptp(signals.order):
        return MarginsFinding(
            "no-answer",
            f"The autopilot's order never changed while it was measured, though the ship was up to "
            f"{worst:.2g}° off course, so the loop is open. Check that the autopilot is engaged.",
        )
    if worst > LOST_DEG:
        return MarginsFinding(
            "unstable", f"The loop is unstable: the ship went {worst:.0f}° off course."
        )

    response = frequency_response(signals, harmonics)
    finding = _read(response, signals, hold_s)
    status, reason = _status(finding, response, signals)
    if status == "measured" and response.autopilot_lead_deg > MAX_LEAD_DEG:
        status = "too-slow"
        reason = (
            "The autopilot responds to the yaw rate, but very little to the heading: "
            " it has a wide dead band, or its heading loop is slower than the probe. "
            "Raise probe.period_s."
        )
    hunting = _hunting(signals, clean=status == "measured")
    if hunting and len(np.unique(signals.order)) >= MIN_LEVELS:  # a relay always hunts
        status, reason = "unstable", hunting
    if status == "unstable" and _may_yet_settle(finding, response, signals):
        status = "ringing"
        reason = (
            "The loop oscillates, and the trial is too short to show whether it is stable. "
            "Raise loop.duration_s."
        )
    if weather and (hunting or (status != "measured" and response.gear_effect > MAX_GEAR_EFFECT)):
        status = "disturbed"
        reason = (
            "In this weather the autopilot drives the gear to its limits, so the loop is too "
            "nonlinear to measure. Use a calmer sea, or filter the waves in the autopilot."
        )
    steady = bool(finding.margins) and not weather  # the loop acts in the band, and is left alone
    if growth and status != "unstable" and (growth.shown or (steady and growth.runs_away)):
        return replace(
            finding, status="unstable", reason=_grows(growth), margins={}, slowly_unstable=True
        )
    if growth and not growth.ruled_out and status == "measured":
        status = "drifting"
        reason = (
            "The bench cannot tell whether the heading error keeps growing under a steady push. "
            "Noise or weather hides it, or another moment cancels the push. "
            "Raise loop.duration_s, raise or reverse probe.push_deg, or use a calmer sea."
        )
    margins = finding.margins if status == "measured" else {}
    return replace(finding, status=status, reason=reason, margins=margins)


def _read(response: LoopResponse, signals: ProbeSignals, hold_s: float) -> MarginsFinding:
    nyquist = math.pi / max(hold_s, 1 / signals.rate_hz)
    interval = order_interval_s(signals)
    if interval and interval < 1.2 * hold_s:
        interval = None
    # Nearer to an autopilot's own rate, a probe out of step with it would flatter the gain margin.
    lines = response.clear_lines(math.pi / interval / 4 if interval else nyquist)
    above = np.abs(response.loop[lines]) > 1
    crosses = len(lines) >= MIN_LINES and above[0] and not above[-1]
    margins = estimate(response, lines, nyquist) if crosses else {}
    return MarginsFinding("measured", "", margins, response, lines, interval)


def _status(
    finding: MarginsFinding, response: LoopResponse, signals: ProbeSignals
) -> tuple[Status, str]:
    nonlinear = "The loop is too nonlinear to measure: "
    if (levels := len(np.unique(signals.order))) < MIN_LEVELS:
        return "nonlinear", f"{nonlinear}the order takes only {levels} values, as a relay's does."
    if response.distortion > MAX_DISTORTION:
        return "nonlinear", (
            f"{nonlinear}{100 * response.distortion:.2g} % of the autopilot's response is "
            "distortion, as from a dead band, a limit or coarse rounding."
        )
    low, high = finding.margins.get("phase_margin_deg", Estimate()).span
    if high < 0 or (low <= 0 and high < 5):
        return "unstable", "The loop is unstable, or almost unstable: it has no phase margin."
    if (effect := response.gear_effect) > MAX_GEAR_EFFECT:
        return "nonlinear", (
            f"{nonlinear}the gear's limits or backlash change its response by {100 * effect:.0f} %."
        )
    return ("measured", "") if low > 0 else _why_no_crossover(finding, response)


def _why_no_crossover(finding: MarginsFinding, response: LoopResponse) -> tuple[Status, str]:
    size, rad_s = np.abs(response.loop[finding.lines]), response.rad_s[finding.lines]
    if len(size) and size[0] <= 1 and finding.lines[0] == 0:
        return "too-slow", (
            f"The crossover is below the probe's lowest frequency, {rad_s[0]:.2g} rad/s. "
            "Raise probe.period_s."
        )
    if len(size) >= MIN_LINES and size[-1] > 1:
        return "too-fast", (
            f"The crossover is above {rad_s[-1]:.2g} rad/s, the highest measured frequency. "
            "Lower probe.period_s, or raise the rate of the loop and of the autopilot."
        )
    return "noisy", (
        "The autopilot's response to the probe is hidden by noise or rounding. "
        "Raise loop.duration_s or probe.rms_deg."
    )


def _grows(growth: ErrorGrowth) -> str:
    first, *_, last = growth.means_deg
    doubling = f", doubling every {math.log(2) / growth.rate:.0f} s" if growth.shown else ""
    return (
        f"The loop is slowly unstable: under a steady push its mean heading error grew from "
        f"{first:.2f}° to {last:.2f}°{doubling}. Check the sign of the autopilot's integral gain."
    )


def _may_yet_settle(finding: MarginsFinding, response: LoopResponse, signals: ProbeSignals) -> bool:
    """A swing that has met no limit, in a short trial, may be on its way up or down."""
    clipped = np.mean(np.abs(signals.order) == np.abs(signals.order).max()) > 0.01
    _, high = finding.margins.get("phase_margin_deg", Estimate()).span
    return bool(signals.periods < 6 and high > 0 and response.gear_effect < 0.02 and not clipped)


def _hunting(signals: ProbeSignals, clean: bool) -> str:
    """A sentence, if the loop swings at one frequency, and by far more than the probe drives it.

    A `clean` response may do that too, at a sharp resonance, but then only on a line.
    """
    demand = signals.demand
    power = np.abs(np.fft.rfft(demand - demand.mean())) ** 2
    peak = int(power.argmax())
    narrow = power[max(int(0.8 * peak) - 1, 0) : int(1.2 * peak) + 2].sum() > 0.6 * power.sum()
    repeats = power[:: signals.periods].sum() > 0.5 * power.sum()
    if not narrow or demand.std() < 3 * signals.probe.std() or (clean and repeats):
        return ""
    return (
        f"The loop is unstable: the order oscillates by ±{np.ptp(signals.order) / 2:.2g}° "
        f"by itself, with a period of {len(demand) / peak / signals.rate_hz:.2g} s."
    )
