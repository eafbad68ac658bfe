"""Results of one firmware never count for another."""

import json

import pytest

import hil
from hil.base.errors import HilError
from tests.support import run_cli
from tests.support.outside import OutsideAutopilot, order_and_echo

WIRING = {
    "link": {"version_line": "fw <*>", "at_start": ["VERSION?"], "clock": "ship", "timeout_s": 30},
    "loop": {"clock": "lockstep", "duration_s": 1},
    "event": [],
}


class Board(OutsideAutopilot):
    """It gives its versions on request, one for each trial, and then stays with the last."""

    def __init__(self, *versions):
        super().__init__(self._answer_frame)
        self.versions, self._asked = list(versions), False

    def _take(self, line):
        self._asked |= line == "VERSION?"
        super()._take(line)

    def _answer_frame(self, order, sequence, time):
        if time == 1 and len(self.versions) > 1:
            self.versions.pop(0)
        asked, self._asked = self._asked, False
        return b"FW <%s>\r\n" % self.versions[0] * asked + order_and_echo(order, sequence)


@pytest.fixture
def run_suite(tmp_path):
    (folder := tmp_path / "two").mkdir()
    for name in "ab":
        (folder / f"{name}.toml").write_text("")
    out = tmp_path / "out"
    return lambda board: hil.suite(folder, layers=[WIRING], port=board.port, out=out, resume=True)


def test_resume_keeps_results_only_while_the_firmware_is_the_same(run_suite, tmp_path):
    with Board(b"1.0") as board:
        assert run_suite(board).setup["device"] == "version FW <1.0>"
        assert [entry.reused for entry in run_suite(board).entries] == [True, True]
        board.versions = [b"1.1"]
        again = run_suite(board)
    assert again.passed and [entry.reused for entry in again.entries] == [False, False]
    assert '"FW <1.0>" and is "FW <1.1>"' in again.entries[0].notes[0]
    assert "FW &lt;1.1&gt;" in (tmp_path / "out/a.2/report.html").read_text()
    compared = run_cli("compare", "out/a", "out/a.2", "--json", cwd=tmp_path)
    (change,) = json.loads(compared.stdout)["settings"]
    assert change == {"key": "device.version", "before": '"FW <1.0>"', "after": '"FW <1.1>"'}


def test_a_board_that_is_flashed_during_a_suite_passes_only_what_it_ran(run_suite):
    with Board(b"1.0", b"1.1") as board:
        assert [entry.outcome for entry in run_suite(board).entries] == ["INVALID", "PASS"]
        resumed = run_suite(board)
    assert resumed.passed and [entry.reused for entry in resumed.entries] == [False, True]


def test_a_sweep_has_the_rows_of_one_firmware(tmp_path):
    def sweep(board):
        return hil.sweep(WIRING, vary=["ship.K=0.2:0.3:3"], port=board.port, out=tmp_path / "out")

    with Board(b"1.0", b"1.1") as board:
        with pytest.raises(HilError, match="changed as the sweep ran"):
            sweep(board)
        with pytest.raises(HilError, match="holds a sweep of another device"):
            sweep(board)
        board.versions = [b"1.0"]
        resumed = sweep(board)
    assert (resumed.resumed_at, resumed.complete) == (1, True)
    assert "FW &lt;1.0&gt;" in (tmp_path / "out/report.html").read_text()
