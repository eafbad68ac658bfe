"""A suite in the terminal: its table, or its procedure."""

from rich.console import Console

from hil.base.text import printable
from hil.report.terminal import print_facts, print_paths, print_table, print_verdict, verdict_text
from hil.studies.suite.result import INDEX, RECORD, SuiteResult
from hil.studies.suite.words import limits, may_run_on, procedure, remark


def print_suite(out: Console, suite: SuiteResult) -> None:
    print_facts(out, suite.rig)
    out.print()
    rows = [
        (entry.name, verdict_text(entry.outcome), " ".join([remark(entry), *entry.notes]))
        for entry in suite.entries
    ]
    print_table(out, ("trial", "verdict", "why, or the nearest limit"), rows, left=3)
    out.print()
    print_verdict(out, suite.verdict, suite.reasons)
    print_paths(out, index=suite.folder / INDEX, record=suite.folder / RECORD)


def print_procedure(out: Console, suite: SuiteResult) -> None:
    print_facts(out, {k.replace("_", " "): v for k, v in suite.shared("report").items() if v})
    print_facts(out, suite.rig)
    for number, entry in enumerate(suite.entries, 1):
        heading = f"{entry.title} ({entry.name})" if entry.title else entry.name
        out.print(f"\n{number}. {printable(heading)}", style="bold")
        rows = [("requirement", entry.requirement), ("SKIPPED", entry.skipped)]
        rows += _under("procedure", entry.config.get("procedure", "").splitlines())
        rows += [(f"at {time}", words) for time, words in procedure(entry)]
        rows += _under("must meet", limits(entry))
        print_table(out, ("", ""), [(f"   {a:<11}", b) for a, b in rows if b], left=2)
    loops = [entry.config["loop"] for entry in suite.entries if entry.config]
    minutes = sum(loop["duration_s"] for loop in loops) / 60
    more = ", or more if they run on" if any(map(may_run_on, loops)) else ""
    out.print(f"\nTrials to run: {len(loops)}, with {minutes:.1f} min of ship time{more}.")


def _under(label: str, lines: list[str]) -> list[tuple[str, str]]:
    return [("" if index else label, line) for index, line in enumerate(lines)]
