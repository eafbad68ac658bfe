"""Events in words, and as marks on the plots."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hil.record.samples import Samples
from hil.report.plots import Mark, Span
from hil.report.plots_data import stretches
from hil.sim.events import GEAR_FAULTS, SENSOR_FAULTS, Event

CHARACTERS_ACROSS = 70  # of the marks' labels, on a narrow plot
MAX_MARKS = 200
_PLAIN_KEYS = {
    "north_m": "hold north {:g} m",
    "east_m": "hold east {:g} m",
    "depth_m": "hold depth {:g} m",
    "speed_kn": "speed {:g} kn",
}
_FAULT_DETAILS = {
    "by_deg": "by {:g}°",
    "by_deg_s": "by {:g}°/s",
    "by_m": "by {:g} m",
    "share_pct": "({:g} %)",
    "delay_s": "of {:g} s",
    "side": "to {}",
    "for_s": "for {:g} s",
}


class Entry(NamedTuple):
    number: int
    at_s: float
    text: str


def describe(event: Event) -> str:
    parts = []
    if event.turn_deg is not None:
        side = "port" if event.turn_deg < 0 else "starboard"
        parts.append(f"turn {abs(event.turn_deg):g}° to {side}")
    if event.setpoint_deg is not None:
        parts.append(f"steer {event.setpoint_deg % 360:g}°")
    parts += _filled(_PLAIN_KEYS, event)
    if event.sea:
        parts.append("weather: " + pairs(event.sea.given()))
    if event.signals:
        parts.append("signals: " + pairs(event.signals))
    if event.fault:
        parts.append(" ".join([f"fault: {fault_name(event)}", *_filled(_FAULT_DETAILS, event)]))
    text = "; ".join(parts)
    return text[:1].upper() + text[1:]


def entries(events: Sequence[Event], end_s: float) -> list[Entry]:
    """`events` are in order of time, and `end_s` is as far as the trial got."""
    return [
        Entry(
            number,
            event.at_s,
            describe(event)
            + (" (live)" if event.live else "")
            + (" (not reached)" if event.at_s > end_s else ""),
        )
        for number, event in enumerate(events, 1)
    ]


def marks(
    events: Sequence[Event], end_s: float, start_s: float = 0.0, axis_s: float | None = None
) -> list[Mark]:
    """Numbered as the entries are. One that would print over the label before it joins that label.

    `axis_s` is the length of the time axis, if that runs on past `end_s`.
    """
    axis_s = axis_s or end_s - start_s
    found: list[Mark] = []
    labelled = first = 0  # the latest label's place in `found`, and its first number
    for number, event in enumerate(events, 1):
        if not start_s <= event.at_s <= end_s:
            continue
        if found and event.at_s <= _label_end_s(found[labelled], axis_s):
            found[labelled] = Mark(found[labelled].x, f"{first}–{number}")
            if event.at_s - found[-1].x > axis_s / MAX_MARKS:
                found.append(Mark(event.at_s))
        else:
            labelled, first = len(found), number
            found.append(Mark(event.at_s, str(number)))
    return found


def _label_end_s(mark: Mark, axis_s: float) -> float:
    return mark.x + (len(mark.label) + 1) * axis_s / CHARACTERS_ACROSS


def fault_spans(rows: Samples) -> list[Span]:
    """From the log, since a killed trial's config lacks the faults that a person injected."""
    found = stretches(rows["t_s"], rows["faults"] > 0) if "faults" in rows else []
    return [Span("Fault", found, "fault")] if found else []


def fault_name(event: Event) -> str:
    subject = event.subject.replace("_", " ")
    if event.fault in SENSOR_FAULTS:
        subject += " sensor"
    elif event.fault in GEAR_FAULTS:
        subject += " gear"
    elif subject != "link":
        subject = "link " + subject.replace("-", " ")
    return f"{subject} {event.fault}"


def _filled(forms: dict[str, str], event: Event) -> list[str]:
    values = ((form, getattr(event, key)) for key, form in forms.items())
    return [form.format(value) for form, value in values if value is not None]


def pairs(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {value}".removesuffix(".0") for name, value in values.items())
