"""`report.html`: one trial, from its verdict down to how to repeat it."""

from pathlib import Path

from hil.record.folder import REPORT, Result
from hil.report.pages import write_page
from hil.report.plots import Line, Panel, stacked


def write_report(result: Result, script_folder: Path | None = None) -> Path:
    rows = result.samples
    names = ("heading_deg", "rudder_deg", "yaw_rate_deg_s") if rows else ()
    panels = [Panel(n, [Line(n, rows["t_s"], rows[n])], compass="heading" in n) for n in names]
    return write_page(
        result.folder / REPORT,
        "trial.html",
        script_folder=script_folder,
        result=result,
        history=stacked(panels),
    )
