"""From a trial's rows and how it ended, to its measures, verdict and reasons."""

from collections.abc import Mapping

import msgspec
import numpy as np

from hil.analysis import steering
from hil.analysis.criteria import judge
from hil.analysis.limits import MARGINS, awaited_sentences
from hil.analysis.measures import as_number, measure_all
from hil.analysis.series import Series, short_way_deg
from hil.analysis.settling import approaches
from hil.analysis.timing import count_overruns, percentiles
from hil.config.goals import FINAL_MEASURES, setpoints, turn_between
from hil.config.model import Config
from hil.record.samples import Array
from hil.record.summary import Check, Summary, Timing, Verdict
from hil.trial import reasons


def series_of(config: Config, columns: Mapping[str, Array]) -> Series:
    return Series(
        columns,
        first_setpoint_deg=config.ship.heading_deg,
        limit_deg=config.rudder.limit_deg,
        rate_deg_s=config.rudder.rate_deg_s,
        end_s=config.loop.last_tick / config.loop.rate_hz,
        stepped=config.route is None,
        events_s=tuple(event.at_s + (event.for_s or 0.0) for event in config.event),
    )


def assess(config: Config, summary: Summary, samples: Mapping[str, Array]) -> Summary:
    """The summary with all that the rows tell. It takes `ending`, `link` and `timing` as given."""
    ticks = len(samples.get("t_s", ()))
    summary = msgspec.structs.replace(summary, ticks=ticks, measures={}, criteria=[])
    ending = summary.ending
    cut_short = ending.kind not in ("completed", "failed")
    invalid = list(ending.reasons) if cut_short else []
    failed = list(ending.reasons) if ending.kind == "failed" else []
    if ending.kind == "completed" and ticks != config.loop.last_tick + 1:
        invalid.append(f"The log has {ticks} rows, so the trial did not run to its end.")
    if summary.link.bench_fault:
        invalid.append(summary.link.bench_fault)
    series = series_of(config, samples) if ticks else None
    if series:
        summary.measures = {name: as_number(v) for name, v in measure_all(series).items()}
        summary.criteria = judge(config.criteria, series, awaited_sentences(config.criteria))
        summary.timing = _timing(config, summary.timing, samples)
        invalid += timing_faults(config, summary.timing, ticks)
        if ending.kind == "completed" and not invalid:
            if config.probe:
                from hil.trial.margins import add_margins, find_margins  # scipy is slow to load

                invalid, failed = add_margins(summary, find_margins(config, samples))
            invalid += _unfair(config, series, summary.criteria)
            failed += _steering_faults(config, series, summary.criteria)

    verdict: Verdict = "PASS" if ending.kind == "completed" and not failed else "FAIL"
    if invalid or cut_short:
        verdict, failed = "INVALID", []  # which says nothing of the autopilot
    summary.verdict = verdict
    summary.reasons = invalid + failed or [reasons.passed(config, summary.criteria)]
    summary.reasons += reasons.notes(config, summary, series if ticks > 1 else None)
    return summary


def _timing(config: Config, timing: Timing, samples: Mapping[str, Array]) -> Timing:
    return msgspec.structs.replace(
        timing,
        overruns=count_overruns(samples["late_us"], config.loop.rate_hz),
        late_us=percentiles(samples["late_us"]),
        reply_us=percentiles(samples["reply_us"]),
    )


def timing_faults(config: Config, timing: Timing, ticks: int) -> list[str]:
    loop, faults = config.loop, []
    latest_s, overrun_pct = (timing.late_us.max or 0.0) / 1e6, 100 * timing.overruns / ticks
    if latest_s > loop.max_late_s:
        faults.append(
            f"a tick started {latest_s:.3g} s late (loop.max_late_s is {loop.max_late_s:g})"
        )
    if overrun_pct > loop.max_overrun_pct:
        faults.append(
            f"{overrun_pct:.3g} % of the ticks overran "
            f"(loop.max_overrun_pct is {loop.max_overrun_pct:g})"
        )
    if not faults:
        return []
    return [
        f"The bench's own timing was out of bounds: {' and '.join(faults)}. "
        "Run it again on a quieter machine, or see `hil doctor`."
    ]


def _unfair(config: Config, series: Series, checks: list[Check]) -> list[str]:
    """What a person did, or left undone, that keeps the criteria from judging the pilot."""
    changes, start = setpoints(config), config.ship.heading_deg
    if config.link.setpoint == "pilot" and changes:
        asked = max(turn_between(start, heading) for _, heading in changes)
        reported = series.columns["setpoint_deg"]
        never_left = np.abs(short_way_deg(reported - start)).max() < asked / 2
        if never_left or turn_between(reported[-1], changes[-1][1]) > asked / 2:
            return [
                "The pilot did not report, or did not keep, the set-point that the trial asks for. "
                "Set it on the pilot when the bench prompts."
            ]
    missed = {check.measure for check in checks if not check.met}
    missed |= {name for name, each in approaches(config.criteria, series) if not each.settled()}
    last_tenth_s = 0.9 * series.end_s
    late = {
        name
        for name, keys in FINAL_MEASURES.items()
        for event in config.event
        if config.criteria.get(name) and event.live and event.at_s > last_tenth_s
        if any(getattr(event, key) is not None for key in keys)
    }
    if config.link.setpoint == "pilot" and (series.time[series.step_rows] > last_tenth_s).any():
        late.add("final_error_deg")
    if late and missed & FINAL_MEASURES.keys():
        return [
            "A set-point or target was changed in the last tenth of the trial, so the final error "
            "says nothing of the pilot. Let the vessel settle before the end."
        ]
    return []


def _steering_faults(config: Config, series: Series, checks: list[Check]) -> list[str]:
    missed = [check for check in checks if not (check.met or check.measure in MARGINS)]
    faults = [reasons.missed(check, series) for check in missed]
    faults += [
        reasons.unsettled(name, approach)
        for name, approach in approaches(config.criteria, series)
        if not (approach.settled() or any(check.measure == name for check in missed))
    ]
    return (
        [*faults, steering.IDLE] if steering.idle(config.criteria, series, bool(faults)) else faults
    )
