import os
import re
import time
from contextlib import closing
from pathlib import Path

import pytest

from hil.base.scheduler_alarm import SchedulerAlarm
from hil.base.system import LINUX_64
from tests.support.ports import eventually

pytestmark = pytest.mark.skipif(not LINUX_64, reason="it is only for 64-bit Linux")


def wakes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)[1])


def test_the_helper_wakes_on_our_core_while_the_alarm_is_set_and_ends_with_it():
    with closing(SchedulerAlarm()) as alarm:
        pid = alarm._helper.pid
        before = wakes(pid)
        alarm.set(0.001, 0.001)
        eventually(lambda: wakes(pid) > before + 20)
        assert len(os.sched_getaffinity(pid)) == 1
        alarm.set(60, 60)
        before = wakes(pid)
        time.sleep(0.1)
        assert wakes(pid) <= before + 2
    assert not Path(f"/proc/{pid}").exists()
