from pathlib import Path

import click

from hil.cli import options
from hil.cli.run import print_and_exit, run_with_progress
from hil.studies.rerun.consent import config_to_rerun


@click.command()
@options.folder
@options.port
@options.sets
@options.out
@options.labels
@options.as_json
@click.option("--allow-command", is_flag=True, help="Run the programs that the trial names.")
@click.option("--allow-port", is_flag=True, help="Open the ports that the trial names.")
def command(
    folder: Path,
    port: str | None,
    sets: tuple[str, ...],
    out: Path | None,
    labels: tuple[str, ...],
    as_json: bool,
    allow_command: bool,
    allow_port: bool,
) -> None:
    """Repeat a stored trial, with its seed and with what a person did during it.

    A trial that starts a program (link.command or link.reset) runs only with --allow-command. One
    that opens any port but the loopback needs that port given again, or --allow-port. Without
    them it shows what it would start, open and send. The exit codes are those of `hil run`.

    \b
    Example:
      hil rerun trials/2026-03-02_101500 --port /dev/ttyUSB0
    """
    config = config_to_rerun(
        folder,
        options.label_layer(labels),
        port=port,
        sets=sets,
        allow_command=allow_command,
        allow_port=allow_port,
        say=lambda text: click.echo(text, err=True),
    )
    print_and_exit(run_with_progress(config, out), as_json)
