"""Results in the terminal. Text from users and devices is printed as text, never as markup."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import astuple
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from hil.base.text import printable
from hil.record.folder import REPORT, Result
from hil.record.summary import Grant, Summary
from hil.report.criteria import check_words, result_of

VERDICT_STYLES = {"PASS": "bold green", "FAIL": "bold red", "INVALID": "bold yellow"}
_NOT_FAILED = {"met": Text("met", "green"), "not judged": Text("not judged")}
_PIPED_WIDTH = 200  # so that a log file's lines are not folded


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which here means FAIL


def console(stderr: bool = False) -> Console:
    out = _Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not out.is_terminal:
        out.width = _PIPED_WIDTH
    return out


def figure(value: float | None) -> str:
    """About three digits, and never an exponent."""
    if value is None:
        return "none"
    decimals = sum(0 < abs(value) < size for size in (100, 10, 0.1))
    return f"{value:.{decimals}f}"


def verdict_text(verdict: str) -> Text:
    return Text(verdict, style=VERDICT_STYLES.get(verdict, "bold"))


def print_verdict(out: Console, verdict: str, reasons: Iterable[str]) -> None:
    out.print(verdict_text(verdict))
    for reason in reasons:
        if out.is_terminal:
            out.print(Padding(printable(reason), (0, 0, 0, 2), expand=False))
        else:
            out.print(f"  {printable(reason)}", soft_wrap=True)


def print_facts(out: Console, facts: Mapping[str, object]) -> None:
    """A name and a value on each line. Lines are not folded, so paths can be copied."""
    width = max(map(len, facts), default=0)
    for name, value in facts.items():
        label = Text(f"{printable(name):<{width}}  ", style="dim")
        out.print(label, printable(str(value)), sep="", soft_wrap=True)


def print_paths(out: Console, **paths: Path) -> None:
    """Those that exist, after an empty line."""
    out.print()
    print_facts(out, {name: path for name, path in paths.items() if path.exists()})


def print_table(
    out: Console, headings: Sequence[str], rows: Iterable[Sequence[str | Text]], left: int = 1
) -> None:
    """The first `left` columns are for text, and the rest for numbers."""
    table = Table(box=None, pad_edge=False, header_style="dim", show_header=any(headings))
    for index, heading in enumerate(headings):
        table.add_column(
            printable(heading), justify="left" if index < left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    out.print(table)


def print_criteria(out: Console, trial: Summary) -> None:
    rows = []
    for check in trial.criteria:
        title, value, limit, _ = check_words(check)
        word = result_of(check, trial)
        outcome = _NOT_FAILED.get(word) or Text(word.upper(), "bold red")
        rows.append((f"{title} ({check.measure})", value, limit, outcome))
    print_table(out, ("criterion", "value", "limit", ""), rows)


def print_result(out: Console, result: Result) -> None:
    print_facts(out, result.facts)
    out.print()
    print_verdict(out, result.verdict, result.reasons)
    if result.criteria:
        out.print()
        print_criteria(out, result)
    if result.measures:
        out.print()
        _print_measures(out, result.measures)
        out.print()
        _print_timing(out, result)
    print_paths(out, trial=result.folder, report=result.folder / REPORT)


def _print_measures(out: Console, measures: Mapping[str, float | None]) -> None:
    cells = [(name, figure(value)) for name, value in measures.items()]
    half = (len(cells) + 1) // 2
    for index, (name, value) in enumerate(cells[:half]):
        other, other_value = cells[half + index] if half + index < len(cells) else ("", "")
        out.print(f"{name:<23}{value:>8}     {other:<23}{other_value:>8}".rstrip())


def _print_timing(out: Console, result: Result) -> None:
    timing, link = result.timing, result.link
    rows = [("reply time", timing.reply_us)]
    if result.config["loop"]["clock"] == "realtime":
        rows.insert(0, ("tick lateness", timing.late_us))
    if timing.frame_late_us.max is not None:
        frames = [("frame lateness", timing.frame_late_us), ("write time", timing.write_us)]
        rows[:1] = [*frames, rows[0], ("lead", timing.lead_us)]
    headings = ("µs", "p50", "p99", "p99.9", "max")
    print_table(out, headings, [(name, *map(figure, astuple(each))) for name, each in rows])
    rejected = ", ".join(f"{count} {cause}" for cause, count in link.rejected.items()) or "none"
    facts = {
        "ticks": f"{result.ticks}, with {timing.overruns} overruns; "
        f"the loop took {timing.cpu_pct:g} % of a core",
        "orders": f"{link.orders}, with {link.clipped} clipped; rejected: {rejected}; "
        f"frames lost: {link.lost_frames}",
        "priority": _grant("SCHED_FIFO", timing.priority),
        "pinning": _grant("core", timing.cpu),
    }
    out.print()
    print_facts(out, {name: fact for name, fact in facts.items() if fact})


def _grant(what: str, grant: Grant) -> str:
    if grant.asked is None:
        return ""
    return f"{what} {grant.asked} {'granted' if grant.granted else f'refused: {grant.refusal}'}"
