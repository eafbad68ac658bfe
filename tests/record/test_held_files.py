"""Windows refuses to replace a file that another program, such as a virus scanner, has open."""

import math
import os
from itertools import count

import hil
from hil.record import folder


def hold(monkeypatch, name, attempts):
    tried, replace = count(), os.replace

    def refuse(source, target):
        if os.path.basename(target) == name and next(tried) < attempts:
            error = PermissionError(13, "Access is denied")
            error.winerror = 5
            raise error
        replace(source, target)

    monkeypatch.setattr(os, "replace", refuse)


def test_a_pass_is_stored_once_the_file_is_free(trial, monkeypatch):
    hold(monkeypatch, "trial.json", attempts=5)
    result = trial()
    assert result.verdict == hil.load(result.folder).verdict == "PASS"


def test_a_file_that_stays_held_is_named(trial, monkeypatch):
    hold(monkeypatch, "trial.json", attempts=math.inf)
    monkeypatch.setattr(folder, "HELD_FILE_TIMEOUT_S", 0.05)
    result = trial()
    assert result.verdict == "INVALID" and "trial.json" in result.reasons[0]
    assert not list(result.folder.glob("*.part"))
