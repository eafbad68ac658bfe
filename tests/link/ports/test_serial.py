import errno
import math
import os
import termios
from contextlib import closing
from itertools import count
from types import SimpleNamespace

import pytest
import serial

from hil.base import system
from hil.base.errors import PortError
from hil.link.ports import serial_errors, serial_line
from hil.link.ports.interface import PortAbsent
from hil.link.ports.opening import open_bench_port
from hil.link.ports.terminal import PseudoTerminal
from hil.link.settings import LinkSettings
from tests.support.ports import receive, send


@pytest.fixture
def board():
    with closing(PseudoTerminal()) as terminal:
        yield terminal


def opened(**settings):
    return closing(open_bench_port(LinkSettings(**settings)))


def refusal(**settings):
    with pytest.raises(PortError) as raised:
        open_bench_port(LinkSettings(**settings))
    return raised.value


def line_settings(board):
    return termios.tcgetattr(board.waitables()[0])


def plug_in(monkeypatch, *devices):
    listed = [SimpleNamespace(device=path, serial_number=number) for path, number in devices]
    monkeypatch.setattr(serial_line, "serial_devices", lambda: listed)


def test_each_port_gets_its_own_baud_rate(board):
    with (
        closing(PseudoTerminal()) as speaks,
        opened(
            port=board.address, baud=4800, stop_bits=2, order_port=speaks.address, order_baud=38400
        ),
    ):
        assert line_settings(board)[4] == termios.B4800
        assert line_settings(board)[2] & termios.CSTOPB
        assert line_settings(speaks)[4] == termios.B38400


def test_parity_is_set_on_a_real_device():
    line = serial_line._configured("/dev/ttyUSB0", LinkSettings(parity="even"))
    assert line.parity == serial.PARITY_EVEN


def test_a_pseudo_terminal_opens_again_and_again_with_parity(board):
    for _ in range(2):
        with opened(port=board.address, parity="even") as port:
            send(port, b"x")
            assert receive(board, 1) == b"x"


def test_orders_from_before_the_trial_are_dropped(board):
    send(board, b"stale")
    with opened(port=board.address) as port:
        send(board, b"fresh")
        assert receive(port, 5) == b"fresh"


def test_a_missing_device_may_still_come(tmp_path, board):
    late = tmp_path / "ttyUSB0"
    assert isinstance(refusal(port=str(late)), PortAbsent)
    late.symlink_to(board.address)
    with opened(port=str(late)) as port:
        assert port.address == str(late)


def test_a_busy_port_is_refused_and_its_owner_undisturbed(board):
    with opened(port=board.address, baud=4800):
        error = refusal(port=board.address, baud=9600)
        assert "busy" in str(error) and not isinstance(error, PortAbsent)
        assert line_settings(board)[4] == termios.B4800


def refuse_to_open(monkeypatch, path, code, times=math.inf):
    """Permissions would not stop a test that runs as root."""
    attempts, real_open = count(), os.open

    def open_file(name, *arguments, **options):
        if name == path and next(attempts) < times:
            raise OSError(code, os.strerror(code))
        return real_open(name, *arguments, **options)

    monkeypatch.setattr(os, "open", open_file)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(serial_line, "_BUSY_TIMEOUT_S", 0)


@pytest.mark.parametrize("macos", [False, True])
def test_a_forbidden_port_names_the_group_where_there_is_one(board, monkeypatch, impatient, macos):
    monkeypatch.setattr(system, "MACOS", macos)
    refuse_to_open(monkeypatch, board.address, errno.EACCES)
    said = str(refusal(port=board.address))
    assert "No permission" in said and ("dialout" in said) != macos


@pytest.mark.parametrize("code", [errno.EACCES, errno.EBUSY])
def test_a_port_that_is_refused_for_a_moment_opens(board, monkeypatch, code):
    monkeypatch.setattr(serial_line, "_BUSY_TIMEOUT_S", 20)
    refuse_to_open(monkeypatch, board.address, code, times=2)
    with opened(port=board.address) as port:
        send(port, b"x")
        assert receive(board, 1) == b"x"


@pytest.mark.parametrize("code", [errno.EACCES, errno.EBUSY])
def test_only_a_new_device_is_waited_for_beyond_that(board, monkeypatch, impatient, code):
    refuse_to_open(monkeypatch, board.address, code)
    assert isinstance(refusal(port=board.address), PortAbsent)
    monkeypatch.setattr(serial_errors, "NEW_DEVICE_S", 0)
    assert not isinstance(refusal(port=board.address), PortAbsent)


CANNOT_OPEN = "could not open port 'COM3': "
CANNOT_CONFIGURE = "Cannot configure port, something went wrong. Original message: "


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (CANNOT_OPEN + "PermissionError(13, 'Zugriff verweigert', None, 5)", "is busy"),
        (CANNOT_OPEN + "FileNotFoundError(2, 'No such file.', None, 2)", "does not exist"),
        (CANNOT_CONFIGURE + "PermissionError(13, 'Not functioning.', None, 31)", "driver 3.5"),
        (CANNOT_CONFIGURE + "OSError(22, 'The parameter is incorrect.', None, 87)", "link.baud"),
    ],
)
def test_errors_of_windows_are_told_apart_by_number(monkeypatch, impatient, text, advice):
    def fail(_):
        raise serial.SerialException(text)

    monkeypatch.setattr(system, "WINDOWS", True)
    monkeypatch.setattr(serial.Serial, "open", fail)
    assert advice in str(refusal(port="COM3"))


def test_the_pseudo_terminals_of_macos_are_known():
    names = [
        "/dev/ttys003",
        "/dev/pts/3",
        "/dev/ttyS0",
        "/dev/tty.usbserial-1",
        "/dev/cu.usbmodem1",
    ]
    assert list(filter(serial_line.is_pseudo_terminal, names)) == names[:2]


def test_files_and_folders_are_not_serial_devices(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("keep")
    for path in (notes, tmp_path):
        assert "not a serial device" in str(refusal(port=str(path)))
    assert notes.read_text() == "keep"


def test_a_missing_order_port_frees_the_first_port(board, tmp_path):
    assert isinstance(refusal(port=board.address, order_port=str(tmp_path / "no")), PortAbsent)
    with opened(port=board.address) as port:
        assert port.read(1) == b""


def test_a_port_is_found_by_its_serial_number(board, monkeypatch):
    plug_in(monkeypatch, ("/dev/ttyS0", None), (board.address, "A50285BI"))
    assert isinstance(refusal(port="usb:OTHER"), PortAbsent)
    with opened(port="usb:a50285bi") as port:
        send(port, b"x")
        assert receive(board, 1) == b"x"


def test_a_serial_number_that_two_ports_share_is_refused(monkeypatch):
    plug_in(monkeypatch, ("/dev/first", "0001"), ("/dev/second", "0001"))
    assert "/dev/first and /dev/second" in str(refusal(port="usb:0001"))


def test_a_reset_drops_dtr_and_raises_it_again(board, monkeypatch):
    levels = []  # a pseudo-terminal has no DTR to watch
    monkeypatch.setattr(serial.Serial, "_update_dtr_state", lambda line: levels.append(line.dtr))
    with opened(port=board.address, reset="dtr"):
        assert levels == [True, False, True]


def test_a_reset_that_cannot_be_done_is_not_passed_over(board):
    assert "link.reset" in str(refusal(port=board.address, reset="dtr"))


@pytest.mark.parametrize(
    ("vid", "pid", "advice"),
    [
        (0x2341, 0x8036, "native USB"),  # Leonardo
        (0x2E8A, 0x000A, "native USB"),  # Pico
        (0x2341, 0x0043, "no DTR line"),  # an Uno gets as far as the pulse
        (None, None, "no DTR line"),
    ],
)
def test_dtr_is_refused_for_a_board_that_it_cannot_reset(
    board, monkeypatch, tmp_path, vid, pid, advice
):
    other = SimpleNamespace(device="/dev/other", vid=0x2341, pid=0x8036)
    listed = [other, SimpleNamespace(device=board.address, vid=vid, pid=pid)]
    monkeypatch.setattr(serial_line, "serial_devices", lambda: listed)
    (tmp_path / "by-id").symlink_to(board.address)
    assert advice in str(refusal(port=str(tmp_path / "by-id"), reset="dtr"))
