import os
import signal
from itertools import count

import pytest
from hypothesis import settings

import hil

# BLAS threads only slow down the small matrices here, and tests already run side by side.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Under `nohup` or `&` these are ignored, and the benches that tests signal would inherit that.
for number, handler in (signal.SIGINT, signal.default_int_handler), (signal.SIGHUP, lambda *_: 0):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Lockstep, and patient, so that a busy machine changes nothing.
QUICK = {
    "loop": {"clock": "lockstep"},
    "link": {"connect_timeout_s": 60},
    "output": {"report": False},
}


@pytest.fixture
def trial(tmp_path):
    """Like `hil.run`, in a scratch folder. Lockstep with no report, unless a layer differs."""
    numbers = count(1)

    def run(*configs, **options):
        options.setdefault("out", tmp_path / f"trial-{next(numbers)}")
        return hil.run(QUICK, *configs, **options)

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where every tool is meant to be installed, a skip would hide a test that never ran."""
    report = yield
    if report.skipped and os.environ.get("HIL_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped: {report.longrepr}"
    return report
