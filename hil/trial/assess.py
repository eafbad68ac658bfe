"""Have a trial's rows judged by what its config asks, and put the result in its summary."""

import math
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pkgutil import resolve_name
from typing import Any

from msgspec.structs import replace

from hil.base.errors import SettingError
from hil.config.model import Config
from hil.link.inbox import CORRUPT_TAKEN
from hil.record.samples import Array
from hil.record.summary import Cause, LinkFigures, Summary
from hil.report.reasons import sentence
from hil.trial.build import link_context
from hil.trial.goals import setpoints
from hil.trial.notes import notes
from hil.trial.operator import reaction_allowance_s
from hil.trial.turn_time import turn_time
from hil.verdict.judge import Terms, judge
from hil.verdict.limits import FINAL_MEASURES
from hil.verdict.measures import as_number
from hil.verdict.series import Series
from hil.verdict.settling import runs_on
from hil.verdict.timing import timing_faults, with_row_timing

CABLE_SHARE = 0.005


def probe_study() -> Any:
    """The module that reads the rows of a trial with a `[probe]`. It is slow to load."""
    return resolve_name("hil.studies.margins.judging")


def series_of(
    config: Config, columns: Mapping[str, Array], link: LinkFigures | None = None
) -> Series:
    return Series(
        columns,
        first_setpoint_deg=config.ship.heading_deg,
        limit_deg=config.rudder.limit_deg,
        rate_deg_s=config.rudder.rate_deg_s,
        end_s=config.loop.last_tick / config.loop.rate_hz,
        stepped=config.route is None,
        link_counts=_link_counts(link) if link else {},
        events_s=tuple(event.at_s + (event.for_s or 0.0) for event in config.event),
    )


def _link_counts(link: LinkFigures) -> dict[str, int]:
    """A few bad checksums are taken to be the cable's fault."""
    corrupt = link.rejected.get("bad checksum", 0)
    wrong = sum(link.rejected.get(cause, 0) for cause in ("not a number", "implausible", "no side"))
    return {
        "malformed_order_count": wrong + corrupt * (corrupt > CABLE_SHARE * link.orders),
        "corrupt_taken_count": link.rejected.get(CORRUPT_TAKEN, 0),
    }


def assess(config: Config, summary: Summary, samples: Mapping[str, Array]) -> Summary:
    """The summary with all that the rows tell. It takes `ending`, `link` and `timing` as given."""
    loop, link, ticks = config.loop, summary.link, len(samples.get("t_s", ()))
    series = series_of(config, samples, link) if ticks else None
    timing = summary.timing
    faults = [Cause(link.bench_fault_code, text=link.bench_fault)] if link.bench_fault else []
    if series:
        timing = with_row_timing(timing, samples, loop.rate_hz)
        faults += timing_faults(timing, ticks, loop.max_late_s, loop.max_overrun_pct)
    prompted = setpoints(config) if config.link.setpoint == "pilot" else []
    operated = config.link.reaction_allowance_s or config.link.needs_person
    terms = Terms(
        config.criteria,
        rows=loop.last_tick + 1,
        prompted_deg=[heading for _, heading in prompted],
        changed_too_late=bool(series and _changed_too_late(config, series)),
        allowance_s=reaction_allowance_s(config, link_context(config)) if operated else 0.0,
        may_stop_in_s=[
            (event.at_s, event.at_s + (event.for_s or math.inf))
            for event in config.event
            if config.may_stop and event.may_stop_steering
        ],
        silent_at_end_s=link.silent_at_end_s,
        may_ignore_operator=config.may_ignore_operator,
        own_heading_s=[
            event.at_s
            for event in config.event
            if event.operator == "engage" and not event.changes_setpoint
        ],
        twin=summary.twin,
        study=partial(probe_study().measure, config, summary) if config.probe else None,
    )
    judgement = judge(terms, series, summary.ending, faults)
    verdict, causes = judgement.verdict()
    summary = replace(
        summary,
        verdict=verdict,
        ticks=ticks,
        timing=timing,
        measures={name: as_number(value) for name, value in judgement.measures.items()}
        | {name: each.value for name, each in judgement.estimates.items()},
        criteria=[outcome.check() for outcome in judgement.outcomes],
    )
    passed = Cause("passed", {"lockstep": loop.lockstep, "limits": len(summary.criteria)})
    causes = (causes or [passed]) + notes(config, summary, series if ticks > 1 else None)
    if judgement.excused:
        causes.append(judgement.excused)
    worded = {sentence(cause): cause for cause in causes}
    summary.reasons, summary.causes = list(worded), list(worded.values())
    return summary


def _changed_too_late(config: Config, series: Series) -> bool:
    """In the last tenth, or so that the trial ended while the vessel was on its way."""
    judged = [target for name, target in FINAL_MEASURES.items() if config.criteria.get(name)]
    times = [event.at_s for event in config.event if event.live and any(map(event.changes, judged))]
    reported = series.time[series.step_rows].tolist() if config.link.setpoint == "pilot" else []
    if max(times + reported, default=0.0) > 0.9 * series.end_s:
        return True
    if not (times and series.whole):
        return False
    with suppress(SettingError):  # a ship that cannot turn has no turn time
        if series.end_s - max(times) < turn_time(config):
            return True
    return bool(runs_on(config.criteria, series, series.end_s))
