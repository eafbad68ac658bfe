"""What the page offers and shows for each vessel and wiring, and what its actions do to a trial."""

import pytest

import hil
from hil.live.instruments import in_force
from hil.live.offers import offers
from hil.live.rules import read_event
from hil.sim.live_events import FaultEnd
from hil.trial.build import build_simulation
from hil.trial.load import load_config

ATTENDED = {"attended": True}
ROUTE = {"route": {"waypoints_m": [[500, 0]]}}


def offered(*layers):
    return offers(load_config(*layers, ATTENDED))


def faults_of(found):
    return {(each["event"]["target"], each["event"]["fault"]) for each in found.faults}


def test_only_the_vessels_own_targets_are_offered():
    assert offered("demo").keys == ["setpoint_deg", "speed_kn", "sea.wind_kn", "hand_rudder_deg"]
    assert offered("dp-vessel").keys == ["setpoint_deg", "north_m", "sea.wind_kn"]
    assert offered("auv-6dof").keys == ["depth_m", "speed_kn"]  # it follows a route
    assert "setpoint_deg" not in offered(ROUTE).keys
    assert "rudder" not in dict(faults_of(offered("dp-vessel")))


def test_no_fault_is_offered_that_the_running_link_would_hide():
    assert ("position", "jump") not in faults_of(offered("demo"))
    assert ("position", "jump") in faults_of(offered({"link": {"send_hz": {"HDT": 5, "RMC": 1}}}))
    assert ("heading", "invalid") in faults_of(offered("demo"))
    # Its lines get a flag only if the config has such a fault.
    assert ("heading", "invalid") not in faults_of(offered({"link": {"protocol": "text"}}))


def test_the_operator_has_what_the_wiring_carries():
    assert not offered("modbus-tcp").actions
    mapped = offered("operator-modbus")
    assert len(mapped.actions) == 6 and "rudder_limit_deg" in mapped.settings
    assert not mapped.signals
    found = offered({"link": {"protocol": "text", "signals": {"engage": 1, "gain": 2}}})
    engage = {"operator": "engage", "turn_deg": 0}
    assert found.actions == {"engage": engage, "standby": {"operator": "standby"}}
    assert found.signals == ["gain"]


def test_being_attended_changes_nothing_that_the_autopilot_is_sent(tmp_path):
    def sent(name, *layers):
        short = {"loop": {"clock": "lockstep", "duration_s": 3}, "output": {"report": False}}
        folder = hil.run(short, *layers, out=tmp_path / name).folder
        wire = (folder / "wire.log").read_text().partition("tick 0")[2]
        return [line.partition(" > ")[2] for line in wire.splitlines() if " > " in line][:60]

    assert sent("attended", ATTENDED) == sent("plain") != []


def test_fields_show_the_config_as_the_events_have_changed_it():
    link = {"protocol": "text", "signals": {"gain": 2}}
    config = load_config({"sea": {"wave_height_m": 2, "wind_from_deg": 90}, "link": link})
    assert in_force(config, [], {})["sea.state"] is None
    changes = {"sea": {"state": 5, "wind_kn": 25}}, {"turn_radius_m": 90}, {"turn_rate_deg_min": 9}
    values = in_force(config, list(map(read_event, changes)), {"gain": 3.0})
    wanted = {"sea.state": 5, "sea.wind_kn": 25, "sea.wind_from_deg": 90, "signals.gain": 3}
    wanted |= {"sea.wave_height_m": 3.25, "turn_radius_m": None, "turn_rate_deg_min": 9}
    assert {key: values[key] for key in wanted} == wanted


@pytest.mark.parametrize(("for_s", "lasted_s"), [(None, 1.98), (9, 1.98), (1, 1)])
def test_a_cleared_fault_is_stored_with_the_time_that_it_lasted(for_s, lasted_s):
    def faults_in_each_tick(events, clear):
        config = load_config({"event": events})
        with build_simulation(config) as simulation:
            counts = []
            for tick in simulation.run(lambda _: {"rudder": 0.0}, 100):
                counts.append(len(simulation.faults.in_force))
                if clear and tick == 59:
                    simulation.add(FaultEnd(at_s=3.0, started_by=config.event[0]))
        return counts, simulation.events[0].for_s

    fault = {"at_s": 1.02, "fault": "jammed"}
    cleared = faults_in_each_tick([fault | {"for_s": for_s}], clear=True)
    assert cleared == faults_in_each_tick([fault | {"for_s": lasted_s}], clear=False)


@pytest.mark.parametrize(
    ("engaged_s", "verdict"), [(None, "INVALID"), (19, "INVALID"), (9, "PASS")]
)
def test_a_person_who_steers_in_the_last_tenth_earns_no_pass(engaged_s, verdict, tmp_path):
    events = [{"at_s": 1, "operator": "standby", "live": True}]
    events += [{"at_s": engaged_s, "operator": "engage", "live": True}] * bool(engaged_s)
    loop = {"clock": "lockstep", "duration_s": 20}
    result = hil.run({"loop": loop, "event": events, "output": {"report": False}}, out=tmp_path)
    assert result.verdict == verdict
    assert (result.causes[0].code == "steered-by-hand") == (verdict == "INVALID")
