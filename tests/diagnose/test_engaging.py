"""`hil check` engages an autopilot, or waits for a person to, as a trial does."""

import math

import pytest

from tests.diagnose.test_check import codes, faults
from tests.support.sound_autopilots import Talker

BY_A_PERSON = {"link": {"start": "engaged", "start_timeout_s": 40}}
BY_A_KEY = {"link": {"commands": {"engage": "$PKEY,0", "standby": "$PKEY,0", "confirm_s": 1}}}


def keypad(**traits):
    return Talker(
        **{"htd": True, "echoes": False, "engages_s": math.inf, "toggle": "PKEY"} | traits
    )


@pytest.mark.parametrize("boot_s", [0, 25])
def test_it_waits_for_a_person_to_engage(check, boot_s):
    diagnosis = check(keypad(engages_s=30, boot_s=boot_s), BY_A_PERSON)
    assert diagnosis.ok and "sign-right" in codes(diagnosis)
    assert check.prompts[0].startswith("Engage the autopilot") and check.took_s > 30


def test_it_gives_up_when_a_trial_would(check):
    (fault,) = faults(check(keypad(), BY_A_PERSON))
    assert fault.code == "not-engaged" and "reports standby" in fault.text
    assert 40 < check.took_s < 45


def test_one_that_gives_orders_and_no_mode_is_told_what_it_lacks(check):
    (fault,) = faults(check(Talker(), BY_A_PERSON))
    assert fault.code == "not-engaged" and "link.states.engaged" in fault.text


@pytest.mark.parametrize("link", [BY_A_PERSON, BY_A_KEY])
def test_a_wrong_baud_rate_is_found_in_standby(check, link):
    diagnosis = check(keypad(baud=38400, engages_s=20 if link is BY_A_PERSON else math.inf), link)
    assert [fault.settings for fault in faults(diagnosis)] == [("link.baud=38400",)]
    assert "sign-right" in codes(diagnosis)


@pytest.mark.parametrize(("engages_s", "presses"), [(math.inf, 2), (0, 1)])
def test_a_key_that_toggles_is_pressed_only_as_needed(check, engages_s, presses):
    diagnosis = check(device := keypad(engages_s=engages_s), BY_A_KEY)
    assert diagnosis.ok and "sign-right" in codes(diagnosis)
    assert (device.toggles, device.is_engaged) == (presses, False)


def test_no_toggle_is_sent_while_the_mode_is_unknown(check):
    diagnosis = check(device := Talker(toggle="PKEY"), BY_A_KEY)
    assert device.toggles == 0 and "was not sent" in check.prompts[0]
    assert diagnosis.ok and "mode-unknown" in codes(diagnosis)


def test_a_press_whose_effect_is_not_seen_is_told(check):
    states = {"link": {"states": {"engaged": {"on": "never sent", "off": "HTD,V,,"}}}}
    diagnosis = check(device := keypad(), BY_A_KEY, states)
    assert device.toggles == 1 and {"not-engaged", "mode-unknown"} <= set(codes(diagnosis))


def test_a_command_that_is_not_obeyed_is_named(check):
    (fault,) = faults(check(keypad(toggle="POTHER"), BY_A_KEY))
    assert fault.code == "not-engaged" and "link.commands.engage was sent" in fault.text
