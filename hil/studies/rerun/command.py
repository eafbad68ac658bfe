from pathlib import Path
from typing import Any

import click

from hil.cli import options, say
from hil.cli.run import print_and_exit, run_with_progress
from hil.studies.rerun.consent import config_to_rerun
from hil.trial.caller import label_layer


@click.command()
@options.folder
@options.trial
@click.option("--allow-command", is_flag=True, help="Run the programs that the trial names.")
@click.option("--allow-port", is_flag=True, help="Open the ports that the trial names.")
def command(
    folder: Path, out: Path | None, labels: tuple[str, ...], as_json: bool, **given: Any
) -> None:
    """Repeat a stored trial, with its seed and with what a person did during it.

    A trial that starts a program (link.command or link.reset) runs only with --allow-command. One
    that opens any port but the loopback needs that port given again, or --allow-port. Without
    them it shows what it would start, open and send. The exit codes are those of `hil run`.

    \b
    Example:
      hil rerun trials/2026-03-02_101500 --port /dev/ttyUSB0
    """
    config = config_to_rerun(folder, label_layer(labels), say=say, **given)
    print_and_exit(run_with_progress(config, out), as_json)
