"""The `bench` fixture. Until a test asks for it, this adds options and imports nothing heavy."""

from __future__ import annotations

import os
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from hil.base.errors import Mismatch, Unperformable
from hil.base.text import printable

if TYPE_CHECKING:
    from collections.abc import Iterable

    from hil.config.sources import Source
    from hil.record.folder import Result

_TRIAL = "hil.trial"  # the name of a test's property


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("hil", "hil-bench").addoption
    add("--hil-port", metavar="PORT", help="The autopilot's port, for every trial.")
    for name, metavar, text in (
        ("--hil-with", "CONFIG", "Apply this file or preset on top of every trial."),
        ("--hil-set", "KEY=VALUE", "Change one setting in every trial."),
    ):
        add(name, action="append", default=[], metavar=metavar, help=f"{text} May be repeated.")
    add("--hil-out", metavar="DIR", help="Keep the trials' folders here.")


class Bench:
    """Runs a test's trials on the wiring that the command line gives."""

    def __init__(self, request: pytest.FixtureRequest, scratch: Path) -> None:
        options, here = request.config.option, request.config.invocation_params.dir
        self._test, self._options = request.node, options
        self._workers = getattr(request.config, "workerinput", {}).get("workercount", 1)
        self._parent = here / options.hil_out if options.hil_out else scratch
        # A test may have changed the working folder.
        self._wiring = [here / one if (here / one).is_file() else one for one in options.hil_with]

    def run(self, *configs: Source, sets: Iterable[str] = ()) -> Result:
        """As `hil.run`. The test is skipped if the wiring cannot perform the trial."""
        __tracebackhide__ = True
        from hil.config.layers import stack_layers
        from hil.config.sources import command_line_layer
        from hil.trial import describe
        from hil.trial.batch import has_own_autopilot
        from hil.trial.load import load_config
        from hil.trial.run import run_for_caller

        own, options = [*configs, command_line_layer(sets)], self._options
        try:
            config = load_config(*own, *self._wiring, port=options.hil_port, sets=options.hil_set)
        except Unperformable as error:
            if isinstance(error, Mismatch) and not self._wiring:  # the test's own mistake
                raise
            pytest.skip(f"This wiring cannot perform the trial: {error}")
        clock = stack_layers(*own).table.get("loop", {}).get("clock")
        if clock not in (None, config.loop.clock):
            pytest.skip(f"The test needs the clock {clock}, and this run has {config.loop.clock}.")
        if self._workers > 1 and not has_own_autopilot(config.link):
            pytest.fail(f"Workers cannot share {config.link.port}. Run pytest without -n.", False)
        name = re.sub(r"[^\w-]+", "_", self._test.nodeid)[-100:]
        result = run_for_caller(config, self._parent / f"{name}-{os.urandom(4).hex()}")
        facts = f"{result.setup['link']}; {describe.clock_name(config)}"
        self._test.user_properties += [(_TRIAL, facts), ("hil.folder", str(result.folder))]
        return result


@pytest.fixture
def bench(request: pytest.FixtureRequest, tmp_path: Path) -> Bench:
    """Runs autopilot trials: `bench.run("turn.toml").assert_passed()`."""
    return Bench(request, tmp_path)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Say what steered, so that a pass on the emulator is not taken for one on the board."""
    trials = Counter(
        facts
        for reports in terminalreporter.stats.values()
        for report in reports
        if getattr(report, "when", "") == "teardown"
        for name, facts in report.user_properties
        if name == _TRIAL
    )
    for facts, count in trials.items():
        terminalreporter.write_line(printable(f"hil-bench: trials: {count}; {facts}"))
    options = terminalreporter.config.option
    if not trials and (options.hil_port or options.hil_with or options.hil_set):
        warning = "hil-bench: no trial ran, so the --hil options had no effect."
        terminalreporter.write_line(warning, yellow=True, bold=True)
