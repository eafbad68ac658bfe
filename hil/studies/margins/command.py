import sys
from typing import Any

import click

from hil.cli import options, say
from hil.cli.run import run_with_progress
from hil.report.terminal import console
from hil.studies.margins.page import print_margins
from hil.studies.margins.study import margins


@click.command()
@options.configs
@options.trial
def command(configs: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Measure the stability margins of an autopilot, without knowing its control law.

    The ship holds its course while a small test signal is added to the rudder order. In real time
    that takes about three minutes on the default ship.

    The exit code is 0 for a stable loop that meets its criteria, 1 for one that is unstable or
    misses one, 2 for a wrong config, and 3 when the margins could not be measured.

    \b
    Example:
      hil margins mariner --port /dev/ttyUSB0 --set criteria.phase_margin_deg.min=45
    """
    result = margins(*configs, run=run_with_progress, say=say, **given)
    if as_json:
        click.echo(result.as_json(), nl=False)
    else:
        print_margins(console(), result)
    sys.exit(result.trial.exit_code)
