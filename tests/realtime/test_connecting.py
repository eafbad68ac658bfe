"""Nothing sent while connecting counts against the autopilot, or changes a repeat."""

from contextlib import closing
from time import perf_counter

import pytest

from hil.base.state import State
from hil.link.link import Link
from hil.link.ports.terminal import PseudoTerminal
from hil.link.tap import WireRecorder
from hil.realtime.handshake import Handshake
from hil.trial.build import link_context
from hil.trial.load import load_config
from tests.support import REAL_TIME, emulated_autopilot
from tests.support.outside import OutsideAutopilot, order_and_echo, sentence
from tests.support.timed_autopilot import command

SHORT = {"loop": {"duration_s": 0.5}, "event": [], "link": {"clock": "ship"}}
ALARM = {"criteria": {"reaction_s": {"sentence": "ALR", "from_s": 0.2, "max": 1}}}


def program(**options):
    return {"link": {"command": command(**options)}}


def test_the_frames_queued_during_a_slow_boot_are_waited_for(trial):
    result = trial(SHORT, program(boot_s=2, line_s=0.04))
    assert (result.verdict, result.link.orders, result.link.rejected) == ("PASS", 10, {})
    assert result.timing.reply_us.max < 3e6


def test_the_handshake_sends_no_more_than_a_slow_line_carries():
    config = load_config({"link": {"baud": 300}, "loop": {"clock": "lockstep"}})
    with closing(PseudoTerminal()) as port:
        link = Link(port, config.link, link_context(config), WireRecorder())
        handshake = Handshake(link, config.link, 20, State(), poll=lambda: None)
        started = perf_counter()
        handshake.repeat_state()
        frame_s = config.link.line_time_s(link.tap.bytes_sent)
        assert not handshake.await_order(started + 0.3)
    assert frame_s > 3
    assert handshake.offers == 1


def test_working_off_the_queue_does_not_use_up_the_time_to_connect(trial):
    link = {"connect_timeout_s": 4, "timeout_s": 1.5}
    slow = {"loop": {"rate_hz": 10, "duration_s": 1}, "ship": {"T": 10}, "link": link}
    result = trial(REAL_TIME, SHORT, slow, program(boot_s=2, line_s=0.02))
    assert result.ticks == 11
    assert result.link.orders <= 11


def test_with_no_echo_queued_frames_give_no_extra_orders(trial):
    result = trial(REAL_TIME, SHORT, {"loop": {"duration_s": 1}}, program(boot_s=2, echo=0))
    assert result.ticks == 21
    assert result.link.orders <= 21


@pytest.mark.parametrize("protocol", ["modbus-rtu", "modbus-tcp", "text"])
def test_other_protocols(trial, protocol):
    layer = {"link": {"protocol": protocol}, "loop": {"clock": "lockstep"}}
    port = "tcp://127.0.0.1:{port}" if protocol == "modbus-tcp" else "{port}"
    words = emulated_autopilot.command([layer], port, boot_s=2, read_s=0.08)
    result = trial(SHORT, layer, {"link": {"command": words}})
    assert (result.verdict, result.link.orders) == ("PASS", 10)
    assert result.timing.reply_us.max < 2e6


@pytest.mark.parametrize("boot_s", [0, 1])
@pytest.mark.parametrize(
    ("alarms", "counts"), [(0, [0] * 11), (1, [1] * 11), (1e9, list(range(1, 12)))]
)
def test_only_a_standing_alarm_is_in_the_first_row(trial, boot_s, alarms, counts):
    result = trial(SHORT, ALARM, program(boot_s=boot_s, alarms=alarms))
    assert list(result.samples["heard_1"]) == counts


@pytest.mark.parametrize("duration_s", [45, 100])
def test_an_alarm_that_stands_from_the_start_is_no_reaction(trial, duration_s):
    due = [0]

    def answer(order, sequence, time):
        alarm = sentence("AGALR,,001,A,V,Low voltage") if time >= due[0] else b""
        due[0] += 30 * bool(alarm)
        return alarm + order_and_echo(order, sequence)

    layer = {
        "loop": {"duration_s": duration_s},
        "link": {"clock": "ship"},
        "event": [{"at_s": 29, "for_s": 5, "fault": "stuck", "target": "heading"}],
        "criteria": {"reaction_s": {"sentence": "ALR", "from_s": 29, "max": 2}},
    }
    with OutsideAutopilot(answer) as pilot:
        result = trial(layer, port=pilot.port)
    assert result.verdict == "FAIL"
    assert [check.value for check in result.criteria if check.measure == "reaction_s"] == [None]
