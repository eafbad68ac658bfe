"""Each table agrees with the config's keys, and the truth stays apart from the readings."""

import pytest
from msgspec.structs import replace

from hil.base.state import ACTUATORS, SENSORS, TARGETS, SensorKind, State, StateField
from hil.base.units import DEG
from hil.plant.gear import ActuatorSettings
from hil.plant.sea import SeaSettings
from hil.plant.sensors import SensorsSettings
from hil.plant.ships.nomoto import Nomoto1
from hil.report.trial_events import describe
from hil.sim.event_kinds import EVENT_KINDS
from hil.sim.events import SIZE_KEYS, Event
from hil.sim.scenario import Scenario
from hil.trial.build import build_simulation
from hil.trial.load import load_config
from hil.trial.runner import run_one
from hil.verdict.measures import TARGET_ERRORS
from tests.support.simulate import LOCKSTEP


def test_every_key_of_an_event_has_an_entry():
    common = {"at_s", "live", "fault", "target", "for_s"}
    assert set(Event.__struct_fields__) == {*common, *EVENT_KINDS, *SIZE_KEYS}


def test_every_key_of_the_weather_has_words():
    for key in SeaSettings.__struct_fields__:
        assert "_" not in describe(Event(at_s=0, sea=SeaSettings(**{key: 1})))


def test_every_actuator_and_sensor_has_a_table_in_the_config():
    kinds = {name: getattr(t, "__args__", [t])[0] for name, t in Scenario.__annotations__.items()}
    assert {k for k, kind in kinds.items() if issubclass(kind, ActuatorSettings)} == {
        *ACTUATORS,
        "thruster",
    }
    assert set(SensorsSettings.__struct_fields__) == set(SENSORS)


def test_every_target_can_be_set_sent_and_judged():
    assert {kind.serves for kind in ACTUATORS.values()} <= set(TARGETS)
    for kind in TARGETS.values():
        assert kind.measure in TARGET_ERRORS
        assert set(kind.keys) <= set(EVENT_KINDS)
        assert {field.name for field in kind.logged} <= set(State.__struct_fields__)


def test_a_new_sensor_is_simulated_from_its_entry(monkeypatch):
    kind = SensorKind((StateField("pitch", "deg", DEG),), ("by_deg", 7), ("by_deg_s", 1), "motion")
    monkeypatch.setitem(SENSORS, "inclinometer_1", kind)
    event = Event(at_s=0, fault="jump", target="inclinometer_1")
    rows = run_one(replace(load_config(LOCKSTEP), event=[event]), lambda _: {"rudder": 0.0}).rows
    assert rows["sensed_pitch_deg"] == pytest.approx(7)
    assert describe(event) == "Fault: inclinometer 1 sensor jump"


def test_readings_leave_the_truth_and_earlier_readings_alone():
    config = load_config(LOCKSTEP, {"sensors": {"heading": {"bias_deg": 3, "drift_deg_s": 1}}})
    with build_simulation(config) as simulation:
        kept = [simulation.state for _ in simulation.run(lambda _: {"rudder": 0.0}, 20)]
    assert simulation.truth.heading == 0
    assert len({state.time for state in kept}) == 21
    assert [state.heading / DEG - state.time for state in kept] == pytest.approx([3] * 21)


def test_a_ship_that_cannot_be_set_up_is_closed(monkeypatch):
    config, closed = load_config(LOCKSTEP), []
    monkeypatch.setattr(Nomoto1, "set_weather", lambda *_: 1 / 0)
    monkeypatch.setattr(Nomoto1, "close", lambda ship: closed.append(ship))
    with pytest.raises(ZeroDivisionError):
        run_one(config, lambda _: None)
    assert len(closed) == 1
