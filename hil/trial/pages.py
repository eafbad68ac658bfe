"""All the pages in a trial's folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from hil.base.errors import SettingError, UsageError
from hil.config.model import Config
from hil.config.sources import Layer
from hil.record.folder import SUMMARY, Result, load, reading_config
from hil.record.twin import TWIN
from hil.report.trial import write_report
from hil.trial.assess import probe_study
from hil.trial.load import load_with_origins


def write_pages(config: Config | None, result: Result, script_folder: Path | None) -> Path:
    """The report comes last, since it links to the others."""
    if config and config.probe:
        probe_study().write_page(config, result, script_folder)
    return write_report(result, script_folder)


def remake_pages(result: Result, script_folder: Path | None = None) -> Path:
    """Of a stored trial, and of its twin run. Nothing that the folder names is run."""
    if result.twin:
        remake_pages(load(inside(result.folder, TWIN)), script_folder)
    with reading_config(result):
        return write_pages(probed_config(result), result, script_folder)


def probed_config(result: Result) -> Config | None:
    """For margins. There is none if the ship needs a program, or a plug-in that is missing."""
    if result.config.get("probe"):
        with suppress(SettingError):
            layer = Layer(str(result.folder / SUMMARY), result.config)
            config = load_with_origins(layer, run_ship=False).config
            return None if config.ship.program() else config
    return None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Around code that takes a study's stored file as it is."""
    try:
        yield
    except (
        OSError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        msgspec.MsgspecError,
    ) as error:
        raise UsageError(f"{path} cannot be read ({error}). Restore it from a copy.") from error


def inside(folder: Path, name: str) -> Path:
    """A path that a stored file names. It may come from anyone, so it must not lead elsewhere."""
    path = folder / name
    if folder.resolve() not in path.resolve().parents:
        raise UsageError(f"{path} is outside {folder}. Put a copy in its place.")
    return path
