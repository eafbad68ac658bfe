"""The report's own plots, of the rows so far."""

from dataclasses import replace
from typing import Any

from hil.live.feed import Feed
from hil.record.states import with_states
from hil.report import trial_events
from hil.report.plots_stacked import stacked
from hil.report.trial_plots import panels
from hil.report.trial_states import hand_spans
from hil.report.trial_track import track_figure

POINTS_A_LINE = 600
POINTS_AT_THE_END = 4000  # these must do for any zoom, since the server is then gone
MIN_TRACK_M = 5.0  # to each side, so that a vessel at rest does not look as if it moves


def figures(
    feed: Feed, span_s: tuple[float, float] | None = None, over: bool = False
) -> dict[str, Any] | None:
    """Those against time cover `span_s`, or else the whole trial. The track is always whole."""
    if not feed.started:
        return None
    points, layer = POINTS_AT_THE_END if over else POINTS_A_LINE, feed.config.as_layer()
    start_s, end_s = span_s or (0.0, feed.now_s)
    rows = with_states(feed.samples(start_s, end_s), feed.state_changes)
    history = stacked(
        [replace(panel, spans=()) for panel in panels(rows, layer)],  # those need every row
        marks=trial_events.marks(feed.past_events(), end_s, start_s),
        spans=trial_events.fault_spans(rows) + hand_spans(rows),
        max_points=points,
    )
    if end_s > start_s:
        for figure in history:
            figure["layout"]["xaxis"]["range"] = [start_s, end_s]
    room = {"autorangeoptions": {"include": [-MIN_TRACK_M, MIN_TRACK_M]}}
    track = track_figure(
        feed.samples(),
        layer,
        [],
        "End" if over else "Now",
        max_points=points,
        xaxis=room,
        yaxis=room,
    )
    return {"history": history, "track": track}
