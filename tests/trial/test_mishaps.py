"""When something other than the steering goes wrong: the right verdict, and nothing lost."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest

import hil
from tests.support import REAL_TIME, run_cli
from tests.support.outside import OutsideAutopilot, order_and_echo
from tests.support.timed_autopilot import command

PATIENT = ("loop.duration_s=600", "link.timeout_s=60", "link.connect_timeout_s=60")


def wait_for(condition):
    while not condition():  # pytest-timeout bounds it
        time.sleep(0.02)


def rows_in(folder):
    path = folder / "samples.csv"
    return path.read_text().count("\n") - 1 if path.exists() else 0


@contextmanager
def running(folder, *sets, rows=5):
    """`hil run` in real time, in a process group of its own, once it has logged some rows."""
    arguments = [word for each in (*PATIENT, *sets) for word in ("--set", each)]
    process = subprocess.Popen(
        [sys.executable, "-m", "hil", "run", "--out", folder, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    try:
        wait_for(lambda: rows_in(folder) >= rows or process.poll() is not None)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_saves_the_rows_and_disengages_the_pilot(tmp_path, number):
    with OutsideAutopilot() as pilot:
        with running(tmp_path, f"link.port={pilot.port}", "link.at_end=['STANDBY']") as process:
            os.killpg(process.pid, number)
            output, _ = process.communicate()
        wait_for(lambda: "STANDBY" in pilot.lines)
    result = hil.load(tmp_path)
    assert (process.returncode, result.verdict) == (130, "INVALID")
    assert result.ticks == rows_in(tmp_path) >= 5
    assert "Traceback" not in output


def signal_the_program(folder, number, wrapper=False):
    program, its_wrapper = map(int, (folder / "command.log").read_text().split())
    os.kill(its_wrapper if wrapper else program, number)


@pytest.mark.parametrize("polite", [0, 1])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_shutdown_that_reaches_the_program_first_is_invalid(tmp_path, number, polite):
    with running(tmp_path, f"link.command={json.dumps(command(polite=polite))}") as process:
        program = int((tmp_path / "command.log").read_text().split()[0])
        os.kill(program, number)
        with suppress(ProcessLookupError):
            wait_for(lambda: os.kill(program, 0))  # until it has gone
        os.killpg(process.pid, number)
        process.communicate()
    result = hil.load(tmp_path)
    assert (process.returncode, result.verdict, result.ending.final) == (130, "INVALID", False)


@pytest.mark.parametrize(
    ("number", "wrapper", "verdict"),
    [
        (signal.SIGTERM, False, "INVALID"),
        (signal.SIGHUP, True, "INVALID"),
        (signal.SIGSEGV, False, "FAIL"),
    ],
)
def test_a_program_that_is_told_to_stop_has_not_crashed(tmp_path, number, wrapper, verdict):
    sets = (f"link.command={json.dumps(command(polite=int(wrapper)))}", "loop.max_late_s=60")
    with running(tmp_path, *sets, "loop.max_overrun_pct=100") as process:
        signal_the_program(tmp_path, number, wrapper)
        process.communicate()
    result = hil.load(tmp_path)
    assert result.verdict == verdict
    assert number.name in result.reasons[0]


def test_a_killed_parent_leaves_no_process_and_an_invalid_trial(tmp_path):
    with running(tmp_path) as process:
        process.kill()
        output, _ = process.communicate()  # ends only when every child has let go of the pipe
    result = hil.load(tmp_path)
    assert result.verdict == "INVALID"
    assert result.ticks == len(result.samples["heading_deg"]) >= 5
    assert "Traceback" not in output


def test_a_stalled_bench_is_invalid_and_loses_no_row(tmp_path):
    with running(tmp_path, "loop.duration_s=4", "link.timeout_s=0.5", rows=1) as process:
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(1)
        os.killpg(process.pid, signal.SIGCONT)
        process.communicate()
    result = hil.load(tmp_path)
    assert (process.returncode, result.verdict) == (3, "INVALID")
    assert result.timing.overruns >= 18
    assert "timing" in result.codes
    assert result.timing.frame_late_us.max > 0.9e6
    assert list(result.samples["t_s"][:21]) == [tick / 20 for tick in range(21)]


def test_each_frame_has_its_write_time_and_none_is_early(trial):
    with OutsideAutopilot() as pilot:
        real_time = ("loop.clock=realtime", "loop.rate_hz=50", "loop.duration_s=2")
        result = trial(port=pilot.port, sets=[*PATIENT, *real_time])
    rows = result.samples
    assert (rows["frame_late_us"] >= 0).all()
    assert ((rows["lead_us"] > 0) & (rows["lead_us"] <= 8000)).all()
    assert np.isfinite(rows["write_us"]).sum() >= result.ticks - result.timing.overruns
    assert result.timing.frame_late_us.max == pytest.approx(rows["frame_late_us"].max(), abs=1e-3)


def test_an_open_ended_trial_is_judged_on_what_it_ran(tmp_path):
    sets = ("loop.duration_s=0", "event=[]", "loop.max_late_s=60", "loop.max_overrun_pct=100")
    with running(tmp_path, *sets) as process:
        os.killpg(process.pid, signal.SIGINT)
        process.communicate()
    result = hil.load(tmp_path)
    assert (process.returncode, result.verdict) == (0, "PASS")
    assert result.config["loop"]["duration_s"] == pytest.approx((result.ticks - 1) / 20)


def test_a_trial_can_wait_for_enter_and_prompt_a_person(tmp_path):
    sets = ("link.start=enter", "link.setpoint=person")
    with running(tmp_path, *sets, rows=0) as process:
        assert any("Waiting for Enter" in line for line in process.stdout)
        assert rows_in(tmp_path) == 0
        print(file=process.stdin, flush=True)
        assert any("Set the autopilot to 020.0° now" in line for line in process.stdout)


def test_an_unplugged_cable_is_invalid(trial):
    def answer(order, sequence, time):
        if time == 5:
            pilot.unplug()
        return order_and_echo(order, sequence)

    with OutsideAutopilot(answer) as pilot:
        result = trial(port=pilot.port)
    assert (result.verdict, result.ticks) == ("INVALID", 101)
    assert pilot.port in result.reasons[0]


def test_a_missing_port_is_invalid(tmp_path):
    port = tmp_path / "ttyUSB0"
    done = run_cli("run", "--port", port, "--set", "link.connect_timeout_s=0.2", cwd=tmp_path)
    assert done.returncode == 3
    assert str(port) in done.stdout.split("INVALID\n")[1].splitlines()[0]


def test_a_port_that_comes_late_is_waited_for(tmp_path):
    late, folder = tmp_path / "ttyUSB0", tmp_path / "trial"
    sets = (f"link.port={late}", "loop.clock=lockstep", "loop.duration_s=30")
    with OutsideAutopilot() as pilot, running(folder, *sets, rows=0) as process:
        assert any(f"Waiting for {late}" in line for line in process.stdout)
        late.symlink_to(pilot.port)
        assert process.wait() == 0


def test_a_full_disk_is_invalid_and_keeps_what_fitted(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    arguments = ("run", "--set", "loop.clock=lockstep", "--out", tmp_path)
    done = run_cli(*arguments, preexec_fn=limit_files)
    result = hil.load(tmp_path)
    assert (done.returncode, result.verdict) == (3, "INVALID")
    assert result.ending.code == "log"
    assert result.ticks > 0
    assert "Traceback" not in done.stderr


def test_an_existing_trial_is_never_overwritten(trial):
    first = trial()
    before = (first.folder / "trial.json").read_bytes()
    with pytest.raises(hil.UsageError, match="not a new or empty folder"):
        trial(out=first.folder)
    assert (first.folder / "trial.json").read_bytes() == before


def test_a_ship_that_diverges_fails_with_finite_rows(trial):
    result = trial({"ship": {"K": -0.25, "T": -2}, "emulator": {"kp": 5, "kd": 0}})
    assert result.verdict == "FAIL"
    assert result.ending.code == "diverged"
    assert abs(result.samples["yaw_rate_deg_s"]).max() < 360


def test_a_pilot_that_stops_reading_costs_frames_and_no_ticks(trial):
    def answer(order, sequence, ship_time):
        if ship_time > 0:
            wait_for(lambda: finished)
        return order_and_echo(order, sequence)

    finished = False
    quick = {"loop": {"rate_hz": 500, "duration_s": 2}, "link": {"baud": 4_000_000}}
    with OutsideAutopilot(answer) as pilot:
        try:
            result = trial(REAL_TIME, quick, port=pilot.port)
        finally:
            finished = True
    assert result.ticks == 1001
    assert result.link.lost_frames > 0 or result.link.bytes_sent < 30_000  # on a crawling machine
    assert all(line.count("$") == 1 for line in pilot.lines)


def test_the_wire_log_is_safe_to_print(trial):
    with OutsideAutopilot(lambda order, n, _: b"\x1b[2J\xff\n" + order_and_echo(order, n)) as pilot:
        log = (trial(port=pilot.port).folder / "wire.log").read_text("ascii")
    assert log.replace("\n", "").isprintable()
    assert r"< \x1b[2J\xff\n" in log
    assert log.count("$PHILT") > 600


def test_scheduling_requests_are_recorded_and_never_fatal(trial):
    granted = trial({"loop": {"cpu": min(os.sched_getaffinity(0))}}).timing.cpu
    refused = trial({"loop": {"cpu": 4000}})
    assert granted.granted
    assert (refused.verdict, refused.timing.cpu.granted) == ("PASS", False)
    assert refused.timing.cpu.refusal


def test_the_exit_code_stands_when_nobody_reads_the_output(tmp_path):
    command = [sys.executable, "-m", "hil", "run", "--set=loop.clock=lockstep", "--out", tmp_path]
    reader, writer = os.pipe()
    os.close(reader)
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 0
    os.close(writer)


def test_a_blocked_terminal_does_not_hold_up_the_log(tmp_path):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writer, b"x" * 4096)
    os.set_blocking(writer, True)
    command = [sys.executable, "-m", "hil", "run", "--set=loop.clock=lockstep", "--out", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=writer) as process:
        wait_for((tmp_path / "report.html").exists)
        process.kill()
    os.close(reader)
    os.close(writer)
    assert hil.load(tmp_path).passed


def test_a_reset_program_can_be_interrupted(tmp_path):
    sets = ("link.port=/dev/none", "link.reset=['sleep', '600']")
    with running(tmp_path, *sets, rows=0) as process:
        assert any("Opening" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 130


def test_rows_that_went_missing_are_noticed(trial):
    path = trial().folder / "samples.csv"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:300]))
    with pytest.raises(hil.UsageError, match="has 299 rows, but the trial logged 601"):
        _ = hil.load(path.parent).samples
