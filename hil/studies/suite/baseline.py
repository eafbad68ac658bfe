"""The file of measures that a team commits, and holds each run of its suite to."""

from pathlib import Path

import msgspec

from hil.base.errors import SettingError, UsageError
from hil.base.toml import to_toml
from hil.config.sources import read_toml
from hil.record.summary import Summary
from hil.studies.suite.result import SuiteEntry, SuiteResult
from hil.trial.regression import KNOWN, Tolerances, TrialFigure, TrialTask, check_measures, figures

_HEAD = """\
# The measures that `hil suite --baseline` holds each trial to. Each may get worse by
# tolerance_pct of its value (of one unit, if that is more), or by its entry under [tolerance].
# [trials] says what each trial asked when it was measured.
"""


class Baseline(Tolerances, kw_only=True):
    measures: dict[str, dict[str, float]] = {}
    """By trial."""
    trials: dict[str, TrialTask] = {}

    def check(self) -> None:
        super().check()
        for trial, held in self.measures.items():
            # In this file a key is a measure, and then any window of it.
            check_measures(f"measures.{trial}", (key.partition(" ")[0] for key in held))

    def check_alike(self, suite: SuiteResult) -> None:
        for entry in suite.entries:
            task = self.trials.get(entry.name) if self.measures.get(entry.name) else None
            if task and entry.config and (unlike := task.differences(TrialTask.of(entry.config))):
                raise UsageError(
                    f"The baseline's trial {entry.name} and this one have {unlike}, so their "
                    "measures cannot be compared. Write the baseline again with --update-baseline."
                )

    def begin(self, suite: SuiteResult) -> None:
        """Add what is known before anything runs: trials that the baseline has, but not the run."""
        names = [entry.name for entry in suite.entries]
        suite.entries += [
            SuiteEntry(n) for n in self.measures if n not in (*names, *suite.left_out)
        ]
        for entry in suite.entries:
            if entry.name in self.measures and not entry.config:
                fate = "was skipped" if entry.skipped else "is not in the suite"
                entry.regressions = [f"Regression: the baseline has this trial, which {fate}."]
        if unheld := [e.name for e in suite.entries if e.config and not self.measures.get(e.name)]:
            suite.baseline_notes.append(f"Not in the baseline: {', '.join(unheld)}.")

    def hold(self, entry: SuiteEntry, result: Summary) -> None:
        """Give the entry its regressions."""
        held = {} if result.verdict == "INVALID" else self.measures.get(entry.name, {})
        # A baseline that does not say how long a trial was is taken to be of the planned length.
        then = self.trials.get(entry.name) or TrialTask.of(entry.config)
        whole = result.ending.kind == "completed"
        same_length = whole and then.duration_s == TrialTask.of(result.config).duration_s
        # A window that the trial no longer has is a regression at any length.
        now = {name: TrialFigure(name, name, None, name not in KNOWN) for name in held}
        now |= figures(result)
        entry.not_compared = [n for n in held if now[n].depends_on_length and not same_length]
        entry.not_compared += [c.name for c in result.criteria if c.known_to_be and c.name in held]
        found = (self.regression(held[n], now[n]) for n in held if n not in entry.not_compared)
        entry.regressions = [f"Regression: {sentence}" for sentence in found if sentence]

    def updated(self, suite: SuiteResult) -> str:
        """The file with this run's measures. Tolerances stay, and so do trials left out.

        A trial that the file has gains no measure, since the user may have deleted it.
        """
        measures = {name: held for name, held in self.measures.items() if name in suite.left_out}
        trials = {name: task for name, task in self.trials.items() if name in measures}
        for entry in suite.entries:
            if entry.result:
                trials[entry.name] = TrialTask.of(entry.result.config)
                now = {name: figure.value for name, figure in figures(entry.result).items()}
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
