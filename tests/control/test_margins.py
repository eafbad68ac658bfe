import control
import numpy as np
import pytest

from hil.control.margins import read_margins

RAD_S = np.geomspace(1e-3, 1e2, 1500)
s = control.tf("s")


def read(loop, delay_s=0.0):
    return read_margins(RAD_S, loop(1j * RAD_S) * np.exp(-1j * RAD_S * delay_s))


def test_an_integrator_with_a_delay_has_the_closed_form_margins():
    found = read(0.5 / s, delay_s=1.0)
    assert found.crossover_rad_s == pytest.approx(0.5)
    assert found.phase_margin_deg == pytest.approx(90 - np.degrees(0.5), abs=0.01)
    assert found.delay_margin_s == pytest.approx(np.pi - 1, rel=1e-3)
    assert found.gain_margin_db == pytest.approx(20 * np.log10(np.pi), abs=0.01)
    assert found.downward_gain_margin_db is None


def test_a_conditionally_stable_loop_has_both_gain_margins():
    loop = (3 + 25 * s) * 0.1 / (s * (20 * s - 1) * (s + 1) ** 2)
    gains, phases, nearest, *_ = control.stability_margins(loop, returnall=True)
    found = read(loop)
    assert [-found.downward_gain_margin_db, found.gain_margin_db] == pytest.approx(
        sorted(20 * np.log10(gains[gains > 1e-6])), abs=0.01
    )
    assert found.phase_margin_deg == pytest.approx(phases[0], abs=0.01)
    assert found.peak_sensitivity == pytest.approx(1 / nearest.min(), rel=1e-3)


def test_an_unstable_loop_has_a_negative_phase_margin():
    assert read(0.5 / s, delay_s=4.0).phase_margin_deg == pytest.approx(-24.59, abs=0.01)


def test_a_loop_with_no_crossing_has_no_margin():
    found = read(0.5 / (s + 1))
    assert (found.phase_margin_deg, found.gain_margin_db, found.peak_sensitivity) == (None, None, 1)
