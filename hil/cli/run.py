import json
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NoReturn

import click

from hil.base.toml import to_toml
from hil.cli import leave, options
from hil.cli.progress import Progress
from hil.config.model import Config
from hil.config.sources import DEFAULT_PRESET, Layer
from hil.record.folder import Result, summary_json
from hil.report.terminal import console, print_result
from hil.trial.caller import label_layer
from hil.trial.control import Control, Watcher
from hil.trial.load import load_with_origins
from hil.trial.prompts import Prompter
from hil.trial.run import run_trial
from hil.trial.workers import Workers


@click.command()
@options.configs
@options.trial
@click.option("--live", is_flag=True, help="Serve a page to watch and steer the trial from.")
@options.count("--live-port", "The same, on this TCP port.", 1, 65535)
@click.option("--dry-run", is_flag=True, help="Print the resolved config, and run nothing.")
def command(
    configs: tuple[str, ...],
    out: Path | None,
    labels: tuple[str, ...],
    as_json: bool,
    live: bool,
    live_port: int | None,
    dry_run: bool,
    **changes: Any,
) -> None:
    """Run one trial. A CONFIG is a TOML file or a preset; later ones override earlier ones.

    The exit code is 0 for PASS, 1 for FAIL, 2 for a wrong config, 3 for INVALID and 130 when
    interrupted.

    \b
    Example:
      hil run mariner wiring.toml --port /dev/ttyUSB0 --set loop.rate_hz=10
    """
    page_port = live_port or (0 if live else None)
    attended = Layer("--live", {} if page_port is None else {"attended": True})
    layers = (*(configs or [DEFAULT_PRESET]), label_layer(labels), attended)
    config, origins = load_with_origins(*layers, **changes)
    if dry_run and as_json:
        click.echo(json.dumps(config.as_layer(), indent=2))
    elif dry_run:
        click.echo(to_toml(config.as_layer(), origins).encode(), nl=False)
    else:
        result = run_with_progress(config, out, live_port=page_port)
        print_and_exit(result, as_json)


def run_with_progress(
    config: Config,
    out: Path | None,
    workers: Workers | None = None,
    control: Control | None = None,
    watcher: Watcher | None = None,
    live_port: int | None = None,
) -> Result:
    """With a `live_port` it serves the live page; 0 takes any free one."""
    control, live = control or Control(), live_port is not None
    with ExitStack() as stack:
        progress = stack.enter_context(Progress())
        prompter = Prompter(control, progress.say, has_page=live)
        watchers: list[Watcher] = [progress, prompter, watcher or Watcher()]
        if live_port is not None:
            from hil.live.server import serve

            page = stack.enter_context(serve(config, control, live_port))
            progress.say(f"Live page: {page.address}")
            watchers.append(page)
        return run_trial(
            config, out, control=control, watchers=watchers, live=live, workers=workers
        )


def print_and_exit(result: Result, as_json: bool) -> NoReturn:
    with suppress(OSError):  # the verdict is stored, and stands whoever is reading
        if as_json:
            click.echo(summary_json(result), nl=False)
        else:
            print_result(console(), result)
    leave(result.exit_code)
