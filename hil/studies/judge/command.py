import copy
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import click
from msgspec.structs import replace

from hil.base.errors import SettingError, UsageError
from hil.cli import options
from hil.config.sources import Layer, Source, command_line_layer, read_layer
from hil.record.folder import SUMMARY, Result, load, summary_json
from hil.record.samples import Samples
from hil.record.summary import EXIT_CODES, FRAME_COLUMNS, Ending
from hil.report.terminal import console, print_criteria, print_facts, print_verdict
from hil.trial.assess import assess
from hil.trial.build import log_columns
from hil.trial.load import load_with_origins
from hil.verdict.limits import FINAL_MEASURES, awaited_sentences, judged_states


@click.command()
@options.folder
@options.configs
@options.sets
@options.as_json
def command(folder: Path, configs: tuple[str, ...], sets: tuple[str, ...], as_json: bool) -> None:
    """Hold a stored trial to new criteria, which are layered over its own. It stays unchanged.

    The exit code is 0 for PASS, 1 for FAIL, 2 for a wrong config and 3 for INVALID.

    \b
    Example:
      hil judge trials/2026-03-02_101500 stricter.toml
    """
    stored = load(folder)
    result = judge_again(stored, *configs, sets=sets)
    if as_json:
        click.echo(summary_json(result), nl=False)
    else:
        out = console()
        print_verdict(out, result.verdict, result.reasons)
        if result.criteria and result.verdict != "INVALID":
            out.print()
            print_criteria(out, result)
        out.print()
        print_facts(out, {"trial": folder, "stored verdict": f"{stored.verdict}, which stays"})
    sys.exit(EXIT_CODES[result.verdict])


def judge_again(stored: Result, *sources: Source, sets: Iterable[str] = ()) -> Result:
    """The new criteria are layers over the trial's own."""
    layers = [*map(read_layer, sources), command_line_layer(sets)]
    _check_only_criteria(layers)
    own = _on_its_own_terms(stored)
    config = load_with_origins(own, *layers, run_ship=False).config
    as_run = load_with_origins(own, run_ship=False).config
    if config.probe and config.ship.program():
        raise UsageError("Margins need the ship's FMU to run. Use `hil rerun --allow-command`.")
    listened_for = awaited_sentences(as_run.criteria)
    # Without a column, its criteria would have no value, and the autopilot would get the blame.
    logged = log_columns(as_run)
    pushed = "push_deg" in (stored.config.get("probe") or {})  # earlier releases did not push
    later = ("wave_elevation_m", "waves_", *FRAME_COLUMNS)  # nor log these, which no limit reads
    needed = (name for name in logged if not name.startswith(later))
    stored.require_columns(name for name in needed if pushed or name != "push_deg")
    unlogged = judged_states(config.criteria) - {*logged}
    if unlogged and stored.ticks and stored.link.state_changes is None:
        raise UsageError(f"{stored.folder} did not log {min(unlogged)}. Run it again: `hil rerun`.")
    samples = _renumbered(stored.samples, listened_for, awaited_sentences(config.criteria))
    summary = replace(stored, config=config.as_layer())
    if stored.verdict == "INVALID" and stored.ending.kind == "completed":
        # Whatever the cause was, no criterion mends it.
        code = next(iter(stored.codes), "")
        summary.ending = Ending("invalid", tuple(stored.reasons[:1]), code=code)
    return Result.of(assess(config, summary, samples), stored.folder)


def _on_its_own_terms(stored: Result) -> Layer:
    """A trial that was not asked to settle, as none of release 0.1.0 was, keeps its verdict."""
    config = copy.deepcopy(stored.config)
    with suppress(AttributeError, TypeError):  # the loader names what is wrong with it
        for name in FINAL_MEASURES:
            given = config.get("criteria", {}).get(name) or []
            for limit in given if isinstance(given, list) else [given]:
                if limit.keys().isdisjoint(("from_s", "to_s")):
                    limit.setdefault("settled", False)
    return Layer(str(stored.folder / SUMMARY), config)


def _check_only_criteria(layers: Sequence[Layer]) -> None:
    for layer in layers:
        for key in layer.table:
            if key.lower() != "criteria":
                problem = (
                    "is not under [criteria], and a stored trial can only be given new criteria. "
                    "Remove it, or run the trial again with `hil rerun`."
                )
                raise SettingError(key, problem, layer.name)
    if not any(table for layer in layers for table in layer.table.values()):
        raise UsageError(
            "There are no new criteria. Give a file with a [criteria] table, or use --set, as in "
            "--set criteria.overshoot_deg.max=2."
        )


def _renumbered(samples: Samples, listened_for: Sequence[str], wanted: Sequence[str]) -> Samples:
    """The `heard_` columns, in the order of the new criteria."""
    renumbered = dict(samples)
    for number, sentence in enumerate(wanted, 1):
        if sentence not in listened_for:
            raise SettingError(
                "criteria.reaction_s",
                f"the trial did not listen for {sentence!r}. Run it again with this criterion.",
            )
        if samples:
            renumbered[f"heard_{number}"] = samples[f"heard_{listened_for.index(sentence) + 1}"]
    return renumbered
