import re
import subprocess

from tests.support import require_tool
from tests.support.firmware import FIRMWARE, host_firmware, make

UNO_FLASH, UNO_RAM = 32256, 2048


def test_unit_tests_and_fuzz_pass_under_the_sanitizers():
    require_tool("cc")
    printed = make("test")
    assert "unit tests passed" in printed
    assert "fuzz passed" in printed


def test_sketch_leaves_half_an_uno_for_the_users_law():
    require_tool("avr-gcc")
    code, constants, variables = map(int, make("uno").splitlines()[-1].split()[:3])
    assert code + constants < UNO_FLASH / 2
    assert constants + variables < UNO_RAM / 2


def test_global_names_keep_clear_of_board_cores_and_libraries():
    """Zephyr has `device_init`, and libmodbus has `modbus_receive` and `MODBUS_H`."""
    require_tool("avr-gcc")
    make("uno")
    ours = [
        path
        for path in host_firmware().parent.glob("*.c.o")
        if not path.name.startswith("arduino-")
    ]
    listing = subprocess.check_output(["avr-gcc-nm", "-g", "--defined-only", *ours], text=True)
    names = re.findall(r"^\w+ \w (?!__)(\w+)$", listing, re.MULTILINE)
    headers = "".join(path.read_text() for path in FIRMWARE.glob("autopilot/*.h"))
    names += re.findall(r"^(?:#define|}) (\w+)", headers, re.MULTILINE)
    assert {"autopilot_init", "ApReply"} <= set(names)
    assert [name for name in names if not re.match("(?i)ap|autopilot|pilot|law", name)] == []
