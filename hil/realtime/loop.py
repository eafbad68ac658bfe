"""The one loop. It never waits on a disk, a terminal or a port."""

import gc
import math
from time import perf_counter, process_time

import msgspec

from hil.base.scheduler_alarm import SchedulerAlarm
from hil.base.state import Order, State
from hil.base.units import DEG, short_way
from hil.link.link import NOT_WRITTEN, Link
from hil.link.protocols.interface import Context
from hil.link.settings import LinkSettings
from hil.realtime.clock_check.check import check_clock
from hil.realtime.clock_check.ticker import Ticker
from hil.realtime.clocks import MIN_BYTES, LockstepClock, RealTimeClock, Serve
from hil.realtime.endings import SilenceWatch, ending_for
from hil.realtime.operator import Operator
from hil.realtime.parent import ClockFinding, Parent
from hil.realtime.scheduling import request_scheduling
from hil.realtime.settings import LoopSettings
from hil.record.summary import COMPLETED, Ending, LinkFigures, Timing
from hil.sim.actuators import Actuators
from hil.sim.events import Event
from hil.sim.simulation import COLUMNS, Simulation

HAND_OVER_S = 0.05
# In real time the parent must be done with a batch within about a tick, even at 10 kHz, since the
# autopilot may be waiting for the same core. In lockstep large batches are cheaper.
BATCH_ROWS = {"realtime": 16, "lockstep": 256}
LINGER_S = 250e-6
CLOCK_CHECK_S = 120.0  # the most that it may take, beyond the trial's own wall time
SETPOINT_RESOLUTION = 0.25 * DEG  # an autopilot may report its set-point to a tenth of a degree


class Loop:
    def __init__(
        self,
        simulation: Simulation,
        link: Link,
        parent: Parent,
        settings: LoopSettings,
        link_settings: LinkSettings,
        may_stop: bool = False,
        may_ignore_operator: bool = False,
    ) -> None:
        self._sim, self._link, self._parent, self._settings = simulation, link, parent, settings
        self._link_settings, self._may_ignore_operator = link_settings, may_ignore_operator
        self._commands = [parent.pipe.fileno()]
        self._silence = SilenceWatch(link_settings, settings.rate_hz, link.inbox, may_stop)
        self._next_hand_over = 0.0
        self._final_figures: LinkFigures | None = None
        self._operator, self._by_hand = Operator(link_settings, link, simulation.truth), False
        simulation.on_fault_change, simulation.on_event = self._apply_faults, self._perform
        # What happened while the autopilot was starting up is not held against it.
        link.inbox.forget_counts()
        link.sender.lost_frames = 0
        if link.inbox.states.engaged is False:
            link.inbox.hint(
                "standby",
                "The autopilot reported standby as the trial began. To wait until it is engaged, "
                'set link.start = "engaged".',
            )

    def run(self, alarm: SchedulerAlarm | None) -> tuple[Ending, Timing]:
        settings, timing = self._settings, request_scheduling(self._settings)
        clock: RealTimeClock | LockstepClock = self._lockstep_clock(self._serve)
        if not settings.lockstep:
            clock = RealTimeClock(settings.rate_hz, self._serve, timing.priority.granted, alarm)
        started, cpu = perf_counter(), process_time()
        try:
            self._run_ticks(clock)
            self._link.port.check()
            ending = COMPLETED
        except Exception as error:
            ending = ending_for(error)
        timing.wall_s = round(max(perf_counter() - max(started, clock.start), 0.0), 6)
        timing.cpu_pct = round(100 * (process_time() - cpu) / max(timing.wall_s, 1e-6), 1)
        return ending, timing

    def check_clock(
        self, link: Link, gear: Actuators, context: Context, trial_s: float
    ) -> ClockFinding:
        """After `run`, on the trial's link or a new one. It adds no row. Take `figures` first."""
        sim, figures = self._sim, self.figures()
        self._final_figures = figures
        order_ticks = min(sim.tick / max(figures.fresh_ticks, 1), 2 * context.rate_hz)
        heading_ticks = self._link_settings.update_period_s(context) * context.rate_hz
        ticks, budget_s = max(round(order_ticks), round(heading_ticks), 1), CLOCK_CHECK_S + trial_s

        def serve(timeout_s: float, limit: int) -> None:
            if link.serve(timeout_s, self._commands, limit):
                self._parent.listen()
            if perf_counter() >= self._next_hand_over:
                self._hand_over()

        same_link, self._link = link is self._link, link
        clock = self._lockstep_clock(serve)
        if same_link:  # the last row's frame is still to be answered
            clock.wait(sim.state.sequence + 1)
        return check_clock(Ticker(link, clock, serve, sim.state, gear, context, ticks, budget_s))

    def _run_ticks(self, clock: RealTimeClock | LockstepClock) -> None:
        sim, link, inbox, parent = self._sim, self._link, self._link.inbox, self._parent
        period, fixed, rows = 1 / self._settings.rate_hz, len(COLUMNS), parent.rows
        states, operator, silence = inbox.states, self._operator, self._silence
        real_time = clock if isinstance(clock, RealTimeClock) else None
        follow_autopilot = self._link_settings.setpoint == "pilot"
        batch_rows = BATCH_ROWS[self._settings.clock]
        linger_s = LINGER_S if real_time and period >= 3 * LINGER_S else 0.0
        *early_ends, last_tick = self._settings.possible_ends
        may_end, late = set(early_ends), 0.0

        def next_order(_: State, ahead: int = 1) -> Order:
            nonlocal late
            late = clock.wait(sim.tick + ahead)
            if parent.events or follow_autopilot:
                self._add_live_events(sim.tick + ahead, follow_autopilot)
            if link.from_autopilot:
                inbox.release_delayed()
            return inbox.in_force

        parent.tap.remark("tick 0")
        next_order(sim.state, ahead=0)
        for tick in sim.run(next_order, last_tick):
            state, now, newest = sim.state, perf_counter(), late < period
            link.to_autopilot.time = link.from_autopilot.time = states.time = state.time
            if operator.busy:
                operator.tick(self._by_hand)
            times: tuple[float, ...] = (late * 1e6, inbox.reply_s * 1e6)
            if real_time:
                due, hold = real_time.due, real_time.hold
                began, ended = link.offer(state, max(now, due), hold) if newest else NOT_WRITTEN
                frame_late = began - due if newest else late  # a skipped frame must count too
                times += frame_late * 1e6, (ended - began) * 1e6, real_time.lead * 1e6
            else:
                link.offer(state, now)

            row = sim.row()
            rows += row[:fixed] + times + row[fixed:]
            if inbox.signals or inbox.heard_counts:
                rows += (*inbox.signals.values(), *inbox.heard_counts.values())
            inbox.reply_s = math.nan
            if states.time >= states.due_s:
                parent.states += states.take_changes()
            silence.tick(state.time, newest)
            if tick in may_end:
                self._hand_over()
                parent.offer_to_end(wait=not real_time)
            elif now >= self._next_hand_over or not tick % batch_rows:
                if late < linger_s:  # the frame and its answer go first: they may need this core
                    self._serve(linger_s, MIN_BYTES)
                self._hand_over(rows_only=now < self._next_hand_over)

    def _lockstep_clock(self, serve: Serve) -> LockstepClock:
        timeout_s = self._link_settings.timeout_s or self._link_settings.connect_timeout_s
        return LockstepClock(self._link.inbox, timeout_s, serve, self._silence)

    def _serve(self, timeout_s: float, limit: int) -> None:
        if self._link.serve(timeout_s, self._commands, limit):
            self._parent.listen()
        if timeout_s > HAND_OVER_S and self._link.inbox.now >= self._next_hand_over + HAND_OVER_S:
            self._hand_over()  # a long wait must not hold back rows, or hide a crash

    def _hand_over(self, rows_only: bool = False) -> None:
        self._parent.hand_over(None if rows_only else self._final_figures or self.figures())
        if self._settings.lockstep:
            self._parent.pipe.flush()
        if rows_only:
            return
        self._parent.check_backlog()
        self._link.port.check()
        gc.collect(0)
        self._next_hand_over = perf_counter() + HAND_OVER_S

    def _add_live_events(self, tick: int, follow_autopilot: bool) -> None:
        events, reported = self._parent.events, self._link.inbox.reported_setpoint_deg
        if follow_autopilot and reported is not None and not self._by_hand:
            change = short_way(reported * DEG - self._sim.state.setpoint)
            if abs(change) > SETPOINT_RESOLUTION:
                events.append(Event(at_s=0, setpoint_deg=reported))
        for asked in events:
            event = msgspec.structs.replace(asked, at_s=tick / self._settings.rate_hz, live=True)
            self._sim.add(event)
            self._parent.pipe.send(event)
        events.clear()

    def _perform(self, event: Event) -> None:
        was_by_hand, self._by_hand = self._by_hand, self._sim.by_hand
        self._apply_faults()
        if was_by_hand and not self._by_hand:
            self._silence.allow_to_take_over(self._operator.take_over())
        self._operator.perform(event)

    def _apply_faults(self) -> None:
        faults = self._sim.faults
        self._link.to_autopilot.active = faults.on_link("to-pilot")
        self._link.from_autopilot.active = faults.on_link("from-pilot")
        # One that cannot take its own heading has none to steer until it gets a set-point.
        may_wait = self._may_ignore_operator and self._sim.truth.signals.get("own_heading")
        self._silence.allow_for(faults, self._by_hand or bool(may_wait))

    def figures(self) -> LinkFigures:
        link, inbox = self._link, self._link.inbox
        # The emulator takes no commands.
        lost = "" if inbox.bench_fault or self._link_settings.emulated else inbox.lost_command
        directions = {"to pilot": link.to_autopilot, "from pilot": link.from_autopilot}
        return LinkFigures(
            orders=inbox.orders,
            fresh_ticks=self._silence.fresh_ticks,
            longest_gap_s=round(self._silence.longest_gap_s, 6),
            silent_at_end_s=round(self._silence.gap_s, 6),
            clipped=inbox.clipped,
            lost_frames=link.sender.lost_frames,
            rejected=dict(inbox.rejected),
            advice=dict(inbox.advice),
            injected={
                f"{kind} {direction}": hits
                for direction, faults in directions.items()
                for kind, hits in faults.hits.items()
            },
            hints=list(inbox.hints.values()),
            bench_fault=inbox.bench_fault or lost,
            bench_fault_code="command-lost" if lost else "misinformed",
            bytes_sent=link.tap.bytes_sent,
            bytes_received=link.tap.bytes_received,
        )
