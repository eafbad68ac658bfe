"""Carries out what the person asks for, and answers once it has taken effect."""

import asyncio
from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from hil.base.errors import SettingError, UsageError
from hil.base.settings import Positive
from hil.live import fields, rules
from hil.live.feed import Feed
from hil.report.trial_events import describe, fault_name
from hil.sim.events import Event
from hil.sim.live_events import FaultEnd
from hil.trial.control import Control

POLL_S = 0.02
_NOT_RUNNING = {
    "waiting": "The trial has not started yet.",
    "lost": "The bench does not answer.",
    "ending": "The trial is ending.",
}


class Action(Struct, forbid_unknown_fields=True):
    """One message from the page."""

    do: Literal["event", "clear", "start", "end", "plots"]
    number: int = 0  # the answer has it too
    event: dict[str, Any] = {}  # the keys of an `[[event]]`, less its time
    fault: int = -1  # the one to clear, by its place among the events
    window_s: Positive | None = None  # how much of the latest to plot; None for all
    span_s: tuple[float, float] | None = None  # in place of that, for a zoom


class Performer:
    def __init__(self, feed: Feed, control: Control, over: asyncio.Event) -> None:
        self._feed, self._control, self._over = feed, control, over
        self._turn = asyncio.Lock()  # each event is checked against those before it

    async def perform(self, action: Action) -> str:
        """Gives a sentence for the person, or raises `UsageError`."""
        feed = self._feed
        if self._over.is_set():
            raise UsageError("The trial is over.")
        if action.do == "end":
            self._control.end()
            await self._over.wait()
            return "The trial has ended."
        if action.do == "start":
            self._control.go()
            await self._until(lambda: feed.started)
            return "The trial has started."
        async with self._turn:
            if problem := _NOT_RUNNING.get(feed.phase):
                raise UsageError(problem)
            if action.do == "clear":
                return await self._clear(action.fault)
            event = self._checked(action.event)
            return f"Done at {await self._add(event):.1f} s. {describe(event)}."

    async def _clear(self, index: int) -> str:
        if not (fault := self._feed.faults_in_force().get(index)):
            raise UsageError("That fault has ended already.")
        at_s = await self._add(FaultEnd(at_s=0, live=True, started_by=fault))
        return f"Done at {at_s:.1f} s. Cleared: {fault_name(fault)}."

    def _checked(self, table: dict[str, Any]) -> Event:
        feed = self._feed
        try:
            event = rules.read_event(table, feed.now_s)
        except SettingError as error:
            raise UsageError(fields.out_of_range(error)) from None
        rules.check_switches(feed.past_events(), event)
        try:
            rules.check_trial_allows(feed.config, feed.events, event)
        except SettingError as error:
            raise UsageError(fields.misfit(error, table)) from None
        return event

    async def _add(self, event: Event) -> float:
        """The time of the tick that it acted on, once that tick's row has come."""
        feed, earlier = self._feed, len(self._feed.added)

        def times_s() -> list[float]:
            same = (e for e in feed.added[earlier:] if replace(e, at_s=event.at_s) == event)
            return [each.at_s for each in same if feed.has_reached(each.at_s)]

        self._control.add(event)
        await self._until(times_s)
        return times_s()[0]

    async def _until(self, happened: Callable[[], object]) -> None:
        while not happened():
            if self._over.is_set():
                raise UsageError("The trial ended before this could take effect.")
            await asyncio.sleep(POLL_S)
