"""What a person adds to a running trial, and the events that repeat it."""

from msgspec.structs import replace

from hil.sim.events import Event


class FaultEnd(Event, kw_only=True):
    """Clears a fault in a running trial. It is stored as that fault's `for_s`."""

    started_by: Event

    def shorten(self, event: Event) -> Event:
        for_s = round(self.at_s - event.at_s, 9)
        if event != self.started_by or (event.for_s and event.for_s <= for_s):
            return event
        return replace(event, for_s=for_s)


def add_to(events: list[Event], event: Event) -> None:
    if isinstance(event, FaultEnd):
        events[:] = map(event.shorten, events)
    else:
        events.append(event)
