from collections import Counter

import numpy as np

from hil.studies.sweep.cells import StoredRuns, VariedKey
from hil.studies.sweep.page import write_runs_page
from tests.support.browser import browser, page_in
from tests.support.pages import cut_off, figures_in, words_in
from tests.support.sweeps import swept

PAGE = {"output": {"report": True}, "loop": {"duration_s": 20}, "title": "<b>Mine</b>"}


def test_the_map_has_each_verdict_in_its_place(tmp_path):
    _, rows = swept(tmp_path, "emulator.kp=4:0.1:5 ship.T=3:30:4", PAGE)
    mapped = {
        run: (x, y, trace["name"])
        for trace in figures_in(tmp_path / "report.html")[0]["data"]
        for y, cells, runs in zip(trace["y"], trace["z"], trace["customdata"], strict=True)
        for x, cell, run in zip(trace["x"], cells, runs, strict=True)
        if cell
    }
    assert mapped == {
        int(row["run"]): (float(row["emulator.kp"]), float(row["ship.T"]), row["verdict"])
        for row in rows
    }
    assert {row["verdict"] for row in rows} == {"PASS", "FAIL"}


def test_only_the_values_that_were_run_have_colour_and_pass_is_explained(tmp_path):
    swept(tmp_path, "emulator.kp=0.5,1,2,20", "textbook-pid", PAGE)
    figure = figures_in(tmp_path / "report.html")[0]
    assert figure["layout"]["xaxis"]["type"] == "category"
    assert figure["layout"]["xaxis"]["ticktext"] == ["0.5", "1", "2", "20"]
    assert all(trace["xgap"] for trace in figure["data"])
    words = words_in(tmp_path / "report.html")
    assert "PASS means" in words and "Final heading error: at most 5°" in words


def test_each_kind_of_sweep_draws(tmp_path):
    kinds = [
        ("emulator.kp=0.1:9:12:log", None, 5),
        ("ship.K=0.1:0.5 ship.T=10~2 rudder.lag_s=0", 40, 9),
        ("emulator.kp=0.1,9 ship.T=3,30 rudder.lag_s=0,1", None, 9),
    ]
    with browser() as chromium:
        for n, (vary, samples, plots) in enumerate(kinds):
            swept(tmp_path / f"{n}", vary, PAGE, samples=samples)
            with page_in(chromium, tmp_path / f"{n}/report.html", width=390) as page:
                assert cut_off(page) == []
                assert page.locator(".js-plotly-plot").count() == plots
                assert page.inner_text("h1") == "<b>Mine</b>"


def test_a_million_runs_make_a_small_page_that_hides_no_failure(tmp_path):
    x, y = np.indices((1000, 1000), dtype=float).reshape(2, -1)
    verdicts = np.zeros(len(x), dtype=np.int8)
    verdicts[123_456] = 1
    keys = [VariedKey("x", x, "", log=False), VariedKey("y", y, "", log=False)]
    runs = StoredRuns(keys, verdicts, {"overshoot_deg": np.float32(x * y)}, Counter(), drawn=False)
    words = {"title": "", "planned": len(x), "meaning": ("", []), "setup": {}, "method": ""}
    page = write_runs_page(tmp_path / "report.html", runs, {}, **words)
    assert page.stat().st_size < 6e6
    (trace,) = figures_in(page)[0]["data"]
    assert np.array(trace["customdata"])[np.array(trace["z"]) < 100].tolist() == [123_456]
