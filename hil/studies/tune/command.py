import math
import sys
from collections.abc import Iterator
from dataclasses import asdict

import click

from hil.base.json_text import json_text
from hil.base.toml import to_toml
from hil.cli import options, say
from hil.report.terminal import figure
from hil.studies.tune.corner_cases import TURNS_DEG, TuningFigures
from hil.studies.tune.search import Tuning, tune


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
    help="How many percent the real K and T may differ from the config's.",
)
@options.as_json
def command(configs: tuple[str, ...], sets: tuple[str, ...], spread: float, as_json: bool) -> None:
    """Propose gains for a ship and gear, and print them as a config.

    The law is order = kp·e + ki·∫e dt − kd·r. If the config has waves or gusts, the gains also
    keep the rudder's travel low. The exit code is 1 if no gains were found with which every ship
    within --spread settles.

    \b
    Example:
      hil tune mariner --spread 20 > tuned.toml
    """
    tuning = tune(*configs, sets=sets, spread_pct=spread)
    printed = json_text(tuning.as_json()) if as_json else _gains_config(tuning).encode()
    click.echo(printed, nl=False)
    if not tuning.settles:
        say(
            "No gains were found with which every ship within --spread settles after every turn. "
            "These are the best. Try a smaller --spread, or a faster gear."
        )
        sys.exit(1)


def _gains_config(tuning: Tuning) -> str:
    """Under comments that set the gains beside the default rule's."""
    head = "".join(f"# {line}".rstrip() + "\n" for line in _comments(tuning))
    return f"{head}\n{to_toml(tuning.config)}"


def _comments(tuning: Tuning) -> Iterator[str]:
    spread = [f"{key} from {low:.4g} to {high:.4g}" for key, (low, high) in tuning.spread.items()]
    yield "Gains for order = kp*e + ki*integral(e) - kd*r, in degrees and seconds."
    yield f"The worst case is taken over {' and '.join(spread)}."
    if tuning.wave_filter:
        yield "In this sea the law needs a wave filter. Both sets of gains were tried with one."
    yield ""
    yield f"{'':<28}{'tuned':>20}{'default rule':>20}"
    yield f"{'':<28}" + f"{'nominal':>10}{'worst':>10}" * 2
    proposals = tuning.tuned, tuning.rule
    for name in ("kp", "ki", "kd"):
        yield f"{name:<28}" + "".join(f"{getattr(p.gains, name):>10.3g}{'':10}" for p in proposals)
    columns = [_named(figures) for each in proposals for figures in (each.nominal, each.worst)]
    for name in columns[0]:
        values = [column[name] for column in columns]
        if any(value is not None for value in values):
            yield f"{name:<28}" + "".join(f"{_cell(value):>10}" for value in values)
    seas = [asdict(each.sea) for each in proposals if each.sea]
    for name in seas[0] if seas else ():
        label = f"{name}{'/min' * ('travel' in name)}, sea"
        yield f"{label:<28}" + "".join(f"{_cell(sea[name]):>10}{'':10}" for sea in seas)


def _cell(value: float | None) -> str:
    return figure(None if value is None or math.isnan(value) else value)


def _named(figures: TuningFigures) -> dict[str, float | None]:
    steps = {
        f"{name}, {turn:g} deg turn": getattr(figures, name)[index]
        for index, turn in enumerate(TURNS_DEG)
        for name in ("overshoot_deg", "rise_s", "settling_s")
    }
    return asdict(figures.margins) | steps | {"helm_rms_deg": figures.helm_rms_deg}
