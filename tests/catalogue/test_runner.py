"""The catalogue's list agrees with its source, and the runner counts only what was shown."""

import re

from tests.catalogue.run import CATALOGUE, Outcome, Variant, summarise, variants

BUG = Variant("working", "bug", "nmea", False, "")
SOUND = Variant("working", "sound", "nmea", True, "")


def targets_met(*outcomes):
    return all(met for _, met in summarise(outcomes))


def test_each_working_variant_changes_the_source_and_speaks_its_protocol():
    source = "".join(path.read_text("utf-8") for path in (CATALOGUE / "working").glob("*.c"))
    listed = variants("working")
    names = {name.removeprefix("modbus-").replace("-", "_") for name in listed}
    assert names == {"plain", *re.findall(r"\bIS\((\w+)\)", source)}
    for name, variant in listed.items():
        assert variant.protocol == ("modbus-rtu" if name.startswith("modbus-") else "nmea")


def test_an_invalid_hunt_catches_nothing():
    caught = [Outcome(BUG, "FAIL")] * 4
    assert targets_met(*caught, Outcome(BUG, "PASS", hunts=["FAIL"]))
    assert not targets_met(*caught, Outcome(BUG, "PASS", hunts=["INVALID"]))


def test_the_hunt_does_not_make_up_for_a_weak_suite():
    assert not targets_met(*[Outcome(BUG, "FAIL")] * 3, Outcome(BUG, "PASS", hunts=["FAIL"]))


def test_a_sound_autopilot_must_pass_the_suite_and_every_hunt():
    assert targets_met(Outcome(SOUND, "PASS", hunts=["PASS", "PASS"]))
    for verdict in ("FAIL", "INVALID"):
        assert not targets_met(Outcome(SOUND, verdict, hunts=["PASS"]))
        assert not targets_met(Outcome(SOUND, "PASS", hunts=["PASS", verdict]))
