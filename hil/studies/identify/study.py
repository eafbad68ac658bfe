"""Read the logs, fit the ship, and store what was found."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from hil.base.errors import UsageError
from hil.base.units import DEG
from hil.record.folder import claim_folder, write_atomically
from hil.studies.identify import MAX_VALUES, METHODS, MODELS
from hil.studies.identify.fitting import validate as scoring
from hil.studies.identify.fitting.fit import FittedValue, fit
from hil.studies.identify.hull.ship import fit_abkowitz
from hil.studies.identify.logs.column import LogOptions
from hil.studies.identify.logs.reading import read
from hil.studies.identify.page import write_report
from hil.studies.identify.result import IdentifyResult, LogSource, ScoredLog
from hil.studies.identify.ship_file import ship_config
from hil.trial.caller import PathName, as_path, check_choice, check_number, several

# K/T in 1/s², from a laden tanker at slow speed to a launch. Minutes make it 3600 times too large.
USUAL_K_OVER_T = (1e-6, 0.1)


def identify(
    *logs: PathName,
    validate: Iterable[PathName] = (),
    model: str = "auto",
    method: str = "auto",
    columns: Mapping[str, str | int] | None = None,
    units: Mapping[str, str] | None = None,
    invert_rudder: bool = False,
    from_s: float | None = None,
    to_s: float | None = None,
    rate_hz: float | None = None,
    speed_kn: float | None = None,
    length_m: float | None = None,
    horizon_s: float | None = None,
    out: PathName | None = None,
) -> IdentifyResult:
    """Fit a ship to tables, NMEA logs or trials' folders, as `hil identify` does."""
    if not logs:
        raise UsageError("There is no log to fit. Name a table, an NMEA file or a trial's folder.")
    check_choice("model", model, MODELS)
    check_choice("method", method, METHODS)
    for name, number in (("from_s", from_s), ("to_s", to_s)):
        check_number(name, number)
    sizes = {"rate_hz": rate_hz, "speed_kn": speed_kn, "length_m": length_m, "horizon_s": horizon_s}
    for name, number in sizes.items():
        check_number(name, number, MAX_VALUES[name])
    if model == "abkowitz" and method not in ("auto", "response"):
        raise UsageError(f"--method {method} does not fit abkowitz. Leave out --method.")
    if not all(isinstance(each, Mapping | None) for each in (columns, units)):
        raise UsageError('columns and units are dicts by role, such as units={"time": "ms"}.')
    named = {role: str(column) for role, column in (columns or {}).items()}
    choices = LogOptions(
        named, units or {}, invert_rudder, from_s, to_s, rate_hz, model == "abkowitz"
    )
    paths = [Path(log) for log in (*logs, *several(validate))]
    names = [path.resolve().name for path in paths]
    sources = [
        read(path, name if names.count(name) == 1 else str(path), choices)
        for path, name in zip(paths, names, strict=True)
    ]
    _refuse_copies(sources)
    if model == "abkowitz":
        length_m = length_m or sources[0].trial_config.get("ship", {}).get("length_m")
    result = find(sources[: len(logs)], sources[len(logs) :], model, method, horizon_s, length_m)
    _refuse_wrong_clock(result)
    config, result.assumed = ship_config(result, speed_kn, length_m)
    result.folder = claim_folder(as_path(out), "identify")
    write_atomically(result.files["config"], config.encode())
    write_atomically(result.folder / "identify.json", result.as_json())
    write_report(result, config)
    return result


def find(
    fitted: list[LogSource],
    others: list[LogSource],
    model: str = "auto",
    method: str = "auto",
    horizon_s: float | None = None,
    length_m: float | None = None,
) -> IdentifyResult:
    runs, other_runs = [each.run for each in fitted], [each.run for each in others]
    result, hull = fit(runs, "nomoto1" if model == "abkowitz" else model, method, other_runs), None
    # The horizon follows the first-order ship, so that every model is scored alike.
    first_order = result.choice.candidates["nomoto1"].ship
    ahead_s = horizon_s or scoring.usual_horizon(first_order, runs + other_runs)
    if model == "abkowitz":
        result, hull = fit_abkowitz(runs, result, length_m)
    whole = hull.whole_run if hull else partial(scoring.whole_run, result.ship)
    ahead = hull.ahead if hull else partial(scoring.ahead, result.ship)
    offsets = result.offsets_deg
    mean_deg = sum(each.value for each in offsets) / len(offsets)

    def scored(source: LogSource, own: FittedValue | None = None) -> ScoredLog:
        offset = (own.value if own else mean_deg) * DEG
        return ScoredLog(source, whole(offset, source.run), ahead(source.run, ahead_s), own)

    cases = list(map(scored, fitted, offsets))
    return IdentifyResult(result, cases, list(map(scored, others)), hull)


def _refuse_wrong_clock(result: IdentifyResult) -> None:
    """Any unit of time fits equally well, so only the result can show that the guess was wrong."""
    guessed = [case.source.run.name for case in result.fitted if case.source.seconds_assumed]
    size, (least, most) = abs(result.fit.derived["K_over_T"].value), USUAL_K_OVER_T
    if guessed and not least <= size <= most:
        raise UsageError(
            f"{', '.join(guessed)}: the time column has no unit. In seconds it gives K/T = "
            f"{size:.2g} 1/s², too {'quick' if size > most else 'slow'} for most ships. "
            f"Add --unit time={'min' if size > most else 'ms'}, or whichever unit it is; "
            "--unit time=s accepts this result."
        )


def _refuse_copies(sources: list[LogSource]) -> None:
    """A log given twice would narrow the intervals, or pass for its own validation."""
    for k, source in enumerate(sources):
        for other in sources[:k]:
            if np.array_equal(source.run.busiest.heading, other.run.busiest.heading):
                raise UsageError(
                    f"{other.run.name} and {source.run.name} contain the same run. Give each run "
                    "once: validation needs other data."
                )
