"""From a path to a run, whichever kind of log it is."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.base.errors import UsageError
from hil.base.units import DEG, KNOT
from hil.record import folder
from hil.record.folder import Result
from hil.record.samples import Array
from hil.studies.identify.fitting.resample import resample
from hil.studies.identify.logs import units
from hil.studies.identify.logs.column import LEFT_OUT, UNITS, Column, Columns, LogOptions
from hil.studies.identify.logs.headers import Header, candidates
from hil.studies.identify.logs.messages import has_messages, read_messages
from hil.studies.identify.logs.table import read_table
from hil.studies.identify.logs.track import track, track_roles
from hil.studies.identify.result import LogSource

_TRUE_VALUES = {
    "heading": "heading_deg",
    "rudder": "rudder_deg",
    "yaw_rate": "yaw_rate_deg_s",
    "speed": "speed_kn",
    "surge": "surge_m_s",
    "sway": "sway_m_s",
    "north": "north_m",
    "east": "east_m",
}
UNDER_WAY = 0.6  # of the usual speed; K and T change with speed, so a run-up is left out


def read(path: Path, name: str, choices: LogOptions) -> LogSource:
    trial = folder.load(path) if path.is_dir() else None
    try:
        if trial:
            columns = _read_trial(trial, choices)
        else:
            columns = (read_messages if has_messages(path) else read_table)(path, choices)
        return _assemble(name, columns, choices, trial.config if trial else {})
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}. Check the path.") from error
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error


def _read_trial(trial: Result, choices: LogOptions) -> Columns:
    samples = trial.samples
    if "rudder_deg" not in samples:
        raise UsageError("this trial has no rows with a rudder angle. Name another.")
    headers = [Header(number, name) for number, name in enumerate(samples, 1)]
    columns = {}
    for role in choices.roles[1:]:
        usual = _TRUE_VALUES[role]
        chosen = choices.columns.get(role, usual if usual in samples else LEFT_OUT)
        for header in candidates(role, headers, chosen):
            values = samples[header.text]
            known = np.isfinite(values)
            time = samples["t_s"][known]
            columns[role] = Column(header.label, header.unit(role), time, values[known])
    return Columns(columns, f"{headers[0].label}, in s")


def _assemble(name: str, found: Columns, choices: LogOptions, config: dict[str, Any]) -> LogSource:
    """The columns on one clock, in radians and SI, within the window. `config` is a trial's."""
    columns = {
        role: _in_order(replace(column, unit=choices.units.get(role, column.unit)))
        for role, column in found.by_role.items()
        if len(column.time) > 3
    }
    for role in {"heading", "rudder"} - columns.keys():
        raise UsageError(f"too few {role} readings to fit. Check its column.")
    notes = list(found.notes)
    heading, rudder, speed = columns["heading"], columns["rudder"], columns.get("speed")
    unit = {
        "heading": units.heading_unit(heading, columns.get("yaw_rate")),
        "rudder": units.rudder_unit(rudder),
    }
    kept = _covered(heading.time, rudder) & _window(heading.time, speed, choices, notes)
    if choices.with_track:
        kept &= _covered(heading.time, columns[track_roles(columns)[0]])
    time = heading.time[kept]
    if len(time) < 4:
        raise UsageError(
            f"no rows in the window. The log runs from {heading.time[0]:g} to "
            f"{heading.time[-1]:g} s: check --from-s and --to-s."
        )
    headings = heading.values[kept] * UNITS["heading"][unit["heading"]]
    angles = rudder.values * UNITS["rudder"][unit["rudder"]]
    angles -= math.tau * (
        (angles > 270 * DEG) & (angles <= math.tau)
    )  # some write 350° for 10° to port
    angles = np.interp(time, rudder.time, angles)
    units.check_rudder(angles, rudder, unit["rudder"])

    yaw_rate = speed_kn = positions = None
    if rate := columns.get("yaw_rate"):
        logged = np.interp(time, rate.time, rate.values)
        ratio = units.rate_ratio(time, headings, logged)
        if rate_unit := units.rate_unit(rate, ratio, found.standard_units):
            unit["yaw_rate"], yaw_rate = rate_unit, logged * UNITS["yaw_rate"][rate_unit]
        else:
            notes.append(f"The yaw rate, {rate.label}, does not match the heading and is left out.")
    if speed and speed.unit in UNITS["speed"]:
        unit["speed"] = speed.unit
        speeds = np.interp(time, speed.time, speed.values) * UNITS["speed"][speed.unit] / KNOT
        speed_kn = _usual_speed(speeds, notes)
    if choices.with_track:
        positions, track_units = track(columns, time, headings)
        unit |= track_units

    taken = {"time": found.clock} | {r: f"{columns[r].label}, in {u}" for r, u in unit.items()}
    if choices.invert_rudder:
        angles, taken["rudder"] = -angles, taken["rudder"] + ", inverted"
    run = resample(name, time, headings, angles, yaw_rate, positions)
    if len(run.stretches) > 1:
        notes.append(f"Gaps cut the log into {len(run.stretches)} stretches.")
    speed_kn = speed_kn or config.get("ship", {}).get("speed_kn")
    return LogSource(run, taken, notes, speed_kn, config, found.seconds_assumed)


def _in_order(column: Column) -> Column:
    """Rising times. Rows that share a coarse stamp are spread evenly up to the next one."""
    time, values = column.time, column.values
    if np.sum(np.diff(time) < 0) > np.sum(np.diff(time) > 0):
        time, values = time[::-1], values[::-1]
    steps = np.diff(time)
    if not np.any(steps > 0):
        raise UsageError("the time does not change. Name another column, or give --rate-hz.")
    usual = np.median(steps[steps > 0])
    if steps.min() < -5 * usual:
        at = int(np.argmin(steps))
        raise UsageError(
            f"the time goes backwards from {time[at]:g} to {time[at + 1]:g} s. "
            "Sort the rows, or save each run as a file of its own."
        )
    order = np.argsort(time, kind="stable")
    time, values = time[order], values[order]
    stamps, first, counts = np.unique(time, return_index=True, return_counts=True)
    doubled = counts.max() == 2 and np.array_equal(values, np.repeat(values[first], counts))
    if counts.mean() < 1.5 or doubled or len(stamps) < 6:
        return replace(column, time=stamps, values=values[first])
    spans = np.diff(stamps, append=np.inf)
    spans[spans > 1.5 * usual] = usual
    within = np.arange(len(time)) - np.repeat(first, counts)
    spread = time + within * np.repeat(spans / counts, counts)
    whole = slice(first[1], first[-1])  # the first and last stamps may have lost rows
    return replace(column, time=spread[whole], values=values[whole])


def _covered(time: Array, column: Column) -> NDArray[np.bool_]:
    """The times at which the column has a reading close by on both sides."""
    before = np.searchsorted(column.time, time + 1e-9) - 1
    after = np.searchsorted(column.time, time - 1e-9)
    inside = (before >= 0) & (after < len(column.time))
    apart = column.time.take(after, mode="clip") - column.time.take(before, mode="clip")
    return np.asarray(inside & (apart <= max(5 * np.median(np.diff(column.time)), 2.0)))


def _window(
    time: Array, speed: Column | None, choices: LogOptions, notes: list[str]
) -> NDArray[np.bool_]:
    start, end = time[0], time[-1]
    if speed and speed.values.max() > 0:
        usual = np.median(speed.values[speed.values > speed.values.max() / 10])
        under_way = speed.time[speed.values >= UNDER_WAY * usual]
        slow_start = choices.from_s is None and under_way[0] > speed.time[0]
        slow_end = choices.to_s is None and under_way[-1] < speed.time[-1]
        start, end = under_way[0] if slow_start else start, under_way[-1] if slow_end else end
        if slow_start or slow_end:
            ends = [name for name, slow in (("start", slow_start), ("end", slow_end)) if slow]
            notes.append(
                f"The window leaves out the {' and the '.join(ends)}, where the ship is below "
                f"{UNDER_WAY:.0%} of its usual speed. --from-s and --to-s set another."
            )
    start = start if choices.from_s is None else choices.from_s
    end = end if choices.to_s is None else choices.to_s
    return np.asarray((time >= start - 1e-9) & (time <= end + 1e-9))


def _usual_speed(speeds_kn: Array, notes: list[str]) -> float | None:
    low, high = np.percentile(speeds_kn, [5, 95])
    if low < high / 2:
        notes.append(f"The speed ranges from {low:.3g} to {high:.3g} kn, so K and T are averages.")
    mean = float(speeds_kn.mean())
    return mean if 0 < mean <= 200 else None
