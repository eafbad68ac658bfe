import subprocess
import sys

import pytest

from hil.base.errors import SettingError
from hil.link.ports.address import check_address, endpoint_of
from hil.link.settings import LinkSettings
from tests.support.ports import Listening, OverTcp


@pytest.mark.parametrize(
    "settings",
    [
        LinkSettings(port="COM10", reset="dtr"),
        LinkSettings(port="/dev/serial/by-path/pci-0000:00:14.0-usb-0:2:1.0"),
        LinkSettings(port="usb:12345", order_port="udp://:10110"),
        LinkSettings(order_port="/dev/ttyUSB1", reset="dtr"),
        LinkSettings(port="tcp://127.0.0.1:0", command=["./pilot", "{port}"]),
        Listening(port="tcp://:0"),
    ],
)
def test_sound_wirings_are_accepted(settings):
    assert check_address(settings) is None


@pytest.mark.parametrize(
    ("address", "endpoint"),
    [
        ("TCP://plc.example:502/", ("plc.example", 502)),
        ("tcp://[::1]:502", ("::1", 502)),
        ("udp://:10110", ("127.0.0.1", 10110)),
    ],
)
def test_addresses_give_host_and_port(address, endpoint):
    assert endpoint_of(address) == endpoint


@pytest.mark.parametrize(
    ("settings", "key", "words"),
    [
        (LinkSettings(port="localhost:502"), "port", "tcp://localhost:502"),
        (LinkSettings(port="tcp://localhost"), "port", "tcp://HOST:PORT"),
        (LinkSettings(port="tcp://localhost:70000"), "port", "65535"),
        (LinkSettings(port="tcp://a..b:1"), "port", "malformed"),
        (LinkSettings(port="tcp://[::1:1"), "port", "malformed"),
        (LinkSettings(port="tcp://localhost:0"), "port", "port 0"),
        (LinkSettings(port="socket://localhost:1"), "port", "tcp://HOST:PORT"),
        (LinkSettings(port="can://virtual/0"), "port", "cannot run on"),
        (LinkSettings(port="usb:"), "port", "SERIAL_NUMBER"),
        (LinkSettings(port="COM3\0"), "port", "not a port"),
        (OverTcp(port="/dev/ttyUSB0"), "port", "tcp://HOST:PORT"),
        (LinkSettings(port="COM3", order_port="COM3"), "order_port", "second port"),
        (LinkSettings(port="COM3", order_port="udp://x"), "order_port", "udp://HOST:PORT"),
        (LinkSettings(port="tcp://localhost:1", reset="dtr"), "reset", "serial device"),
        (LinkSettings(reset=[]), "reset", "no program"),
        (LinkSettings(port="COM3", command=["./pilot"]), "command", "names the device"),
        (LinkSettings(command=[""]), "command", "my-firmware"),
        (LinkSettings(command=["./pilot"], order_port="COM3"), "order_port", "UDP"),
    ],
)
def test_wrong_wirings_name_the_key_and_the_remedy(settings, key, words):
    with pytest.raises(SettingError, match=words) as refusal:
        check_address(settings)
    assert refusal.value.key == f"link.{key}"


def test_portable_mode_needs_no_posix_terminal_module():
    script = """
import os, sys
os.environ["HIL_PORTABLE"] = "1"
sys.modules.update(termios=None, tty=None, fcntl=None, pty=None)
from hil.link.ports.opening import open_device_port
from hil.link.settings import LinkSettings
print(open_device_port(LinkSettings()).address)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.startswith("tcp://127.0.0.1:")
