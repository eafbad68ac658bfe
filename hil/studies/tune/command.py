import sys

import click

from hil.base.json_text import json_text
from hil.cli import options, say
from hil.studies.tune.gains_file import gains_config
from hil.studies.tune.search import tune


@click.command()
@options.configs
@options.sets
@click.option(
    "--spread",
    type=click.FloatRange(0, 80),
    callback=options.finite,
    default=30.0,
    show_default=True,
    metavar="PCT",
    help="How far K and T may each be from the config's, either way.",
)
@options.as_json
def command(configs: tuple[str, ...], sets: tuple[str, ...], spread: float, as_json: bool) -> None:
    """Propose gains for a ship and gear, and print them as a config.

    The law is order = kp·e + ki·∫e dt − kd·r. The exit code is 1 if no gains were found with
    which every ship of the spread settles.

    \b
    Example:
      hil tune mariner --spread 20 > tuned.toml
    """
    tuning = tune(*configs, sets=sets, spread_pct=spread)
    click.echo(json_text(tuning.as_json()) if as_json else gains_config(tuning), nl=False)
    if not tuning.settles:
        say(
            "No gains were found with which every ship of the spread settles after every turn. "
            "These came nearest. Try a smaller --spread, or a faster gear."
        )
        sys.exit(1)
