import sys
from types import SimpleNamespace

from hil.link.device.usb import usb_identity
from hil.link.ports import serial_line


def test_a_port_is_known_by_any_of_its_names(monkeypatch, tmp_path):
    mega, clone = str(tmp_path / "ttyACM0"), str(tmp_path / "ttyUSB0")
    devices = [
        SimpleNamespace(device=mega, vid=0x2341, pid=0x42, serial_number="A1B2"),
        SimpleNamespace(device=clone, vid=0x1A86, pid=0x7523, serial_number=None),
    ]
    monkeypatch.setattr(serial_line, "serial_devices", lambda: devices)
    (tmp_path / "by-id").symlink_to(mega)
    for name in (mega, str(tmp_path / "by-id"), "usb:a1b2"):
        assert usb_identity(name) == {"usb_id": "2341:0042", "usb_serial_number": "A1B2"}
    assert usb_identity(clone) == {"usb_id": "1a86:7523"}
    assert usb_identity("usb:gone") == usb_identity("tcp://127.0.0.1:1") == {}


def test_a_system_that_cannot_list_ports_gives_no_identity(monkeypatch):
    monkeypatch.setitem(sys.modules, "serial.tools.list_ports", None)
    assert usb_identity("COM3") == {}
