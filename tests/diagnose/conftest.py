import select
from types import SimpleNamespace

import pytest

from hil.diagnose import connection, probe
from hil.diagnose.check import check_wiring
from hil.link import link
from hil.realtime import connect, engaging, handshake
from hil.trial.load import load_with_origins


@pytest.fixture
def check(monkeypatch):
    """Runs a check, during whose waits the device runs and the clock moves.

    Time is simulated, and `took_s` has how much of it passed. The ports and bytes are real.
    """
    clock, devices = SimpleNamespace(now=1000.0), []

    def now():
        clock.now += 2e-5
        return clock.now

    def wait(readers, _, __, timeout_s):
        devices[-1].step(clock.now)
        ready = select.select(readers, [], [], 0)
        clock.now += 0 if ready[0] else min(timeout_s, 0.002)
        return ready

    for module in (probe, link, connect, handshake, engaging):
        monkeypatch.setattr(module, "perf_counter", now)
    monkeypatch.setattr("hil.link.ports.interface.select_on_time", wait)

    def run(device, *configs, sets=()):
        devices.append(device)
        start, run.prompts = clock.now, []
        loaded = load_with_origins(*configs, port=device.port, sets=sets)
        diagnosis = check_wiring(loaded, person=connection.Person(run.prompts.append))
        device.step(clock.now)
        run.took_s = clock.now - start
        return diagnosis

    yield run
    for device in {id(device): device for device in devices}.values():
        device.close()
