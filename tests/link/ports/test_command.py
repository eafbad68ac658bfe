import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from hil.base.errors import AutopilotExited, PortError, SettingError
from hil.link.ports import command, sockets
from hil.link.ports.command import check_command, reset_board
from hil.link.ports.opening import open_bench_port
from hil.link.settings import LinkSettings
from tests.support.ports import Listening, OverTcp, eventually, receive, send

# It ignores SIGTERM, has a child that does too, and prints both process ids.
STUBBORN = ["sh", "-c", "trap '' TERM; sleep 60 & printf '%8d%8d' $$ $!; wait"]


def python(source, *arguments):
    return [sys.executable, "-S", "-c", source, *arguments]


def started(words, log=None, kind=LinkSettings):
    return closing(open_bench_port(kind(command=words), command_log=log))


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


@pytest.mark.parametrize(
    ("script", "ending"),
    [("exit 7", "status 7"), ("exit 0", "status 0"), ("kill -SEGV $$", r"signal 11 \(SIGSEGV\)")],
)
def test_an_ending_wakes_the_loop_and_is_named(script, ending):
    with started(["sh", "-c", f"ulimit -c 0; {script}"]) as port:
        with pytest.raises(AutopilotExited, match=ending):
            receive(port, 1)
        with pytest.raises(AutopilotExited, match=ending):
            port.check()


def test_stderr_is_logged_and_stdout_is_the_link(tmp_path):
    with started(["sh", "-c", "echo note >&2; echo order; cat"], tmp_path / "log") as port:
        assert receive(port, 6) == b"order\n"
    assert (tmp_path / "log").read_text() == "note\n"


def test_stdout_is_logged_too_when_it_is_free(tmp_path):
    words = ["sh", "-c", 'echo "$1"; echo b >&2; echo c > "${0#=}"', "={port}", "$HOME; *"]
    with started(words, tmp_path / "log") as port:
        assert receive(port, 2) == b"c\n"
    assert (tmp_path / "log").read_text() == "$HOME; *\nb\n"


def test_a_flood_of_output_keeps_its_start_and_its_end(tmp_path):
    flood = python("import sys; sys.exit('first' + 'x' * 5_000_000 + 'last')")
    with started(flood, tmp_path / "log") as port, pytest.raises(AutopilotExited, match="xlast"):
        receive(port, 1)
    logged = (tmp_path / "log").read_text()
    assert logged.startswith("first") and logged.endswith("last\n")
    assert "bytes left out" in logged and len(logged) < 1_100_000


def test_closing_ends_the_program_and_its_children():
    with started(STUBBORN) as port:
        pids = receive(port, 16).decode().split()
        assert all(map(is_running, pids))
    eventually(lambda: not any(map(is_running, pids)))


def test_the_wrapper_is_used_again_with_the_folder_and_environment_of_the_moment(
    tmp_path, monkeypatch
):
    words, said = ["sh", "-c", 'printf "%8d %s %s" $PPID "$MARK" "$(cat name)"; cat'], []
    for name in "ab":
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        monkeypatch.setenv("MARK", name)
        Path("name").write_text(name)
        with started(words) as port:
            said.append(receive(port, 12).split())
    wrapper = said[0][0]
    assert said == [[wrapper, b"a", b"a"], [wrapper, b"b", b"b"]]
    os.kill(int(wrapper), signal.SIGKILL)
    os.waitid(os.P_PID, int(wrapper), os.WEXITED | os.WNOWAIT)  # until its last thread has gone
    with started(words) as port:
        assert receive(port, 12).split()[0] != wrapper


def test_the_program_does_not_outlive_a_killed_bench():
    script = f"""
import time
from hil.link.ports.opening import open_bench_port
from hil.link.settings import LinkSettings
port, said = open_bench_port(LinkSettings(command={STUBBORN!r})), b""
while len(said) < 16:
    said += port.read(16)
    time.sleep(0.01)
print(said.decode(), flush=True)
time.sleep(60)
"""
    words = [sys.executable, "-c", script]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, process_group=0) as bench:
        pids = bench.stdout.readline().split()
        assert len(pids) == 2 and all(map(is_running, pids))
        os.killpg(bench.pid, signal.SIGKILL)
    eventually(lambda: not any(map(is_running, pids)))


def test_over_tcp_the_program_is_told_a_port_to_listen_on():
    server = """
import socket, sys
link, _ = socket.create_server(("127.0.0.1", int(sys.argv[1]))).accept()
link.sendall(link.recv(9).upper())
sys.exit(3)
"""
    with started(python(server, "{port}"), kind=OverTcp) as port:
        send(port, b"hello")
        assert receive(port, 5) == b"HELLO"
        with pytest.raises(AutopilotExited, match="status 3"):  # and not a lost connection
            receive(port, 1)


PLAIN_SERVER = """
import socket, sys
server = socket.socket()  # with no SO_REUSEADDR
server.bind(("127.0.0.1", int(sys.argv[1])))
server.listen()
link, _ = server.accept()
link.send(b"%5d" % server.getsockname()[1])
link.recv(1)
"""


def test_a_program_can_bind_its_port_and_again_in_the_next_trial():
    command, number = python(PLAIN_SERVER, "{port}"), 0
    for _ in range(2):
        settings = OverTcp(command=command, port=f"tcp://127.0.0.1:{number}")
        with closing(open_bench_port(settings)) as port:
            eventually(lambda port=port: port.check() or port._line.connect())
            number = int(receive(port, 5))


def test_two_benches_never_give_out_the_same_port(monkeypatch):
    with closing(sockets.claim_tcp_port("127.0.0.1")) as claim:
        monkeypatch.setattr(sockets, "_PORTS_TO_CLAIM", [claim.getsockname()[1]] * 100)
        with pytest.raises(PortError, match="No free TCP port"):
            sockets.claim_tcp_port("127.0.0.1")


def test_a_program_that_calls_is_told_the_port_of_the_bench():
    client = """
import socket, sys
link = socket.create_connection(("127.0.0.1", sys.argv[1]))
link.send(b"hi")
link.recv(1)  # or its exit might be seen before its bytes
"""
    with started(python(client, "{port}"), kind=Listening) as port:
        assert receive(port, 2) == b"hi"


def test_a_file_that_is_no_program_is_not_the_autopilots_failure(tmp_path):
    firmware = tmp_path / "firmware.bin"
    firmware.write_bytes(b"\0\1\2")
    firmware.chmod(0o755)
    with pytest.raises(PortError, match="could not be run"):
        started([str(firmware)])


@pytest.mark.parametrize(
    ("program", "remedy"),
    [("./absent", "Build it"), ("./text", "chmod"), ("here", r"\./here"), ("sh -c x", "no shell")],
)
def test_a_program_that_cannot_run_is_refused_beforehand(program, remedy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text").touch()
    Path("here").touch(0o755)
    with pytest.raises(SettingError, match=f"link.command.*{remedy}"):
        check_command(LinkSettings(command=[program]))


def test_without_pseudo_terminals_the_placeholder_is_refused(monkeypatch):
    monkeypatch.setenv("HIL_PORTABLE", "1")
    with pytest.raises(SettingError, match="standard input"):
        check_command(LinkSettings(command=["cat", "{port}"]))


def test_a_reset_program_runs_for_a_board_and_not_for_the_emulator(tmp_path):
    reset = ["touch", str(tmp_path / "{port}")]
    reset_board(LinkSettings(reset=reset))
    reset_board(LinkSettings(port="COM3", reset=reset))
    assert os.listdir(tmp_path) == ["COM3"]


def test_a_failed_reset_gives_its_status_and_last_words():
    with pytest.raises(PortError, match=r"status 4 .*no probe"):
        reset_board(LinkSettings(port="COM3", reset=["sh", "-c", "echo no probe >&2; exit 4"]))


def test_a_reset_that_hangs_is_ended(monkeypatch):
    monkeypatch.setattr(command, "RESET_TIMEOUT_S", 0.1)
    with pytest.raises(PortError, match="did not end"):
        reset_board(LinkSettings(port="COM3", reset=["sleep", "60"]))
