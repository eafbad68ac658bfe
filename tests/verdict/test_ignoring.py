"""Whether an autopilot followed the operator."""

import sys

import numpy as np
import pytest

from hil.verdict.ignoring import ignored_at
from hil.verdict.series import Series

TIME = np.arange(0, 100.05, 0.1)
BY_HAND = (TIME >= 20) & (TIME < 60)
RUDDER = np.where(TIME < 20, 8, 15 * np.sin(TIME / 5))
REPORTS = {"engaged": ~BY_HAND}


@pytest.mark.parametrize(
    ("order", "states", "own_heading_s", "followed"),
    [
        (0, {}, [], True),
        (8, {}, [], True),  # it holds its last order
        (RUDDER, {}, [], True),
        (TIME - 20, {}, [], False),
        (-35, {}, [], False),  # it steers at its limit all the time
        (TIME - 20, REPORTS, [], True),
        (0, {"engaged": TIME < 20}, [], False),  # it needs a person to engage it
        (0, {}, [60], False),
        (0, REPORTS, [60], True),
        (0, REPORTS | {"mode": 1 * ~BY_HAND}, [60], True),
        (0, REPORTS | {"mode": 2 * ~BY_HAND}, [60], False),
    ],
)
def test_it_must_rest_in_standby_and_report_a_mode_that_it_may_lack(
    order, states, own_heading_s, followed
):
    columns = {"t_s": TIME, "by_hand": BY_HAND, "standby_order_deg": order, **states}
    columns |= {"rudder_deg": RUDDER, "order_deg": RUDDER}
    series = Series({name: 0 * TIME + values for name, values in columns.items()}, 0, 35, 7, 100)
    assert ignored_at(series, own_heading_s) == (None if followed else 20)


SILENT_WITH_NO_SET_POINT = """
import functools, sys
def say(body):
    print(f"${body}*{functools.reduce(int.__xor__, body.encode()):02X}", flush=True)
for line in sys.stdin:
    fields = line.split("*")[0].split(",")
    if fields[0].endswith("HTC") and fields[10]:
        say("AGROR,0.0,A,,V,B")
    if fields[0] == "$PHILT":
        say("PHILA," + fields[1])
"""


@pytest.mark.parametrize("may_ignore", [True, False])
def test_silence_with_no_set_point_fails_unless_the_trial_allows_it(trial, may_ignore):
    result = trial(
        {
            "may_ignore_operator": may_ignore,
            "link": {"command": [sys.executable, "-c", SILENT_WITH_NO_SET_POINT], "clock": "ship"},
            "loop": {"duration_s": 60, "rate_hz": 2},
            "event": [{"at_s": 2, "operator": "standby"}, {"at_s": 10, "operator": "engage"}],
        }
    )
    assert result.codes[0] == ("passed" if may_ignore else "silence")
    assert ("operator-ignored" in result.codes) == may_ignore
