import json
import shutil
import socket
import sys
from pathlib import Path

import numpy as np
import pytest

import hil as bench
from tests.support.suites import FIRST_RELEASE, PLAIN_AUTOPILOT, edited, hil


def test_rerun_gives_the_same_rows(log):
    done = hil("rerun", log / "good", "--out", "again")
    assert done.exit_code == 0 and "is from release" not in done.stderr
    first, again = bench.load(log / "good").samples, bench.load("again").samples
    for column in first.keys() - {"late_us", "reply_us"}:
        np.testing.assert_array_equal(first[column], again[column])


@pytest.mark.parametrize("key", ["command", "reset", "COMMAND"])
def test_rerun_shows_a_stored_program_and_does_not_run_it(log, key):
    config = bench.load(log / "good").config
    del config["link"][key.lower()]
    config["link"][key] = [sys.executable, "-c", "open('ran', 'w')"]
    done = hil("rerun", edited(log / "good", config=config))
    assert done.exit_code == 2
    assert "open(" in done.stderr and "--allow-command" in done.stderr
    assert not Path("ran").exists()


def test_rerun_runs_a_program_that_is_allowed_or_the_users_own(log):
    own = ("--set", f"link.command={PLAIN_AUTOPILOT}")
    assert hil("rerun", log / "good", *own, "--out", "own").exit_code == 0
    assert hil("rerun", "own").exit_code == 2
    done = hil("rerun", "own", "--allow-command", "--json")
    assert json.loads(done.stdout)["measures"] == bench.load("own").measures


def test_rerun_opens_a_stored_port_only_if_it_is_given_again_or_allowed():
    with socket.socket(type=socket.SOCK_DGRAM) as gear:
        gear.bind(("127.0.0.1", 0))
        gear.setblocking(False)
        port = f"udp://127.0.0.1:{gear.getsockname()[1]}"
        link = {"protocol": "nmea", "port": port, "at_start": ["$PXYZ,GO"], "connect_timeout_s": 1}
        edited(FIRST_RELEASE, config=bench.load(FIRST_RELEASE).config | {"link": link})
        for options in ((), ("--allow-command",)):
            done = hil("rerun", "copy", *options)
            assert done.exit_code == 2
            assert all(words in done.stderr for words in (port, "$PXYZ,GO", "--allow-port"))
            with pytest.raises(BlockingIOError):
                gear.recv(9999)
        hil("report", "copy")
        assert f"hil rerun copy --port {port}" in Path("copy/report.html").read_text()
        for options in (("--allow-port",), ("--port", port)):
            done = hil("rerun", "copy", *options)
            assert done.exit_code != 2 and "$PXYZ,GO" in done.stderr
        assert b"$PXYZ,GO" in gear.recv(9999)


def test_rerun_asks_for_the_order_port_too():
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        port, orders = (f"tcp://127.0.0.1:{each.getsockname()[1]}" for each in (one, two))
        config = bench.load(FIRST_RELEASE).config
        config["link"].update(port=port, order_port=orders)
        edited(FIRST_RELEASE, config=config)
        done = hil("rerun", "copy", "--port", port)
        assert done.exit_code == 2 and f"link.order_port: {orders}" in done.stderr
        patient = ("--set", "link.connect_timeout_s=60")
        assert hil("rerun", "copy", "--port", "loopback", *patient).exit_code == 0


def test_a_rerun_of_the_first_release_must_settle_and_only_judge_keeps_the_old_terms():
    config = bench.load(FIRST_RELEASE).config
    config["emulator"] = {"kp": 1.4, "ki": 0, "kd": -2}  # it swings by 79°, and ends between swings
    config["loop"]["duration_s"] = 27
    config["criteria"] = {"final_error_deg": {"max": 65}}
    done = hil("rerun", edited(FIRST_RELEASE, config=config), "--out", "again")
    assert done.exit_code == 1 and "is from release 0.1.0" in done.stderr
    again = bench.load("again")
    assert again.codes[0] == "not-settled"

    shutil.rmtree("copy")
    as_then = edited("again", config=again.config | {"criteria": config["criteria"]})
    assert hil("judge", as_then, "--set", "criteria.rise_s.max=60").exit_code == 0


def test_a_trial_with_no_end_and_no_rows_is_not_run_for_ever(tmp_path):
    link = {"port": str(tmp_path / "absent"), "connect_timeout_s": 0.1}
    bench.run({"loop": {"duration_s": 0}, "link": link, "output": {"report": False}}, out="none")
    done = hil("rerun", "none", "--port", "loopback")
    assert done.exit_code == 2 and "--set loop.duration_s=" in done.stderr
