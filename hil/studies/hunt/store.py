"""A hunt's folder. `findings/` is a suite, and each finding's trial lies beside it."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from hil.base.errors import UsageError, writing
from hil.base.toml import to_toml
from hil.config.sources import Layer, Source, Table, find, read_layer
from hil.record.folder import claim_folder, move, write_atomically, write_file
from hil.record.lock import LOCK
from hil.report.junit import JunitCase, junit_xml
from hil.studies.hunt.page import write_hunt_page
from hil.studies.hunt.result import HUNT, LABEL, Finding, HuntResult
from hil.studies.hunt.rig import OF_ONE_LOOP, SCENARIO_KEYS

FINDINGS, EARLIER = "findings", "earlier"


def split_sources(sources: Sequence[Source]) -> tuple[list[Layer], list[Layer]]:
    """The configs, and the earlier findings among them: files, or a hunt's folder."""
    configs, findings = list[Layer](), list[Layer]()
    for source in sources:
        path = find(str(source)) if isinstance(source, str | Path) else None
        if path and (path / HUNT).is_file():
            findings += findings_of_hunt(path)
        elif path and (found := _findings_in(path)):
            findings += found
        else:
            layer = read_layer(source)
            (findings if is_finding(layer) else configs).append(layer)
    return configs, findings


def findings_of_hunt(folder: Path) -> list[Layer]:
    """With those of the hunts before it, which it may have ended too early to try."""
    hunts = [folder, *sorted(folder.glob(f"{EARLIER}-*"))] if (folder / HUNT).is_file() else []
    return [finding for each in hunts for finding in _findings_in(each / FINDINGS)]


def distinct(findings: Sequence[Layer]) -> list[Layer]:
    scenarios = [scenario_of(each) for each in findings]
    return [each for n, each in enumerate(findings) if scenarios.index(scenarios[n]) == n]


def _findings_in(folder: Path) -> list[Layer]:
    return [layer for layer in map(read_layer, sorted(folder.glob("*.toml"))) if is_finding(layer)]


def is_finding(layer: Layer) -> bool:
    labels = layer.table.get("labels")
    return isinstance(labels, dict) and LABEL in labels


def scenario_of(finding: Layer) -> Table:
    """Without the ship and wiring that it was found on."""
    table = finding.table
    kept = {key: table[key] for key in ("title", "seed", "sensors", *SCENARIO_KEYS) if key in table}
    for name, keys in {"ship": ("heading_deg", "speed_kn"), "loop": OF_ONE_LOOP}.items():
        given = table[name] if isinstance(table.get(name), dict) else {}
        kept[name] = {key: value for key, value in given.items() if key in keys}
    return kept


def wiring_of(finding: Layer, named: Sequence[Source]) -> Layer:
    """Only of a file that the user has named, since it may start a program."""
    if finding.name not in map(str, named):
        raise UsageError("A folder gives only findings. Also give the config with your wiring.")
    its_own = ("title", "labels", "seed", "sensors", *SCENARIO_KEYS)
    table = {key: value for key, value in finding.table.items() if key not in its_own}
    return finding._replace(table=table)


def hunt_folder(out: Path | None) -> Path:
    return out if out and (out / HUNT).is_file() else claim_folder(out, "hunt")


def set_earlier_aside(folder: Path) -> None:
    """Nothing is overwritten: an earlier hunt moves to a folder of its own."""
    kept = [p for p in folder.iterdir() if p.name != LOCK and not p.name.startswith(EARLIER + "-")]
    if kept:
        aside = next(p for n in count(1) if not (p := folder / f"{EARLIER}-{n}").exists())
        with writing(aside):
            aside.mkdir()
            for path in sorted(kept, key=lambda path: path.name == HUNT):
                move(path, aside / path.name)


def write_finding(result: HuntResult, finding: Finding, table: Table) -> None:
    finding.config = f"{FINDINGS}/{finding.name}.toml"
    labels = table.get("labels", {}) | {LABEL: "hil hunt"}
    table = {"title": finding.sentence} | table | {"labels": labels}
    write_file(result.folder / finding.config, to_toml(table).encode())


def save(result: HuntResult, junit: Path | None, page: bool = True) -> None:
    write_atomically(result.folder / HUNT, result.as_json())
    if junit:
        whole = JunitCase("hunt", result.verdict, result.reasons, result.wall_s, result.setup)
        write_file(junit, junit_xml(whole, result.started, list(_junit_cases(result))))
    if page:
        write_hunt_page(result)


def _junit_cases(result: HuntResult) -> Iterator[JunitCase]:
    for finding in result.findings:
        output = [finding.reason, str(result.folder / finding.config)]
        yield JunitCase(finding.name, "FAIL", [finding.sentence], output=output)
    if result.verdict != "FAIL":
        yield JunitCase("scenarios", result.verdict, result.reasons, result.wall_s)
    yield from (JunitCase(what, "SKIPPED", [why]) for what, why in result.left_out.items())
