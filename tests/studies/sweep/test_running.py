import json
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hil.base.errors import PortError, UsageError
from hil.studies.sweep import spread
from hil.studies.sweep.run import run_sweep
from hil.trial.workers import Workers
from tests.support import ROOT, run_cli
from tests.support.suites import hil
from tests.support.sweeps import plan_of, rows_in, swept

GRID = "ship.K=0.05:0.5:8 ship.T=3:30:8"
SHORT = {"loop": {"duration_s": 20}}


def test_a_sweep_resumes_from_any_cut(tmp_path):
    swept(tmp_path, GRID, SHORT)
    results = tmp_path / "results.csv"
    whole = results.read_bytes()
    for kept in (0, 9, whole.index(b"\n") + 1, len(whole) // 2, len(whole) - 2, len(whole)):
        results.write_bytes(whole[:kept])
        sweep = run_sweep(plan_of(GRID, SHORT), Workers(), tmp_path, jobs=1)
        assert sweep.resumed_at == max(whole[:kept].count(b"\n") - 1, 0)
        assert sweep.verdicts["FAIL"] == whole.count(b"FAIL") > 0
        assert results.read_bytes() == whole


def test_another_sweeps_folder_is_left_alone(tmp_path):
    swept(tmp_path, GRID, SHORT)
    results = tmp_path / "results.csv"
    whole = results.read_bytes()
    with pytest.raises(UsageError, match=r"rudder\S* differs"):
        swept(tmp_path, GRID, SHORT, {"rudder": {"lag_s": 1}})
    with pytest.raises(UsageError, match="vary differs"):
        swept(tmp_path, "ship.K=0.05:0.5:8", SHORT)
    assert results.read_bytes() == whole

    head, *rows = whole.splitlines(keepends=True)
    for edited in (head + b"".join(sorted(rows, reverse=True)), whole.replace(b",", b";")):
        results.write_bytes(edited)
        with pytest.raises(UsageError, match="not as the sweep wrote it"):
            swept(tmp_path, GRID, SHORT)
        assert results.read_bytes() == edited


def test_workers_and_a_cluster_give_the_same_rows(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(spread, "WORKER_COST", 1)
    _, alone = swept(tmp_path / "alone", GRID, SHORT)
    assert swept(tmp_path / "workers", GRID, SHORT, jobs=3)[1] == alone
    with distributed.LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        local_directory=str(tmp_path),
    ) as cluster:
        address = cluster.scheduler_address
        assert swept(tmp_path / "dask", GRID, SHORT, scheduler=address)[1] == alone
        plan, rows = swept(tmp_path / "trials", "link.decimals=2", scheduler=address)
        assert plan.why_trials and rows[0]["verdict"] == "PASS"


def test_a_cluster_needs_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"hil-bench\[dask]"):
        swept(tmp_path / "out", GRID, scheduler="tcp://127.0.0.1:1")
    assert not (tmp_path / "out").exists()


def test_an_outside_program_steers_each_run(tmp_path):
    link = {"link": {"command": [sys.executable, "-m", "hil", "emulate", "--port", "{port}"]}}
    plan, rows = swept(tmp_path, "ship.K=0.25,0.005", link, SHORT, jobs=2)
    assert "outside" in plan.why_trials and "emulator" not in plan.table
    assert [row["verdict"] for row in rows] == ["PASS", "FAIL"]


@pytest.mark.parametrize(("grid", "runs"), [(GRID, 5), ("ship.T=5,10", 2)])
def test_a_lost_board_stops_the_sweep_with_those_runs_still_due(tmp_path, grid, runs):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        link = {"port": f"tcp://127.0.0.1:{deaf.getsockname()[1]}", "connect_timeout_s": 0.01}
        with pytest.raises(PortError, match=f"{runs} runs in a row"):
            swept(tmp_path, grid, {"link": link})
    assert rows_in(tmp_path) == []


def test_the_command_and_a_row_again(tmp_path):
    command = ["sweep", "--vary", "emulator.kp=0.01,2", "--set", "output.report=false", "--json"]
    command += ["--set", "link.timeout_s=30", "--set", "link.connect_timeout_s=60"]
    done = run_cli(*command, "--out", "map", cwd=tmp_path)
    assert done.returncode == 0 and "2 of 2 runs" in done.stderr
    assert json.loads(done.stdout)["verdicts"] == {"PASS": 1, "FAIL": 1, "INVALID": 0}
    assert not (tmp_path / "map/report.html").exists()
    again = run_cli(*command, "--out", "map", "--row", 0, cwd=tmp_path)
    assert again.returncode == 1 and json.loads(again.stdout)["config"]["emulator"]["kp"] == 0.01


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_workers_end_with_a_stopped_sweep(stop, code, tmp_path):
    vary = ["--vary=ship.K=0.1:0.5:1000", "--vary=ship.T=5:9:1000", "--set=loop.duration_s=30"]
    command = [sys.executable, "-m", "hil", "sweep", *vary, "--jobs=2", f"--out={tmp_path}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as sweep:
        try:
            assert sweep.stderr.readline().startswith(b"0 of 1,000,000")
            (worker,) = Path(f"/proc/{sweep.pid}/task/{sweep.pid}/children").read_text().split()
            sweep.send_signal(stop)
            printed, errors = sweep.communicate()
        finally:
            sweep.kill()
    assert sweep.returncode == code and b"Traceback" not in errors
    while alive(worker):
        time.sleep(0.05)
    if code == 130:
        assert f"Interrupted after {len(rows_in(tmp_path)):,} runs".encode() in printed


def test_a_sweep_of_the_first_release_is_judged_again_and_its_rows_are_kept():
    shutil.copytree(ROOT / "tests" / "stored" / "format-1-studies", ".", dirs_exist_ok=True)
    old = Path("sweep/results.csv").read_bytes()
    run = ("sweep", "trials/turn.toml", "--vary", "ship.K=0.3:0.6:4", "--out")
    assert hil(*run, "sweep").exit_code == hil(*run, "fresh").exit_code == 0
    assert Path("sweep/results.1.csv").read_bytes() == old
    assert Path("sweep/results.csv").read_bytes() == Path("fresh/results.csv").read_bytes()
    assert "4 were done before" in hil(*run, "sweep").stdout
