"""Output into a pipe whose encoding lacks some characters, as is usual on Windows."""

import os
import tomllib

import pytest

from tests.support import run_cli


def piped(encoding, *arguments):
    env = os.environ | {"PYTHONIOENCODING": encoding}
    done = run_cli(*arguments, env=env, encoding="utf-8", errors="replace")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("encoding", ["cp932", "gbk", "cp1252", "ascii"])
def test_what_the_encoding_lacks_is_spelled_out(encoding, tmp_path):
    (folder := tmp_path / "배").mkdir()
    assert "No trials" in piped(encoding, "list", folder)
    assert "hil check" in piped(encoding, "check", "--help")


def test_a_config_that_is_piped_to_a_file_is_utf_8():
    printed = piped("cp1252", "run", "--label", "boat=Ærø 배", "--dry-run")
    assert "Ærø 배" in str(tomllib.loads(printed))
