"""The one tick: events, then gear, ship and sensors."""

import heapq
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from itertools import count

from hil.base.errors import HilError
from hil.base.maths import FLOATS, Maths
from hil.base.registry import plug_in_fault
from hil.base.state import SEQUENCES, TARGETS, Order, Sensor, State, StateField
from hil.base.units import DEG, KNOT
from hil.plant.sea import Sea
from hil.plant.ships.interface import FAILURES, Weather
from hil.sim.actuators import Actuators, with_helm
from hil.sim.event_kinds import EventContext, kinds_in
from hil.sim.events import Event, tick_at
from hil.sim.faults import Faults
from hil.sim.helm import Helm
from hil.sim.instruments import Instruments
from hil.sim.live_events import FaultEnd, add_to
from hil.sim.route.guidance import Route
from hil.sim.scenario import Scenario

COLUMNS = (
    "t_s",
    "setpoint_deg",
    "order_deg",
    "rudder_deg",
    "heading_deg",
    "yaw_rate_deg_s",
    "north_m",
    "east_m",
)

Row = tuple[float, ...]


class ShipFailed(HilError):
    def __init__(self, code: str, time: float) -> None:
        super().__init__(
            f"The ship {code} at {time:g} s: {FAILURES.get(code, 'its model says so')}."
        )
        self.code, self.time = code, time


class Simulation(AbstractContextManager["Simulation"]):
    """Only `trial`'s runner and the loop call `run`. Leaving a `with` block closes the ship.

    `truth` is the ship as it is, and `state` the readings. Those are a new value each tick, unless
    they cannot differ: before `run`, or with perfect sensors and no route, `state` is `truth`.

    With `live`, events may be added while it runs, so every part is built and logged. With
    `maths.arrays()`, numeric settings may be arrays, but for the seed, times, delays and sensors'
    rates, and there is no route. `sent_every_s` says how seldom the link passes each sensor on.
    """

    def __init__(
        self,
        scenario: Scenario,
        rate_hz: float,
        xp: Maths = FLOATS,
        *,
        signals: Mapping[str, float] | None = None,
        sent_every_s: Mapping[Sensor, float] | None = None,
        start_time_s: float = 0.0,
        live: bool = False,
    ) -> None:
        dt, events = 1 / rate_hz, scenario.event
        self.tick, self._rate_hz, self._xp = 0, rate_hz, xp
        self.faults = Faults(events)
        self.events: list[Event] = []  # with those added while it runs
        self.on_fault_change: Callable[[], None] = lambda: None
        self.on_event: Callable[[Event], None] = lambda _: None
        self._actuators = Actuators(scenario, rate_hz, xp)
        self._channels = scenario.ship.channels()

        self._sea = None
        if live or scenario.sea.given() or any(event.sea for event in events):
            self._sea = Sea(
                scenario.sea, scenario.ship, scenario.seed, dt, xp, scenario.as_twin.mirrored
            )
        self._weather = self._sea.weather if self._sea else Weather()

        with ExitStack() as on_error:
            self.ship = ship = on_error.enter_context(scenario.ship.build(dt, xp))
            truth = State(setpoint=ship.heading, target_depth=ship.depth, target_speed=ship.speed)
            truth.start_time = start_time_s
            truth.signals.update(signals or {})
            self.truth = self.state = truth
            self._reports_motion = len(self._channels) > 1 or bool(ship.columns)
            ship.set_weather(self._weather)
            self._observe()
            on_error.pop_all()
        self._event_context = EventContext(scenario, truth, ship, self._sea)
        fitted = scenario.fitted_sensors()
        faulty = fitted if live else [e.subject for e in events if e.part == "sensor"]
        self._instruments = Instruments(scenario, faulty, truth, sent_every_s or {}, dt, xp)
        self._route = Route(scenario.route, truth) if scenario.route else None
        self._helm = Helm(scenario, truth, dt) if scenario.has_operator() else None
        self._readings_differ = bool(self._instruments.columns or self._route or self._helm)

        self._event_queue: list[tuple[int, int, Event, bool]] = []
        self._entries = count()
        for event in sorted(events, key=lambda event: event.at_s):
            self.add(event)
        self._choose_columns(
            speed=live or "speed" in fitted or any(event.speed_kn is not None for event in events),
            faults=live or any(event.fault for event in events),
        )

    @property
    def by_hand(self) -> bool:
        return bool(self._helm and self._helm.by_hand)

    def add(self, event: Event) -> None:
        add_to(self.events, event)
        start = tick_at(event.at_s, self._rate_hz)
        if isinstance(event, FaultEnd):
            for fault in self.faults.in_force:
                if fault == event.started_by:
                    heapq.heappush(self._event_queue, (start, next(self._entries), fault, False))
            return
        heapq.heappush(self._event_queue, (start, next(self._entries), event, True))
        if event.for_s is not None:
            end = max(tick_at(event.at_s + event.for_s, self._rate_hz), start + 1)
            heapq.heappush(self._event_queue, (end, next(self._entries), event, False))

    def forget_track(self) -> None:
        """Stop working out the position, unless it bears on the steering. Sweeps gain by it."""
        self.ship.tracked = bool(self._sea or self._route or len(self._channels) > 1)

    def __exit__(self, *_: object) -> None:
        self.ship.close()

    def run(self, helm: Callable[[State], Order | None], last_tick: int) -> Iterator[int]:
        """Yields each tick's number once its row is ready, up to the last or until `helm` gives
        no order. An order is in radians and SI, for every channel."""
        self._apply_due_events()
        self._observe()
        if self._readings_differ:
            self._sense()
        yield 0
        while self.tick < last_tick and (order := helm(self.state)) is not None:
            self._step(order)
            yield self.tick

    def _step(self, order: Order) -> None:
        self.tick += 1
        if self._event_queue and self._event_queue[0][0] <= self.tick:
            self._apply_due_events()
        if self._helm:
            order = self._helm.order(order)
        before, after = self._actuators.step(self.tick, order)
        if sea := self._sea:
            sea.step(self.ship)
            if self._actuators.has_rudder:
                before, after = with_helm(before, sea.helm), with_helm(after, sea.helm)
        try:
            self.ship.step(before, after, self._weather)
        except (ArithmeticError, ValueError) as error:
            if not isinstance(error, OverflowError) and plug_in_fault(error):
                raise  # a bug in the model, which must not fail the autopilot
            raise ShipFailed("diverged", self.tick / self._rate_hz) from error
        if self._xp is FLOATS:  # of an array, the others go on
            for code, failed in self.ship.failures().items():
                if failed:
                    raise ShipFailed(code, self.tick / self._rate_hz)
        self._observe()
        if self._readings_differ:
            self._sense()

    def row(self) -> Row:
        """The values of `columns`. Headings are not wrapped."""
        truth = self.truth
        order_deg, rudder_deg = self._actuators.order_and_rudder_deg()
        row: Row = (
            truth.time,
            truth.setpoint / DEG,
            order_deg,
            rudder_deg,
            truth.heading / DEG,
            truth.yaw_rate / DEG,
            truth.north,
            truth.east,
        )
        for more in self._more:
            row += more()
        return row

    def _observe(self) -> None:
        state, ship = self.truth, self.ship
        heading, yaw_rate = ship.heading, ship.yaw_rate
        if self._sea:
            heading, yaw_rate = heading + self._sea.waves.angle, yaw_rate + self._sea.waves.rate
            state.wind_speed, state.wind_angle = self._sea.wind.apparent(ship)
        else:
            state.wind_speed = ship.speed
        state.sequence, state.time = self.tick % SEQUENCES, self.tick / self._rate_hz
        state.heading, state.heading2, state.yaw_rate = heading, heading, yaw_rate
        state.rudder = self._actuators.positions[0] if self._actuators.has_rudder else 0.0
        if motor := self._actuators.motor:
            state.motor_current, state.end_stop = abs(motor.current()), motor.end_stop()
        state.north = state.north2 = ship.north
        state.east = state.east2 = ship.east
        state.speed = ship.speed
        state.north_rate, state.east_rate = ship.north_rate, ship.east_rate
        if ship.tracked:
            cos, sin = self._xp.cos(heading), self._xp.sin(heading)
            state.surge = ship.north_rate * cos + ship.east_rate * sin
            state.sway = ship.east_rate * cos - ship.north_rate * sin
        if self._reports_motion:
            state.depth, state.roll, state.pitch = ship.depth, ship.roll, ship.pitch
            state.heave, state.roll_rate = ship.heave, ship.roll_rate
            state.pitch_rate = ship.pitch_rate
            state.thrusters = self._actuators.thruster_feedback()

    def _sense(self) -> None:
        if self._route:
            self._route.plot(self.truth)
        self.state = self._instruments.read(self.truth)
        if self._route:
            self._route.guide(self.truth, self.state, self.ship, self._weather)
        if self._helm:
            self._helm.follow(self.state)

    def _apply_due_events(self) -> None:
        while self._event_queue and self._event_queue[0][0] <= self.tick:
            _, _, event, starts = heapq.heappop(self._event_queue)
            if starts:
                for _, kind, value in kinds_in(event):
                    kind.apply(self._event_context, value)
                if self._helm:
                    self._helm.apply(event)
                self.on_event(event)
            if event.fault:
                self._switch_fault(event, starts)

    def _switch_fault(self, event: Event, on: bool) -> None:
        if on:
            self.faults.in_force.append(event)
        else:
            self.faults.in_force = [other for other in self.faults.in_force if other is not event]
        self._instruments.impair(self.faults)
        self._actuators.impair(self.faults)
        self.on_fault_change()

    def _choose_columns(self, speed: bool, faults: bool) -> None:
        """A trial logs only the parts that it has."""
        truth, ship, holds = self.truth, self.ship, self._event_context.scenario.ship.holds()
        targets = [each for name in TARGETS if name in holds for each in TARGETS[name].logged]
        parts: list[tuple[tuple[str, ...], Callable[[], Row]]] = [
            (ship.columns, ship.row),
            (self._actuators.columns, self._actuators.row),
            (self._instruments.columns, self._instruments.row),
            (tuple(truth.signals), lambda: tuple(truth.signals.values())),
            *(((each.column,), partial(_logged, truth, each)) for each in targets),
        ]
        if self._route:
            parts.append((self._route.columns, self._route.row))
        if self._route and "sensed_north_m" in self._instruments.columns:
            parts.append((("sensed_setpoint_deg",), lambda: (self.state.setpoint / DEG,)))
        if speed and "speed_kn" not in ship.columns:
            parts.append((("speed_kn",), lambda: (ship.speed / KNOT,)))
        if self._helm:
            parts.append((self._helm.columns, self._helm.row))
        if self._sea:
            parts.append((self._sea.columns, self._sea.row))
        if faults:
            parts.append((self.faults.columns, self.faults.row))
        self.columns = COLUMNS + tuple(column for columns, _ in parts for column in columns)
        self._more = [row for columns, row in parts if columns]


def _logged(state: State, field: StateField) -> Row:
    return (getattr(state, field.name) / field.to_si,)
