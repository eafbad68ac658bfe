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


@pytest.mark.parametrize(
    ("target", "key", "column", "true"),
    [
        ("heading", "by_deg_s", "heading_deg", "heading_deg"),
        ("yaw_rate", "by_deg_s2", "yaw_rate_deg_s", "yaw_rate_deg_s"),
        ("rudder", "by_deg_s", "rudder_deg", "rudder_deg"),
        ("position", "by_m_s", "north_m", "north_m"),
        ("heading2", "by_deg_s", "heading2_deg", "heading_deg"),
        ("position2", "by_m_s", "east2_m", "east_m"),
        ("speed", "by_kn_s", "speed_kn", "speed_kn"),
    ],
)
def test_a_drift_grows_from_the_start_of_the_fault_and_ends_with_it(target, key, column, true):
    rows = simulate({"event": []}, fault("drift", target=target, **{key: -0.3}), order=lambda _: 5)
    since = rows["t_s"] - 10
    expected = np.where((since > 0) & (since < 2.99), -0.3 * since, 0)
    assert rows[f"sensed_{column}"] - rows[true] == pytest.approx(expected, abs=1e-9)


def test_second_sensors_have_their_own_noise_and_leave_the_first_alone():
    first = {"heading": {"noise_deg": 1}, "position": {"noise_m": 4}}
    second = {"heading2": {"noise_deg": 2}, "position2": {"noise_m": 3}, "speed": {"noise_kn": 0.5}}
    alone, rows = (drift({"sensors": each}, seconds=150) for each in (first, first | second))
    assert not any("2" in name or "speed" in name for name in alone)
    assert all(np.array_equal(rows[name], alone[name], equal_nan=True) for name in alone)
    names = ("heading_deg", "north_m", "heading2_deg", "north2_m", "speed_kn")
    errors = np.array([rows[f"sensed_{name}"] - rows[name.replace("2", "")] for name in names])
    assert errors.std(axis=1) == pytest.approx([1, 4, 2, 3, 0.5], rel=0.05)
    assert np.corrcoef(errors) == pytest.approx(np.eye(5), abs=0.07)
