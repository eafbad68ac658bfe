import tomllib

import pytest

import hil
from tests.support.suites import QUICK

ALARMED = {
    "event": [{"at_s": 5, "fault": "invalid", "target": "heading", "for_s": 2}],
    "criteria": {
        "reaction_s": [
            {"sentence": "ALR", "from_s": 4, "max": 2},
            {"sentence": "NEVER", "from_s": 4, "max": 2},
        ]
    },
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def log(tmp_path_factory):
    """Stored trials, which no test may change."""
    folder = tmp_path_factory.mktemp("log")
    for name, layer in {
        "good": {"labels": {"firmware": "1.0"}, "sea": {"wave_yaw_deg": 0.1}, "seed": 7},
        "worse": {"labels": {"firmware": "=1+1\x1b"}, "emulator": {"kd": 7}},
        "night/alarmed": ALARMED,
        "dead": {"link": {"port": "/no/such/port", "connect_timeout_s": 0.05}},
    }.items():
        hil.run(tomllib.loads(QUICK), layer, out=folder / name)
    return folder
