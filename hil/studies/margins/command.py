import sys
from pathlib import Path

import click

from hil.cli import options
from hil.cli.run import run_with_progress
from hil.config.presets import DEFAULT_PRESET
from hil.report.terminal import console
from hil.studies.margins.page import margins_json, print_margins
from hil.studies.margins.study import measure_margins


@click.command()
@options.configs
@options.port
@options.sets
@options.out
@options.labels
@options.as_json
def command(
    configs: tuple[str, ...],
    port: str | None,
    sets: tuple[str, ...],
    out: Path | None,
    labels: tuple[str, ...],
    as_json: bool,
) -> None:
    """Measure the stability margins of an autopilot, knowing nothing of its law.

    The ship holds its course while a small multisine is added to the rudder order. In real time
    that takes about three minutes on the default ship.

    The exit code is 0 for a stable loop that meets its criteria, 1 for one that is unstable or
    misses one, 2 for a wrong config, and 3 when the margins could not be measured.

    \b
    Example:
      hil margins mariner --port /dev/ttyUSB0 --set criteria.phase_margin_deg.min=45
    """
    layers = (*(configs or [DEFAULT_PRESET]), options.label_layer(labels))
    result = measure_margins(
        *layers,
        port=port,
        sets=sets,
        out=out,
        run=run_with_progress,
        say=lambda text: click.echo(text, err=True),
    )
    if as_json:
        click.echo(margins_json(result), nl=False)
    else:
        print_margins(console(), result)
    sys.exit(result.trial.exit_code)
