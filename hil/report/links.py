"""Where a trial's folder lies: the pages that its own links to, and what its suite made of it."""

from contextlib import suppress
from pathlib import Path

import msgspec

from hil.record.folder import REPORT, SUITE, SUMMARY, Result, read_json, write_atomically
from hil.record.summary import Verdict
from hil.record.twin import TWIN
from hil.report.pages import INDEX, link_to
from hil.report.reasons import current_reasons

MARGINS_PAGE = "margins.html"
STANDING = "standing.json"
ONLY_REGRESSED = "The trial met its own limits, but it is worse than the baseline of its suite."
_PARENTS = {  # by the file that marks the folder
    SUITE: ("Suite", INDEX),
    "hunt.json": ("Hunt", INDEX),
    "margins.json": ("Stability margins", REPORT),
}


class Standing(msgspec.Struct, omit_defaults=True):
    """How a suite counts one of its trial folders."""

    regressions: tuple[str, ...] = ()
    replaced: bool = False


class _SuiteTrial(msgspec.Struct):
    folder: str | None = None
    regressions: tuple[str, ...] = ()
    earlier: list[str] = []


def standings(suite_folder: Path) -> dict[str, Standing]:
    """By folder, for those where the trial's own verdict is not all that counts."""
    trials = []
    with suppress(OSError, ValueError, msgspec.MsgspecError):  # it is no suite's folder
        trials = msgspec.convert(read_json(suite_folder / SUITE).get("trials"), list[_SuiteTrial])
    replaced = {name: Standing(replaced=True) for trial in trials for name in trial.earlier}
    return replaced | {
        t.folder: Standing(t.regressions) for t in trials if t.folder and t.regressions
    }


def store_standing(folder: Path, standing: Standing | None) -> None:
    """Regressions are copied to the trial's own folder, which may be taken out of its suite."""
    if standing and standing.regressions:
        write_atomically(folder / STANDING, msgspec.json.encode(standing) + b"\n")
    elif not standing:  # a replaced attempt stays as it was
        (folder / STANDING).unlink(missing_ok=True)


def _standing_of(folder: Path) -> Standing:
    if standing := standings(folder.parent).get(folder.name):
        return standing
    with suppress(OSError, ValueError, msgspec.MsgspecError):  # most trials have no copy
        return msgspec.convert(read_json(folder / STANDING), Standing)
    return Standing()


def verdict_in_suite(trial: Result) -> tuple[Verdict, list[str]]:
    """With its reasons. A trial that passed is a FAIL in a suite whose baseline it misses."""
    reasons, standing = current_reasons(trial), _standing_of(trial.folder.resolve())
    regressions = standing.regressions
    if standing.replaced:
        return trial.verdict, ["This attempt does not count in its suite any more.", *reasons]
    if regressions and trial.passed:
        return "FAIL", [ONLY_REGRESSED, *regressions, *reasons[1:]]
    return trial.verdict, [*reasons, *regressions]


def page_links(own: Path) -> dict[str, str]:
    """Words and addresses, for a page in a trial's folder. That of its study may come later."""
    folder, own_page = own.parent.resolve(), own.name
    pages = {
        words: folder.parent / page
        for marker, (words, page) in _PARENTS.items()
        if (folder.parent / marker).is_file()
    }
    if folder.name == TWIN and (folder.parent / SUMMARY).is_file():
        pages["First run"] = folder.parent / REPORT
    if own_page != REPORT:
        pages["Trial report"] = folder / REPORT
    for words, page in (("Stability margins", MARGINS_PAGE), ("Twin run", f"{TWIN}/{REPORT}")):
        if page != own_page and (folder / page).is_file():
            pages.setdefault(words, folder / page)
    return {words: link_to(page, folder) for words, page in pages.items()}


def link_to_trial(trial_folder: Path, page_folder: Path) -> str:
    """To its report, or to its summary if it has none."""
    page = REPORT if (trial_folder / REPORT).exists() else SUMMARY
    return link_to(trial_folder / page, page_folder)
