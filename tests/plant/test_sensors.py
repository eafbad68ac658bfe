import numpy as np
import pytest

from tests.support.simulate import drift, simulate


def turning(*layers):
    rows = simulate({"event": []}, *layers, order=lambda _: 5)
    return rows["t_s"], rows["heading_deg"], rows["sensed_heading_deg"]


def compass(**errors):
    return {"sensors": {"heading": errors}}


def fault(kind, **more):
    return {"event": [{"at_s": 10, "for_s": 3, "fault": kind, "target": "heading", **more}]}


def test_bias_and_drift():
    time, true, sensed = turning(compass(bias_deg=2, drift_deg_s=-0.1))
    assert sensed - true == pytest.approx(2 - 0.1 * time)


def test_resolution():
    _, true, sensed = turning(compass(resolution_deg=0.5))
    assert sensed == pytest.approx(np.round(true * 2) / 2)


def test_delay():
    _, true, sensed = turning(compass(delay_s=0.5))
    assert sensed[10:] == pytest.approx(true[:-10])


def test_update_rate():
    _, true, sensed = turning(compass(rate_hz=4))
    assert sensed[:600] == pytest.approx(np.repeat(true[:600:5], 5))


def test_every_sensor_has_noise_of_its_own():
    sensors = {
        "heading": {"noise_deg": 1},
        "yaw_rate": {"noise_deg_s": 2},
        "rudder": {"noise_deg": 3},
        "position": {"noise_m": 4},
    }
    rows = drift({"sensors": sensors}, seconds=150)
    names = ("heading_deg", "yaw_rate_deg_s", "rudder_deg", "north_m", "east_m")
    errors = np.array([rows[f"sensed_{name}"] - rows[name] for name in names])
    assert errors.std(axis=1) == pytest.approx([1, 2, 3, 4, 4], rel=0.05)
    assert np.corrcoef(errors) == pytest.approx(np.eye(5), abs=0.07)


def test_the_pilot_steers_by_the_sensor_and_the_log_keeps_the_truth():
    rows = simulate(compass(bias_deg=8), {"loop": {"duration_s": 200}})
    assert (rows["sensed_heading_deg"][-1], rows["heading_deg"][-1]) == pytest.approx(
        (20, 12), 0.01
    )


def test_faults():
    during = slice(200, 260)
    _, true, stuck = turning(fault("stuck"))
    assert stuck[during] == pytest.approx(true[199])
    assert stuck[260:] == pytest.approx(true[260:])
    assert turning(fault("jump", by_deg=-30))[2][during] == pytest.approx(true[during] - 30)
    assert list(np.flatnonzero(turning(fault("spike"))[2] - true > 9.99)) == [200, 220, 240]
    assert np.isnan(turning(fault("off"))[2][during]).all()
    assert not turning(fault("invalid"))[2][during].any()


@pytest.mark.parametrize("kind", ["off", "invalid"])
def test_the_emulator_goes_to_midships_without_a_heading(kind):
    rows = simulate({"sea": {"rudder_bias_deg": 4}}, fault(kind))
    assert rows["order_deg"][200] < -1
    assert not rows["order_deg"][201:261].any()
