"""The file of measures that a team commits, and holds each run of its suite to."""

from pathlib import Path

import msgspec

from hil.base.errors import SettingError, UsageError
from hil.base.toml import to_toml
from hil.config.sources import read_toml
from hil.record.suite import Entry, Suite
from hil.record.summary import Summary
from hil.studies.regression import Tolerances, check_measures, figures, measure_of

_HEAD = """\
# The measures that `hil suite --baseline` holds each trial to. Each may get worse by
# tolerance_pct of its value (of one unit, if that is more), or by its entry under [tolerance].
"""


class Baseline(Tolerances, kw_only=True):
    measures: dict[str, dict[str, float]] = {}
    """By trial."""

    def check(self) -> None:
        super().check()
        for trial, held in self.measures.items():
            check_measures(f"measures.{trial}", map(measure_of, held))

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

    def regressions(self, trial: str, result: Summary) -> list[str]:
        if result.verdict == "INVALID":
            return []
        now, held = figures(result), self.measures.get(trial, {})
        found = (self.regression(name, value, now.get(name)) for name, value in held.items())
        return [f"Regression: {sentence}" for sentence in found if sentence]

    def updated(self, suite: Suite) -> str:
        """The file with this run's measures. Tolerances stay, and so do trials left out.

        A trial that the file has gains no measure, since the user may have deleted it.
        """
        measures = {name: held for name, held in self.measures.items() if name in suite.left_out}
        for entry in suite.entries:
            if entry.result:
                now = figures(entry.result)
                held = self.measures.get(entry.name, now)
                measures[entry.name] = {k: v for k, v in now.items() if k in held and v is not None}
        layer = msgspec.to_builtins(self) | {"measures": dict(sorted(measures.items()))}
        return _HEAD + to_toml(layer)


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
