"""What the autopilot said of itself, as bands against time."""

from collections.abc import Container

import numpy as np

from hil.base.bridge import (
    ALARM_STATES,
    LIMIT_STATES,
    MODES,
    OPERATOR_SIGNALS,
    is_alert,
    is_state,
)
from hil.record.samples import Array, Samples
from hil.report.measure_descriptions import title_of
from hil.report.plots import COLOURS, VERDICT_COLOURS, Line, escaped
from hil.report.plots_data import stretches
from hil.report.plots_stacked import Panel, Span

ROW_PX, BAND_PX = 30, 9
MAX_STRETCHES = 1000


def has_bands(column: str, values: Array, own_states: Container[str]) -> bool:
    """A signal may have a state's name and other values."""
    known = range(len(MODES) if column == "mode" else 2)
    fits = bool(np.isin(values[~np.isnan(values)], known).all())
    return (is_state(column) or column in own_states) and fits


def is_listed_as_event(column: str, rows: Samples) -> bool:
    return "by_hand" in rows and column in ("by_hand", "standby_order_deg", *OPERATOR_SIGNALS)


def hand_spans(rows: Samples) -> list[Span]:
    found = stretches(rows["t_s"], rows["by_hand"] > 0) if "by_hand" in rows else []
    return [Span("Steered by hand", found, "hand")] if found else []


def states_panel(time: Array, states: Samples) -> Panel:
    """A row for each state that was ever on."""
    bands = {f"Mode: {mode}": states.get("mode", np.empty(0)) == n for n, mode in enumerate(MODES)}
    colours = dict.fromkeys(bands, COLOURS[0])
    for name in sorted(states.keys() - {"mode"}, key=lambda name: (is_alert(name), name)):
        label = title_of(name)
        bands[label] = states[name] > 0
        colours[label] = COLOURS[1] if name in (*LIMIT_STATES, *ALARM_STATES) else COLOURS[0]
        if name.startswith("alert_"):
            colours[label] = VERDICT_COLOURS["FAIL"]
    shown = [label for label, on in bands.items() if np.any(on)]
    lines = []
    for row, label in enumerate(shown):
        x = np.array([(*ends, np.nan) for ends in stretches(time, bands[label])[:MAX_STRETCHES]])
        look = {"line": {"width": BAND_PX, "color": colours[label], "dash": "solid"}}
        text = {"mode": "text", "text": [escaped(label)], "textposition": "middle right"}
        hidden = {"showlegend": False, "hoverinfo": "skip"}
        lines.append(Line(label, x.ravel(), 0 * x.ravel() + row + 0.45, extra=look | hidden))
        lines.append(Line(label, time[:1], [row], extra=text | hidden))
    height = 40 + ROW_PX * max(len(shown), 2)
    return Panel("Autopilot", lines, downward=True, scale=False, min_range=1, height=height)
