"""Patterns for a line from the autopilot. Only `*` and `?` are wildcards."""

from hil.link.device.watch import DeviceWatch
from hil.link.protocols.text.settings import TextSettings
from hil.link.states import StatePattern
from tests.support.protocol_rig import Rig, context


def test_a_criterion_for_a_tag_in_brackets_is_not_met_by_its_letters():
    rig = Rig(TextSettings(), context(listen_for=("[ALARM]",)))
    assert rig.hear(b"rudder=1\n").inbox.heard_counts == {"[ALARM]": 0}
    assert rig.hear(b"[alarm] no heading\n").inbox.heard_counts == {"[ALARM]": 1}


def test_a_state_in_brackets_is_read_only_from_its_own_lines():
    states = {"engaged": StatePattern(on="[AUTO]", off="[ST?Y]")}
    rig = Rig(TextSettings(port="COM3", states=states))
    assert rig.hear(b"rudder=1\n").inbox.states.engaged is None
    assert rig.hear(b"[AUTO]\n").inbox.states.engaged is True
    assert rig.hear(b"[STBY]\n").inbox.states.engaged is False


def test_a_banner_in_brackets_shows_a_restart_and_other_prints_do_not():
    settings = TextSettings(banner="[BOOT]")
    watch, inbox = DeviceWatch(settings, lockstep=True), Rig(settings).inbox
    watch.begin_trial(0.0)
    watch.hear(b"battery ok\n", [], inbox, 1.0)
    watch.hear(b"[BOOT] v1.2\n", [], inbox, 2.0)
    assert [each.at_s for each in watch.certain] == [2.0]
