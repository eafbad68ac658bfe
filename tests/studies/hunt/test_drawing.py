from itertools import islice

import pytest

from hil.studies.hunt import choices, draw
from hil.studies.hunt.case import CLOCK_WRAPS, Case
from hil.studies.hunt.rig import rig_of
from hil.trial.load import load_config


def deck(seed):
    return list(islice(draw.draw(seed), draw.CASES_A_DECK))


@pytest.mark.parametrize("seed", range(5))
def test_one_deck_meets_every_choice(seed):
    cases = deck(seed)
    assert cases == deck(seed) != deck(seed + 1)
    assert {case.fault for case in cases} > {*choices.FAULTS}
    assert {case.sensor_error for case in cases} == {*choices.SENSOR_ERRORS, ""}
    assert {case.clock_wrap for case in cases} == {*CLOCK_WRAPS, ""}
    assert {kind for case in cases for kind in case.line} == {*choices.LINES}
    assert {0, 90, 180, 270} < {case.edge_deg for case in cases}


def test_a_longer_hunt_also_meets_the_rarer_faults():
    cases = islice(draw.draw(0), 2 * draw.CASES_A_DECK + len(choices.RARER_FAULTS))
    met = {(case.fault.kind, case.fault.target, case.fault.also) for case in cases if case.fault}
    assert met > {(fault.kind, fault.target, fault.also) for fault in choices.RARER_FAULTS}


def test_twins_that_differ_in_their_messages_lose_none_by_chance():
    for case in islice(draw.draw(9), 2000):
        if case.fault and case.fault.kind == "off" and not case.twin().fault:
            assert {*case.line}.isdisjoint({"drop", "corrupt", "duplicate"})


def test_every_case_and_simpler_case_is_a_trial_that_loads():
    rig = rig_of([{"loop": {"rate_hz": 2}}], None, [])
    rig.facts = rig.facts._replace(twin_deg=1.0)
    for case in [*islice(draw.draw(1), 90), draw.long_run(0.05), *draw.long_run(0.05).simpler(20)]:
        load_config(rig.table(rig.trial(case)))


def test_shrinking_always_ends_at_the_plain_turn():
    for case in deck(0):
        for _ in range(20):
            case = next((each for each in case.simpler(20) if each != case), case)
        assert not case.features and case.turns == Case().turns


@pytest.mark.parametrize(
    ("layer", "lacks"),
    [
        (
            "modbus-rtu",
            {"junk bytes on the line", "the clock at 2³² ms", "the release of an override"},
        ),
        ("kvlcc2", {"mirrored twins"}),
        ("dp-vessel", {"weather helm", "the gear jammed"}),
    ],
)
def test_what_a_rig_cannot_carry_is_named(layer, lacks):
    rig = rig_of([layer], None, [])
    rig.find_what_it_lacks()
    assert lacks <= rig.left_out.keys()
