from tests.support import require_tool
from tests.support.firmware import make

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
