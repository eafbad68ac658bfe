import csv
import io
import json
from pathlib import Path

import hil as bench
from tests.support.suites import hil


def test_list_is_oldest_first_and_reports_what_it_cannot_read(log):
    Path("broken").mkdir()
    Path("broken/trial.json").write_text("{")
    done = hil("list", log, "broken", "--json")
    names = [Path(trial["folder"]).name for trial in json.loads(done.stdout)]
    assert names == ["good", "worse", "alarmed", "dead"]
    assert "broken" in done.stderr
    (_, row) = hil("list", log, "--label", "firmware=1.0").stdout.splitlines()
    assert "PASS" in row and "firmware=1.0" in row
    assert "\x1b" not in hil("list", log).stdout
    assert "No trials" in hil("list").stdout
    assert hil("list", "nowhere").exit_code == 2


def test_list_gives_a_measure_as_csv(log):
    done = hil("list", log, "--label", "firmware", "--measure", "overshoot_deg")
    good, worse = csv.DictReader(io.StringIO(done.stdout))
    assert float(good["overshoot_deg"]) == bench.load(log / "good").measures["overshoot_deg"]
    assert worse["firmware"] == r"'=1+1\x1b"
    assert "reaction_s of ALR from 4 s" in hil("list", log, "--measure", "reaction_s").stdout
    assert "Did you mean overshoot_deg?" in hil("list", log, "--measure", "overshoot").stderr
