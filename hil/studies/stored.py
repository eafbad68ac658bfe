"""The config of a stored trial. A folder may come from anyone, so its programs need consent."""

import copy
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hil.base.errors import UsageError
from hil.base.text import printable
from hil.config.goals import FINAL_MEASURES
from hil.config.load import load_with_origins
from hil.config.model import Config
from hil.config.sources import Layer
from hil.record.folder import SUMMARY, Result, load


def stored_layer(result: Result) -> Layer:
    config = copy.deepcopy(result.config)
    # A trial that was not asked to settle keeps its verdict.
    with suppress(AttributeError, TypeError):  # the loader names what is wrong with it
        for name in FINAL_MEASURES:
            given = config.get("criteria", {}).get(name) or []
            for limit in given if isinstance(given, list) else [given]:
                if limit.keys().isdisjoint(("from_s", "to_s")):
                    limit.setdefault("settled", False)
    return Layer(str(result.folder / SUMMARY), config)


def config_to_rerun(
    folder: Path,
    *layers: Layer,
    port: str | None = None,
    sets: Iterable[str] = (),
    allow_command: bool = False,
) -> Config:
    stored = stored_layer(load(folder))
    config, origins = load_with_origins(stored, *layers, port=port, sets=sets)
    programs = [
        f"  {key}: {printable(shlex.join(program))}"
        for key, program in (
            ("link.command", config.link.command),
            ("link.reset", config.link.reset),
        )
        if isinstance(program, list) and program and origins.get(key) != "--set"
    ]
    if programs and not allow_command:
        advice = "Nothing was run. If you trust that, add --allow-command."
        raise UsageError("\n".join([f"{folder} would start:", *programs, advice]))
    return config
