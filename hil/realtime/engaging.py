"""Engages the autopilot before a trial and puts it in standby after, by `link.commands`,
or waits for a person to engage it.
"""

import copy
from collections.abc import Callable, Sequence
from time import perf_counter

from hil.base.errors import HilError
from hil.base.state import SEQUENCES
from hil.link.inbox import Inbox
from hil.link.link import Link
from hil.link.link_diagnosis import explain_silence
from hil.link.mode_switch import MAX_TRIES, ModeSwitch
from hil.link.settings import LinkSettings
from hil.realtime.endings import TrialEnded

SLACK_S = 1.0  # beyond `confirm_s`, for a report that comes just that often
REPEAT_S = 2.0
CLOSING_HZ = 20.0

MODE_UNKNOWN = (
    "The autopilot has not reported its mode, so link.commands.engage was not sent: it may be a "
    "key that toggles. Engage it by hand, or give the pattern of its mode in link.states.engaged."
)


def engage(link: Link, settings: LinkSettings, repeat: Callable[[], None], deadline: float) -> bool:
    """False if nothing could be sent safely. `repeat` keeps the link going for a moment, and
    `deadline`, on the link's clock, is for an autopilot that gives no order."""
    commands, inbox, states = settings.commands_in_use, link.inbox, link.inbox.states
    if not commands.engage:
        return True
    expected = commands.may_toggle or "engaged" in settings.states
    timeout_s = commands.confirm_s * expected + SLACK_S
    until = link.clock() + timeout_s
    while states.engaged is None and link.clock() < min(until, deadline):
        if commands.may_toggle and not inbox.link_is_up:  # it may still be booting
            until = link.clock() + timeout_s
        repeat()
    while states.engaged is None:  # with no mode to go by, orders show that it has been heard
        if commands.may_toggle:
            return False
        was_up, until = inbox.link_is_up, link.clock() + REPEAT_S
        if not link.quiet:
            ModeSwitch(commands, states, link.send, engage=True).step(0.0)
        if was_up or link.clock() > deadline:
            return True
        while link.clock() < until and states.engaged is None and not inbox.link_is_up:
            repeat()
    switch = ModeSwitch(commands, states, link.send, engage=True)
    if not _confirm(switch, link, settings, repeat):
        times = "once" if switch.tries == 1 else f"{switch.tries} times"
        raise TrialEnded.invalid(
            "not-started",
            f"link.commands.engage was sent {times}, and the autopilot did not report that it is "
            "engaged. Check the command, link.states.engaged, and that it gets a heading. If it "
            "reports its mode only now and then, raise link.commands.confirm_s. With a wrong "
            "pattern it may be engaged now, so look at it.",
        )
    return True


def await_person(
    link: Link,
    settings: LinkSettings,
    repeat: Callable[[], None],
    said_go: Callable[[], bool],
    heard: Callable[[], bytes],
) -> None:
    """For a `link.start` other than `order`. `heard` gives the latest input."""
    by_enter, deadline = settings.start == "enter", link.clock() + settings.start_timeout_s
    while not (said_go() if by_enter else link.inbox.is_engaged):
        if link.clock() > deadline:
            awaited = "Enter was not pressed" if by_enter else "The autopilot did not engage"
            raise TrialEnded.invalid(
                "not-started",
                f"{awaited} in {settings.start_timeout_s:g} s (link.start_timeout_s).",
                *(() if by_enter else _why_not_engaged(settings, heard(), link.inbox)),
            )
        repeat()


def _why_not_engaged(settings: LinkSettings, heard: bytes, inbox: Inbox) -> Sequence[str]:
    if inbox.states.engaged is not None:
        return [
            "It reports standby. If it was engaged, say how it shows that in link.states.engaged."
        ]
    must_report = (
        "It must report that itself: in its protocol's steering mode, by a signal named "
        "`engaged`, or as link.states.engaged says. "
        'For one that cannot, set link.start = "enter".'
    )
    if inbox.orders:
        return [must_report]
    return [*explain_silence(settings, heard, inbox).sentences, *[must_report] * bool(heard)]


def stand_by(link: Link, settings: LinkSettings) -> bool:
    """False if the autopilot may still be engaged. It takes at most `closing_time_s`."""
    commands, inbox, states = settings.commands_in_use, link.inbox, link.inbox.states
    # A virtual board ends with the trial.
    if settings.steps_device or not (commands.standby and link.last_state):
        return True
    state, link.to_autopilot.active, link.quiet = copy.copy(link.last_state), {}, False

    def repeat() -> None:
        """Ship time goes on, since the autopilot's reports may follow that."""
        state.sequence, state.time = (state.sequence + 1) % SEQUENCES, state.time + 1 / hz
        link.offer(state, perf_counter())
        until = perf_counter() + 1 / hz
        while (left := until - perf_counter()) > 0:
            link.serve(left)

    def repeat_until(done: Callable[[], bool], limit_s: float) -> bool:
        until = perf_counter() + limit_s
        while not done() and perf_counter() < until:
            repeat()
        return done()

    def is_current() -> bool:
        """One that reports only changes shows by its orders that it has not dropped out since."""
        is_unchanged = not (states.repeats_mode or states.mode_is_stale)
        vouched = is_unchanged and (not states.engaged or inbox.orders > orders)
        return states.mode_reports > reports or vouched

    hz = min(link.rate_hz, CLOSING_HZ)
    try:
        repeat_until(lambda: not states.mode_change_pending, commands.confirm_s)
        reports, orders = states.mode_reports, inbox.orders
        if states.engaged is not None and (commands.may_toggle or not states.engaged):
            known = repeat_until(is_current, commands.confirm_s + SLACK_S)
            states.values = states.values if known else {}
        switch = ModeSwitch(commands, states, link.send, engage=False)
        return _confirm(switch, link, settings, repeat)
    except HilError:  # the port may be what ended the trial
        return False


def closing_time_s(settings: LinkSettings) -> float:
    commands = settings.commands_in_use
    return (2 * MAX_TRIES + 4) * (commands.confirm_s + SLACK_S) if commands.standby else 0.0


def _confirm(
    switch: ModeSwitch, link: Link, settings: LinkSettings, repeat: Callable[[], None]
) -> bool:
    """A command that cannot toggle is taken on trust, if the autopilot reports no mode at all."""
    states, timeout_s = link.inbox.states, settings.commands.confirm_s + SLACK_S
    reports, until = states.mode_reports, link.clock() + timeout_s
    while (progress := switch.step(link.clock())) == "waiting":
        if states.mode_reports != reports:
            reports, until = states.mode_reports, link.clock() + timeout_s
        if link.clock() > until:
            return switch.is_as_asked
        repeat()
    return progress == "confirmed" or (progress == "unconfirmed" and switch.tries > 0)
