"""What to change about the probe when a run leaves the margins unknown or vague."""

import math
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from hil.base.units import significant
from hil.config.model import Config
from hil.record.folder import Result
from hil.sim.probe import CROSSOVER_HARMONIC, ProbeSettings
from hil.studies.margins.finding import MarginsFinding
from hil.trial.defaults import fitted_probe
from hil.verdict.estimate import Estimate

SMALLER, LARGER = 0.25, 2.5
OTHER_PUSH = -2.0  # helm that cancelled the first push adds to this one
SMALL_SWING_DEG = 1.5  # below this RMS of heading, rounding and dead bands matter more than limits
USEFUL_GAIN_MARGIN_DB = 20.0
MAX_PERIODS, MAX_AVERAGED_TICKS = 32, 200_000


class ProbePlan(Struct, frozen=True):
    period_s: float
    periods: int
    hold_s: float
    amplitude: float = 1.0
    calm: bool = False
    push: float = 1.0  # times that of the first run

    def applied_to(self, first: Config) -> Config:
        assert first.probe

        def fitted(like: ProbePlan | ProbeSettings) -> ProbeSettings:
            return fitted_probe(first, ProbeSettings(period_s=like.period_s, hold_s=like.hold_s))

        # A size that the user chose stands, and one that the bench chose follows the plan.
        probe, usual = fitted(self), fitted(first.probe)
        for key in ("rms_deg", "rms_deg_s"):
            given = getattr(first.probe, key)
            if given == getattr(usual, key):
                setattr(probe, key, getattr(probe, key) * self.amplitude)
            else:
                setattr(probe, key, given * min(self.amplitude, 1.0))
        largest = max(abs(first.probe.push_deg), min(first.rudder.limit_deg / 3, 30))
        probe.push_deg = max(-largest, min(first.probe.push_deg * self.push, largest))
        duration_s = first.last_event_s() + probe.duration_s(self.periods)
        config = replace(first, probe=probe, loop=replace(first.loop, duration_s=duration_s))
        return _calmed(config) if self.calm else config


class ProbedRun(Struct, frozen=True):
    plan: ProbePlan
    trial: Result
    finding: MarginsFinding
    purpose: str  # what it changed, and why

    @property
    def uncertainty(self) -> float:
        """1 for a phase margin within 2° and a gain margin, up to 20 dB, within 1 dB."""
        if self.finding.status != "measured":
            return math.inf
        low, high = self.finding.margins["phase_margin_deg"].span
        least, most = self.finding.margins["gain_margin_db"].span
        return max((high - low) / 4, (min(most, USEFUL_GAIN_MARGIN_DB + 2) - least) / 2)


def first_plan(config: Config) -> ProbePlan:
    assert config.probe
    period_s, hold_s = config.probe.period_s, config.probe.hold_s
    periods = (config.loop.duration_s - config.last_event_s()) / period_s - 0.5
    return ProbePlan(period_s, max(int(periods + 1e-6), 2), hold_s)


def next_plans(run: ProbedRun, config: Config) -> Iterator[tuple[ProbePlan, str]]:
    """The likeliest first, each with its purpose. There are none for a run that is good enough."""
    plan, finding, status = run.plan, run.finding, run.finding.status
    if not finding.response:  # it ran off, or did not answer
        if status == "unstable":
            yield (
                replace(plan, amplitude=SMALLER),
                "with a smaller probe, in case the probe made the loop unstable",
            )
        return
    if status == "disturbed":
        yield replace(plan, calm=True), "in calm water, as the weather drove the gear to its limits"
    if status == "drifting":
        yield replace(plan, push=OTHER_PUSH), "with a larger push, from the other side"
    if status == "ringing":
        yield replace(plan, periods=8), "for longer, to see whether the oscillation grows"
    if status == "too-slow":
        yield _stretched(plan, 4), "with a slower probe, as the autopilot is slower than expected"
    if status == "too-fast":
        yield (
            _stretched(plan, 1 / 4),
            "with a faster probe, as the autopilot is faster than expected",
        )

    # Lockstep costs little, so it aims for half the uncertainty. INVALID is a limit left open.
    uncertain = (
        run.uncertainty > (0.5 if config.loop.lockstep else 1) or run.trial.verdict == "INVALID"
    )
    if status == "measured":
        yield from _better_bands(run, config, uncertain)
    if uncertain and status not in ("disturbed", "ringing"):
        yield from _clearer(run, config)


def _better_bands(
    run: ProbedRun, config: Config, uncertain: bool
) -> Iterator[tuple[ProbePlan, str]]:
    plan, margins = run.plan, run.finding.margins
    harmonic = sum(margins["crossover_rad_s"].span) / 2 * plan.period_s / math.tau
    if harmonic < (CROSSOVER_HARMONIC / 1.5 if uncertain else 2):
        wider = _stretched(plan, CROSSOVER_HARMONIC / max(harmonic, 1))
        yield wider, "with a slower probe, as the autopilot is slower than expected"
    if config.ship.nomoto()[1] < 0 and margins["downward_gain_margin_db"].value is None:
        yield _stretched(plan, 3), "with a slower probe, to reach the downward gain margin"
    if uncertain and 4 * CROSSOVER_HARMONIC < harmonic < math.inf:
        faster = _stretched(plan, 2 * CROSSOVER_HARMONIC / harmonic)
        yield faster, "with a faster probe, as the autopilot is faster than expected"


def _clearer(run: ProbedRun, config: Config) -> Iterator[tuple[ProbePlan, str]]:
    plan, status, interval = run.plan, run.finding.status, run.finding.order_interval_s
    if interval and status != "unstable":
        in_step = replace(plan, hold_s=interval)
        yield in_step, f"synchronised with the autopilot's orders, {interval:g} s apart"
    if status in ("too-slow", "too-fast"):
        return
    smaller = replace(plan, amplitude=SMALLER), "with a smaller probe, to stay within the limits"
    larger = (
        replace(plan, amplitude=LARGER),
        "with a larger probe, to be larger than noise and rounding",
    )
    if status == "unstable":
        yield smaller
        return
    assert run.finding.response
    swing = run.trial.measures["heading_rms_deg"] or 0.0
    limited = run.finding.response.gear_effect > 0.01 or swing > SMALL_SWING_DEG
    if status == "nonlinear" or run.finding.response.distortion > 0.005:
        yield from (smaller, larger) if limited else (larger, smaller)
        return
    resonant = run.finding.margins.get("peak_sensitivity", Estimate()).span[0] > 2.5
    if run.finding.response.gear_effect < 0.02 and not resonant:
        yield larger
    longer = replace(plan, periods=4 * plan.periods)
    ticks = longer.periods * plan.period_s * config.loop.rate_hz
    if longer.periods <= MAX_PERIODS and ticks <= MAX_AVERAGED_TICKS:
        yield longer, "for longer, to average the noise"
    if run.uncertainty > 1 and _calmed(config) != config:
        calm = replace(plan, calm=True, periods=2, amplitude=1.0)
        yield calm, "in calm water, as the weather hid the autopilot's response"


def _stretched(plan: ProbePlan, factor: float) -> ProbePlan:
    return replace(plan, period_s=significant(plan.period_s * factor, 2))


def _calmed(config: Config) -> Config:
    """With no waves and no gusts. Steady wind and current stay."""
    moving = dict.fromkeys(("state", "wave_height_m", "wave_yaw_deg", "gust_pct"))
    events = [replace(e, sea=replace(e.sea, **moving)) if e.sea else e for e in config.event]
    return replace(config, sea=replace(config.sea, **moving), event=events)
