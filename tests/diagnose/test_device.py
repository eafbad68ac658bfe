"""`hil check` says what a trial would record of the device, and sees it restart."""

from dataclasses import dataclass

from tests.diagnose.test_check import codes, faults
from tests.support.sound_autopilots import Gateway, Talker

BANNER = b"Helm v2.1\r\n"


@dataclass
class Greeter(Talker):
    """It greets as it starts, and again after its 12th heading."""

    boots_for_s: float | None = None
    _greetings, _back_at = 0, 0.0

    def answer(self, now):
        if self._headings == 12 and self._greetings == 1 and self.boots_for_s is not None:
            self._greetings, self._back_at = 2, now + self.boots_for_s
        if now < self._back_at:
            self._buffer = b""
            return b""
        greets = self._greetings in (0, 2) and bool(self._buffer)
        self._greetings += greets
        return BANNER * greets + super().answer(now)


def test_the_version_is_shown(check):
    diagnosis = check(Greeter(), {"link": {"version_line": "helm"}})
    assert diagnosis.ok and any('version "Helm v2.1"' in each.text for each in diagnosis.findings)


def test_a_version_line_that_never_matches_is_told(check):
    diagnosis = check(Greeter(), {"link": {"version_line": "firmware"}})
    assert diagnosis.ok and "no-version" in codes(diagnosis)


def test_a_restart_is_a_fault_and_a_repeat_with_no_pause_is_none(check):
    assert [fault.code for fault in faults(check(Greeter(boots_for_s=1)))] == ["restarted"]
    assert check(Greeter(boots_for_s=0)).ok


def test_counters_do_not_get_in_the_way_of_the_search_for_another_protocol(check):
    link = {"link": {"registers": {"uptime": {"address": 200, "from_pilot": True}}}}
    assert faults(check(Talker(), "modbus-rtu", link))[0].code == "wrong-protocol"


def test_lost_requests_are_not_blamed_on_the_command_to_engage(check):
    key = {"address": 60, "value": 1}
    link = {"link": {"commands": {"engage": key, "standby": key, "confirm_s": 1}}}
    first, *_ = faults(check(Gateway(deaf_s=0.01), "modbus-tcp", link))
    assert first.code == "frame-gap-too-short"
