import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hil.base.numbers import number
from hil.report.pages import link_to
from hil.report.plots import Line, traces
from hil.report.plots_data import beside, peaks, stretches, unwrapped
from hil.report.plots_stacked import Panel, stacked


@given(st.integers(1, 20_000), st.integers(10, 500), st.integers(0, 2**32 - 1))
def test_thinning_keeps_the_ends_and_the_peaks(count, most, seed):
    values = np.random.default_rng(seed).normal(size=count)
    kept = peaks(values, most)
    assert len(kept) <= most + 2
    assert (np.diff(kept) > 0).all()
    assert {0, count - 1, values.argmin(), values.argmax()} <= set(kept)


def test_thinning_keeps_every_lone_spike_and_a_gap():
    values = np.zeros(1_000_000)
    spikes = np.arange(777, len(values), 9973)
    values[spikes] = np.resize([3, -2], len(spikes))
    values[500_000] = np.nan
    assert {*spikes, 500_000} <= set(peaks(values, 2000))


def test_headings_run_on_through_north_and_over_gaps():
    np.testing.assert_allclose(
        unwrapped(np.array([350, 359, np.nan, 8, 170, 300, 10])),
        [-10, -1, np.nan, 8, 170, 300, 370],
    )


@pytest.mark.parametrize("side", [1, -1])
def test_a_set_point_right_astern_is_drawn_on_the_side_that_the_ship_turns_to(side):
    heading = side * np.array([0, 0, 0.5, 20, 170])
    assert list(beside(np.array([0.0, 180, 180, 180, 180]), heading)) == [0, *[side * 180] * 4]


def test_a_set_point_stays_beside_a_circling_ship_and_no_line_joins_its_branches():
    heading = np.arange(0, 1000.0)
    drawn = beside(np.full(1000, 20.0), heading)
    assert np.nanmax(abs(drawn - heading)) <= 181
    assert np.nanmax(abs(np.diff(drawn))) == 0


def test_stretches_are_exact_when_few_and_bounded_when_many():
    assert stretches(np.arange(6.0), np.array([1, 0, 0, 1, 1, 0], bool)) == [(0, 1), (3, 5)]
    time = np.arange(100_000.0)
    chatter = (time % 2 == 0) & (time < 50_000)
    assert stretches(time, chatter) == [(0, 49_999)]


def test_lines_differ_in_dash_as_well_as_colour():
    looks = [trace["line"] for trace in traces(Line(str(n), [0, 1], [0, 1]) for n in range(6))]
    assert len({look["dash"] for look in looks}) == len({look["color"] for look in looks}) == 6


@pytest.mark.parametrize("values", [[], [np.nan, np.nan], [0, 0], [1e-12, 1e300]])
@pytest.mark.parametrize("compass", [False, True])
def test_odd_series_still_give_a_figure(values, compass):
    line = Line("a", range(len(values)), values)
    [figure] = stacked([Panel("A", [line], compass=compass)])
    assert len(figure["data"][0]["y"]) == len(values)


@pytest.mark.parametrize(
    ("value", "text"),
    [(None, "–"), (-0.0, "0"), (-1.23456, "−1.235"), (999.96, "1 000"), (12345.6, "12 346")],
)
def test_numbers(value, text):
    assert number(value).replace("\N{NARROW NO-BREAK SPACE}", " ") == text


def test_links_are_relative_and_quoted(tmp_path):
    assert link_to(tmp_path / "a #1" / "b.html", tmp_path / "c") == "../a%20%231/b.html"
