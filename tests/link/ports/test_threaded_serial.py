from contextlib import closing
from unittest.mock import Mock

import pytest
import serial

from hil.base.errors import PortError
from hil.link.ports.serial_line import ThreadedSerial
from tests.support.ports import eventually


def test_a_read_that_times_out_is_no_lost_port_and_another_error_is():
    failed = "GetOverlappedResult failed (OSError(22, 'Text.', None, {}))".format
    reads = [serial.SerialException(failed(1460)), b"ok", serial.SerialException(failed(22))]
    with closing(ThreadedSerial("COM3", Mock(**{"read.side_effect": reads}))) as port:
        assert eventually(lambda: port.read(2)) == b"ok"
        with pytest.raises(PortError):
            eventually(lambda: port.read(2))
