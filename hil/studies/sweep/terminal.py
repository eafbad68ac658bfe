"""A sweep in the terminal."""

import click

from hil.base.json_text import json_text
from hil.base.text import printable
from hil.record.folder import REPORT
from hil.record.summary import EXIT_CODES
from hil.report.terminal import console, print_facts, print_table, verdict_text
from hil.studies.sweep.run import SweepResult
from hil.studies.sweep.store import RESULTS
from hil.studies.sweep.words import meaning_of_pass, method


def print_sweep(sweep: SweepResult, as_json: bool) -> None:
    plan, done = sweep.plan, sweep.verdicts.total()
    config = plan.first_config()
    lead, limits = meaning_of_pass(plan, config)
    files = {"results": sweep.folder / RESULTS, "report": sweep.folder / REPORT}
    written = {name: str(path) for name, path in files.items() if path.exists()}
    counts = {verdict: sweep.verdicts[verdict] for verdict in EXIT_CODES}
    if as_json:
        summary = {"complete": sweep.complete, "runs": plan.runs, "verdicts": counts}
        summary |= {"method": method(plan, config), "criteria": limits, **written}
        return click.echo(json_text(summary), nl=False)
    out = console()
    resumed = f"; {sweep.resumed_at:,} were done before" if sweep.resumed_at else ""
    runs = f"{plan.runs:,}{', drawn at random' if plan.samples else ''}{resumed}"
    print_facts(out, {axis.key: axis.describe() for axis in plan.axes} | {"runs": runs})
    out.print(f"\n{method(plan, config)}\n{lead}")
    for limit in limits:
        out.print(f"  {printable(limit)}")
    out.print()
    rows = [(verdict_text(word), f"{n:,}", f"{n / done:.1%}") for word, n in counts.items() if n]
    if rows:
        print_table(out, ("", "", ""), rows)
        out.print("results.csv says why each is INVALID.\n" if counts["INVALID"] else "")
    print_facts(out, written)
    if not sweep.complete:
        out.print(
            f"\nInterrupted after {done:,} runs, which are saved. "
            f"To go on, give the same command with --out {printable(str(sweep.folder))}.",
            soft_wrap=True,
        )
