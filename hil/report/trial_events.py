"""Events in words, and as marks on the plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from hil.base.state import THRUSTER_CHANNELS
from hil.record.folder import Result
from hil.record.samples import Samples
from hil.report.measure_descriptions import title_of
from hil.report.plots_data import stretches
from hil.report.plots_stacked import Mark, Span
from hil.sim.event_kinds import kinds_in
from hil.sim.events import SIZE_KEYS, Event

CHARACTERS_ACROSS = 70  # of the marks' labels, on a narrow plot
MAX_MARKS = 200
_SUBJECTS = {
    "heading2": "second heading",
    "position2": "second position",
    "to-pilot": "to autopilot",
    "from-pilot": "from autopilot",
}


def events_of(config: Mapping[str, Any]) -> list[Event]:
    """Those of a stored config, in order."""
    return sorted(msgspec.convert(config["event"], list[Event]), key=lambda event: event.at_s)


def event_marks(result: Result) -> list[Mark]:
    return marks(events_of(result.config), float(result.samples["t_s"][-1]))


def describe(event: Event) -> str:
    parts = [kind.words(value) for _, kind, value in kinds_in(event)]
    if event.fault:
        forms = {key: size.words for key, size in SIZE_KEYS.items()} | {"for_s": "for {:g} s"}
        given = (form.format(v) for key, form in forms.items() if (v := getattr(event, key)))
        parts.append(" ".join([f"fault: {fault_name(event)}", *given]))
    text = "; ".join(parts)
    return text[:1].upper() + text[1:]


def entries(result: Result) -> list[tuple[int, float, str]]:
    """The number, time and words of each event."""
    time = result.samples.get("t_s", np.empty(0))
    end_s = float(time[-1]) if len(time) else -1.0
    found = []
    for number, event in enumerate(events_of(result.config), 1):
        notes = (" (live)" if event.live else "") + (" (not reached)" if event.at_s > end_s else "")
        found.append((number, event.at_s, describe(event) + notes))
    return found


def marks(events: Sequence[Event], end_s: float, start_s: float = 0.0) -> list[Mark]:
    """Numbered as the entries are. One that would print over the label before it joins that."""
    axis_s = end_s - start_s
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
    subject = _SUBJECTS.get(event.subject) or event.subject.replace("_", " ")
    words = ("link", subject) if event.part == "link" else (subject, str(event.part))
    if event.subject in THRUSTER_CHANNELS:
        return f"{title_of(event.subject).lower()} {event.fault}"
    return f"{' '.join(dict.fromkeys(words))} {event.fault}"
