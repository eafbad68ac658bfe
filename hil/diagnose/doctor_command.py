import sys

import click

from hil.base.json_text import json_text
from hil.cli import options
from hil.diagnose.doctor import RATES_HZ, HostReport, RateResult, examine_host
from hil.report.terminal import console, figure, print_facts, print_table

HEADINGS = ("rate", "priority", "late p50 µs", "p99", "max", "overruns", "core", "")


@click.command()
@click.option(
    "--rate",
    "rates_hz",
    type=click.FloatRange(0.1, 100_000),
    multiple=True,
    default=RATES_HZ,
    metavar="HZ",
    help="A rate to try, in place of the usual five. May be repeated.",
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    metavar="S",
    help="How long to run each rate; 1 if not given. Rare delays show only in longer runs.",
)
@options.sets
@options.as_json
def command(
    rates_hz: tuple[float, ...], seconds: float, sets: tuple[str, ...], as_json: bool
) -> None:
    """Measure which loop rates this computer can hold, and say how to improve them.

    It runs a short trial at each rate against the built-in emulator. The exit code is 0 if the
    lowest rate held, and 3 if not.

    \b
    Example:
      hil doctor --rate 1000 --seconds 60 --set loop.cpu=1
    """
    report = examine_host(rates_hz, seconds, sets, show=_show_progress)
    if as_json:
        click.echo(json_text(report), nl=False)
    else:
        _print(report, seconds)
    sys.exit(0 if report.holds_hz else 3)


def _show_progress(run: RateResult) -> None:
    if sys.stderr.isatty():
        click.echo(f"Measured {run.rate_hz:g} Hz …\r", nl=False, err=True)


def _print(report: HostReport, seconds: float) -> None:
    out, host = console(), report.host
    print_facts(out, {"computer": f"{host['system']}, {host['machine']}, {host['cores']} cores"})
    out.print()
    print_table(out, HEADINGS, map(_row, report.runs), left=0)
    out.print()
    held = f"loop rates up to {report.holds_hz:g} Hz" if report.holds_hz else "none of these rates"
    out.print(f"This computer holds {held}, in runs of {seconds:g} s.", style="bold")
    for advice in report.advice:
        out.print(f"- {advice}", soft_wrap=True)


def _row(run: RateResult) -> list[str]:
    late = run.late_us
    return [
        f"{run.rate_hz:g} Hz",
        f"FIFO {run.priority.asked}" if run.priority.granted else "normal",
        *map(figure, (late.p50, late.p99, late.max)),
        f"{run.overrun_pct:.2f} %",
        f"{run.cpu_pct:.0f} %",
        "holds" if run.holds else "too late",
    ]
