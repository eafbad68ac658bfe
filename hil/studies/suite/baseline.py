"""The file of measures that a team commits, and holds each run of its suite to."""

from pathlib import Path

import msgspec

from hil.base.errors import SettingError, UsageError
from hil.base.toml import to_toml
from hil.config.sources import read_toml
from hil.record.summary import Summary
from hil.studies.suite.result import Entry, Suite
from hil.trial.regression import (
    Task,
    Tolerances,
    check_measures,
    depends_on_length,
    figures,
    measure_of,
)

_HEAD = """\
# The measures that `hil suite --baseline` holds each trial to. Each may get worse by
# tolerance_pct of its value (of one unit, if that is more), or by its entry under [tolerance].
# [trials] says what each trial asked when it was measured.
"""


class Baseline(Tolerances, kw_only=True):
    measures: dict[str, dict[str, float]] = {}
    """By trial."""
    trials: dict[str, Task] = {}

    def check(self) -> None:
        super().check()
        for trial, held in self.measures.items():
            check_measures(f"measures.{trial}", map(measure_of, held))

    def check_alike(self, suite: Suite) -> None:
        for entry in suite.entries:
            task = self.trials.get(entry.name) if self.measures.get(entry.name) else None
            if task and entry.config and (unlike := task.differences(Task.of(entry.config))):
                raise UsageError(
                    f"The baseline's trial {entry.name} and this one have {unlike}, so their "
                    "measures cannot be compared. Write the baseline again with --update-baseline."
                )

    def begin(self, suite: Suite) -> None:
        """Add what is known before anything runs: trials that the baseline has, but not the run."""
        names = [entry.name for entry in suite.entries]
        suite.entries += [Entry(n) for n in self.measures if n not in (*names, *suite.left_out)]
        for entry in suite.entries:
            if entry.name in self.measures and not entry.config:
                fate = "was skipped" if entry.skipped else "is not in the suite"
                entry.regressions = [f"Regression: the baseline has this trial, which {fate}."]
        if unheld := [e.name for e in suite.entries if e.config and not self.measures.get(e.name)]:
            suite.baseline_notes.append(f"Not in the baseline: {', '.join(unheld)}.")

    def hold(self, entry: Entry, result: Summary) -> None:
        """Give the entry its regressions."""
        held = {} if result.verdict == "INVALID" else self.measures.get(entry.name, {})
        # A baseline that does not say how long a trial was is taken to be of the planned length.
        then = self.trials.get(entry.name) or Task.of(entry.config)
        whole = result.ending.kind == "completed"
        same_length = whole and then.duration_s == Task.of(result.config).duration_s
        entry.not_compared = [] if same_length else list(filter(depends_on_length, held))
        entry.not_compared += [c.name for c in result.criteria if c.known_to_be and c.name in held]
        now = figures(result)
        found = (
            self.regression(name, value, now.get(name))
            for name, value in held.items()
            if name not in entry.not_compared
        )
        entry.regressions = [f"Regression: {sentence}" for sentence in found if sentence]

    def updated(self, suite: Suite) -> str:
        """The file with this run's measures. Tolerances stay, and so do trials left out.

        A trial that the file has gains no measure, since the user may have deleted it.
        """
        measures = {name: held for name, held in self.measures.items() if name in suite.left_out}
        trials = {name: task for name, task in self.trials.items() if name in measures}
        for entry in suite.entries:
            if entry.result:
                trials[entry.name] = Task.of(entry.result.config)
                now = figures(entry.result)
                held = self.measures.get(entry.name, now)
                measures[entry.name] = {k: v for k, v in now.items() if k in held and v is not None}
        tables = {
            "measures": dict(sorted(measures.items())),
            "trials": dict(sorted(trials.items())),
        }
        return _HEAD + to_toml(msgspec.to_builtins(msgspec.structs.replace(self, **tables)))


def read_baseline(path: Path, updating: bool) -> Baseline:
    advice = "Write it from a good run, by adding --update-baseline."
    if not path.exists():
        if updating:
            return Baseline()
        raise UsageError(f"{path}: no such baseline. {advice}")
    try:
        baseline = Baseline.of(read_toml(path, str(path)))
    except SettingError as error:
        raise SettingError(error.key, error.problem, str(path)) from None
    if not updating and not any(baseline.measures.values()):
        raise UsageError(f"{path} has no measures. {advice}")
    return baseline
