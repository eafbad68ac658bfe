"""A folder of every released format keeps opening, and its config keeps its meaning."""

import pytest

import hil
from hil.record.summary import FORMAT
from tests.support import ROOT

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_trial_opens_whole_and_runs_again(version, tmp_path):
    stored = hil.load(STORED / f"format-{version}")
    assert (stored.verdict, stored.labels) == ("PASS", {"firmware": "1.4"})
    assert len(stored.samples["sensed_heading_deg"]) == stored.ticks == 61

    patient = {"link": {"connect_timeout_s": 60}}
    again = hil.run(stored.config, patient, out=tmp_path)
    assert again.verdict == stored.verdict
    assert again.samples["heading_deg"] == pytest.approx(stored.samples["heading_deg"], abs=0.01)
