"""The operator's part in the simulation: the signals to the autopilot, and steering by hand."""

import math

from hil.base.bridge import ACTIONS, OPERATOR_SETTINGS, PULSE_S, PULSES
from hil.base.maths import FLOATS
from hil.base.state import Order, State
from hil.base.units import DEG
from hil.control.pid import HeadingPid, place_poles, safe_bandwidth
from hil.sim.events import Event
from hil.sim.scenario import Scenario

_REPLACES = {"turn_rate_deg_min": "turn_radius_m", "turn_radius_m": "turn_rate_deg_min"}


class Helm:
    """In standby or under an override the gear follows the wheel, as behind a change-over switch.

    The true set-point then follows the heading, so that nothing is held against the autopilot,
    and it stays where the heading was when the autopilot took over again.
    """

    columns = ("by_hand", "standby_order_deg")

    def __init__(self, scenario: Scenario, truth: State, dt: float) -> None:
        self.by_hand = False
        self._truth, self._rudder, self._dt = truth, scenario.rudder, dt
        self._on_route = scenario.route is not None
        self._switches = {"engage": 1.0, "override": 0.0}
        self._given = truth.setpoint  # the last one that the autopilot was told
        self._wheel, self._pulses_end_s = 0.0, math.inf
        self._hand_heading: float | None = None
        self._scenario, self._unused_order_deg = scenario, math.nan

    def apply(self, event: Event) -> None:
        """After the event's other keys."""
        changes = {name: v for name in OPERATOR_SETTINGS if (v := getattr(event, name)) is not None}
        changes = {_REPLACES[name]: 0.0 for name in changes if name in _REPLACES} | changes
        if event.operator:
            signal, value = ACTIONS[event.operator]
            changes[signal] = value
            if signal in PULSES:
                self._pulses_end_s = event.at_s + PULSE_S
            else:
                self._switch(signal, value)
        if event.changes_setpoint or (event.operator == "release" and not self.by_hand):
            self._given, changes["own_heading"] = self._truth.setpoint, 0.0
        elif event.operator == "engage" and not self._on_route:
            changes["own_heading"] = 1.0
        if event.hand_rudder_deg is not None:
            self._wheel, self._hand_heading = event.hand_rudder_deg * DEG, None
        if event.hand_heading_deg is not None:
            self._hand_heading, self._helmsman = event.hand_heading_deg * DEG, self._new_helmsman()
        self._set(changes)

    def order(self, order: Order) -> Order:
        """What reaches the gear."""
        truth, rudder = self._truth, self._rudder
        if truth.time + self._dt > self._pulses_end_s + 1e-6:
            self._pulses_end_s = math.inf
            self._set(dict.fromkeys(PULSES, 0.0))
        if not self.by_hand:
            self._unused_order_deg = math.nan
            return order
        self._unused_order_deg = order["rudder"] * (
            1 / DEG if rudder.drive == "angle" else rudder.limit_deg
        )
        angle = self._wheel
        if self._hand_heading is not None:
            angle = self._helmsman.step(self._hand_heading, truth.heading, truth.yaw_rate, self._dt)
        if rudder.drive == "angle":
            return {**order, "rudder": angle}
        seconds_off = (angle - truth.rudder) / (rudder.rate_deg_s * DEG)
        coasting_s = self._dt + rudder.lag_s + rudder.delay_s
        running = abs(seconds_off) > coasting_s
        return {**order, "rudder": math.copysign(running, seconds_off)}

    def follow(self, readings: State) -> None:
        """The autopilot's set-point stays as it was given: it must take its new heading itself."""
        if not self._on_route:
            if self.by_hand:
                self._truth.setpoint = self._truth.heading
            readings.setpoint = self._given

    def row(self) -> tuple[float, ...]:
        return self.by_hand, self._unused_order_deg

    def _switch(self, signal: str, value: float) -> None:
        self._switches[signal], was_by_hand = value, self.by_hand
        self.by_hand = bool(self._switches["override"] or not self._switches["engage"])
        if not was_by_hand:
            self._wheel, self._hand_heading = 0.0, None

    def _set(self, changes: dict[str, float]) -> None:
        """Only those that the link carries. A new dict tells the link that they have changed."""
        signals = self._truth.signals
        self._truth.signals = signals | {name: v for name, v in changes.items() if name in signals}

    def _new_helmsman(self) -> HeadingPid:
        rudder, (K, T) = self._rudder, self._scenario.ship.nomoto()
        share = 20 / rudder.limit_deg  # full rudder turns the ship 20° in about this long:
        turn_s = max(math.sqrt(2 * share * abs(T / K)), share / K) + rudder.hard_over_s / 2
        delay_s = 2 * (self._dt + rudder.lag_s + rudder.delay_s)
        gains = place_poles(K, T, safe_bandwidth(turn_s, rudder.hard_over_s, delay_s))
        return HeadingPid(gains, rudder.limit_deg * DEG, FLOATS)
