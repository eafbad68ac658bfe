"""Trials that share workers."""

import os
import signal
import sys
import time
from pathlib import Path

import pytest

from hil.base import system
from hil.trial.batch import Batch
from hil.trial.control import Control, Watcher
from hil.trial.load import load_config
from hil.trial.workers import GRACE_S
from tests.conftest import QUICK
from tests.support import REAL_TIME


@pytest.fixture
def started(monkeypatch):
    processes, spawn = [], system.spawn

    def spy(module):
        process, connection = spawn(module)
        processes.append(process)
        return process, connection

    monkeypatch.setattr(system, "spawn", spy)
    return processes


def test_workers_start_once_and_keep_nothing_of_a_trial(started, tmp_path):
    layers = [{}, {"link": {"protocol": "modbus-tcp"}}, "textbook-pid", "dp-vessel", {}]
    with Batch(Control(), jobs=1) as batch:
        results = [
            batch.run(load_config(QUICK, layer), tmp_path / str(number))
            for number, layer in enumerate(layers)
        ]
    assert [each.verdict for each in results] == ["PASS", "PASS", "FAIL", "PASS", "PASS"]
    assert (results[0].samples["order_deg"] == results[-1].samples["order_deg"]).all()
    assert [process.poll() for process in started] == [0, 0]


def test_a_worker_that_has_died_is_replaced(started, tmp_path):
    with Batch(Control(), jobs=1) as batch:
        batch.run(load_config(QUICK), tmp_path / "first")
        for process in started:
            os.kill(process.pid, signal.SIGKILL)
            process.wait()
        batch.run(load_config(QUICK), tmp_path / "second").assert_passed()


def test_stopped_workers_get_one_grace_time_and_not_one_each(started, tmp_path, monkeypatch):
    monkeypatch.setattr("hil.trial.supervisor.GRACE_S", 0.1)
    control, stopped_at = Control(), []

    class Stopper(Watcher):
        def rows(self, *_):
            if not stopped_at:
                for process in started:
                    os.kill(process.pid, signal.SIGSTOP)
                stopped_at.append(time.monotonic())
                control.end()

    with Batch(control, 1) as batch:
        config = load_config(REAL_TIME, {"loop": {"duration_s": 0}})
        result = batch.run(config, tmp_path / "stopped", [Stopper()])
    assert (result.verdict, result.codes[0]) == ("INVALID", "bench")
    assert time.monotonic() - stopped_at[0] < GRACE_S
    assert [process.returncode for process in started] == [-signal.SIGKILL] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_workers_do_not_grow_with_the_number_of_trials(started, tmp_path):
    def resident_mb():
        pages = (Path(f"/proc/{each.pid}/statm").read_text().split()[1] for each in started)
        return sum(map(int, pages)) * os.sysconf("SC_PAGE_SIZE") / 2**20

    config, sizes = load_config(QUICK, {"loop": {"rate_hz": 2}}), []
    with Batch(Control(), jobs=1) as batch:
        for number in range(25):
            batch.run(config, tmp_path / str(number))
            sizes.append(resident_mb())
    assert sizes[-1] - sizes[4] < 4
