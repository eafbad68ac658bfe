"""A folder of every released format keeps opening, and its config keeps its meaning."""

import pytest

import hil
from hil.record.summary import FORMAT
from tests.support import ROOT

STORED = ROOT / "tests" / "stored"
# The stored trial has waves, whose model has changed. These are its headings in calm water, every
# 2 s, by release 0.2.0.
CALM_HEADINGS_DEG = [0.0, 2.144, 13.934, 19.021, 20.673, 21.029, 20.987]


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_trial_opens_whole_and_runs_again(version, tmp_path):
    stored = hil.load(STORED / f"format-{version}")
    assert (stored.verdict, stored.labels) == ("PASS", {"firmware": "1.4"})
    assert len(stored.samples["sensed_heading_deg"]) == stored.ticks == 61

    patient = {"link": {"connect_timeout_s": 60}}
    again = hil.run(stored.config, patient, out=tmp_path / "again")
    assert again.verdict == stored.verdict
    assert again.samples["wave_yaw_deg"].any()
    calm = hil.run(stored.config, patient, {"sea": {"state": 0}}, out=tmp_path / "calm")
    assert calm.samples["heading_deg"][::10] == pytest.approx(CALM_HEADINGS_DEG, abs=0.01)
