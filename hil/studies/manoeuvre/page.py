"""A manoeuvre or a prediction, in the terminal and as a page."""

from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from hil.base.numbers import decimal, distinct
from hil.record.folder import REPORT
from hil.report.pages import write_page
from hil.report.terminal import figure, print_facts, print_paths, print_table
from hil.studies.manoeuvre.encounter import ClosestApproach
from hil.studies.manoeuvre.figures import ImoLimit
from hil.studies.manoeuvre.plots import drawings
from hil.studies.manoeuvre.result import ManoeuvreResult

Row = tuple[str | float | None, ...]
Table = tuple[tuple[str, ...], list[Row]]

ORDINALS = ("first", "second", "third", "fourth")
LIMIT_HEADINGS = ("criterion", "starboard", "port", "limit", "result")
RESULTS = {True: Text("met", "green"), False: Text("MISSED", "bold red"), None: Text("not judged")}
UNITS = {"L": " L", "deg": "°"}
_HEADINGS = {"dcpa_m": "Distance (m)", "dcpa_nm": "Distance (NM)", "tcpa_s": "Time to it (s)"}
_NO_CERTIFICATE = "This is a result of the model, and no certificate for the ship."


def print_manoeuvre(out: Console, result: ManoeuvreResult) -> None:
    out.print(Text(result.title, "bold"))
    print_facts(out, result.setup)
    if result.limits:
        out.print()
        limits = ((*_limit_row(limit), RESULTS[limit.met]) for limit in result.limits)
        print_table(out, LIMIT_HEADINGS, limits)
    for headings, rows in _tables(result):
        out.print()
        cells = ([each if isinstance(each, str) else figure(each) for each in row] for row in rows)
        print_table(out, headings, cells)
    problems = result.problems or _misses(result.limits)
    for sentences, style in ((problems, "bold red"), (result.notes, "")):
        if sentences:
            out.print(Text("\n" + "\n".join(sentences), style))
    print_paths(out, folder=result.folder, report=result.folder / REPORT)


def write_manoeuvre_page(result: ManoeuvreResult) -> None:
    write_page(
        result.folder / REPORT,
        "studies/manoeuvre/page.html",
        result=result,
        imo_verdict=_imo_verdict(result.limits),
        limit_headings=LIMIT_HEADINGS,
        limits=[(limit, _limit_row(limit)) for limit in result.limits],
        tables=[
            ([_HEADINGS.get(each, each.capitalize()) for each in headings], rows)
            for headings, rows in _tables(result)
        ],
        drawings=list(drawings(result)),
    )


def _imo_verdict(limits: Sequence[ImoLimit]) -> tuple[str, list[str], str]:
    """A headline, its reasons and its tone."""
    unjudged = ", ".join(limit.name for limit in limits if limit.met is None)
    notes = [f"The model does not hold for: {unjudged}."] * bool(unjudged) + [_NO_CERTIFICATE]
    if misses := _misses(limits):
        return "Limits missed", misses + notes, "fail"
    if unjudged:
        return "Not judged", notes, "invalid"
    return "Limits met", ["Every figure is within its limit, to both sides.", *notes], "pass"


def _misses(limits: Sequence[ImoLimit]) -> list[str]:
    sentences = []
    for limit in (each for each in limits if each.met is False):
        name, starboard, port, shown_limit = _limit_row(limit)
        sides = {f"{starboard} to starboard": limit.starboard, f"{port} to port": limit.port}
        past = (text for text, value in sides.items() if value is None or value > limit.limit)
        unit = " (L is the ship's length)" * (limit.unit == "L")
        sentences.append(f"{name}: {' and '.join(past)}, over the limit of {shown_limit}{unit}.")
    return sentences


def _limit_row(limit: ImoLimit) -> tuple[str, str, str, str]:
    unit, values = UNITS[limit.unit], (limit.starboard, limit.port)
    texts = {v: distinct(v, limit.limit, limit_digits=3) for v in values if v is not None}
    starboard, port = ("no value" if v is None else texts[v][0] + unit for v in values)
    shown_limit = max([decimal(limit.limit), *(text for _, text in texts.values())], key=len)
    return limit.name.capitalize(), starboard, port, shown_limit + unit


def _tables(result: ManoeuvreResult) -> Iterator[Table]:
    approaches = [(when, a) for when, a in result.figures.items() if isinstance(a, ClosestApproach)]
    if approaches:
        headings = ("closest approach", "dcpa_m", "dcpa_nm", "tcpa_s")
        yield headings, [(when, a.dcpa_m, a.dcpa_nm, a.tcpa_s) for when, a in approaches]
    rows, length_m = list(_figure_rows(result)), result.config.ship.length_m
    if length_m and any(str(name).endswith("_m") for name, _ in rows):
        yield ("figure", "value", "in lengths"), [(*row, _lengths(row, length_m)) for row in rows]
    elif rows:
        yield ("figure", "value"), rows


def _figure_rows(result: ManoeuvreResult) -> Iterator[Row]:
    for name, value in result.figures.items():
        if name == "overshoots_deg":
            yield from (
                (f"{nth}_overshoot_deg", v) for nth, v in zip(ORDINALS, value, strict=False)
            )
        elif name == "reversals_s" and value:
            yield "first_reversal_s", value[0]
        elif name == "course_stable" and value is not None:
            yield name, "yes" if value else "no"
        elif name != "met" and (value is None or isinstance(value, float)):
            yield name, value


def _lengths(row: Row, length_m: float) -> str | float:
    name, value = row
    return value / length_m if str(name).endswith("_m") and isinstance(value, float) else ""
