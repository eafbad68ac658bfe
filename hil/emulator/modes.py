"""The emulator as an operator meets it: modes, limits, turns by rate or radius, and reports."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from hil.base.bridge import MODES, OPERATOR_SIGNALS, ModeName
from hil.base.state import Order, State
from hil.base.units import DEG, KNOT
from hil.control.turn import TurnReference
from hil.emulator.alerts import AlertList, Delay, HeadingMonitor, Monitor
from hil.emulator.heading import HeadingAutopilot, RateEstimator, lost
from hil.link.protocols.interface import Autopilot
from hil.plant.ships.interface import ShipSettings

MAX_RECKONING_S = 300.0


class OperatedAutopilot:
    """Obeys `State.signals`, and fills in `State.reports`. `autopilot` steers through `helm`."""

    def __init__(
        self,
        autopilot: Autopilot,
        helm: HeadingAutopilot,
        ship: ShipSettings,
        turn_s: float,
        period_s: float,
        monitors: Sequence[Monitor] = (),
    ) -> None:
        self._autopilot, self._law, self._ship, self._turn_s = autopilot, helm.law, ship, turn_s
        self._gear_limit, self._by_angle = helm.law.limit, helm.rudder.drive == "angle"
        self._helm, self._more_monitors, self._nomoto = helm, monitors, ship.nomoto()
        self._clock = RateEstimator(period_s, self._start)
        self._start()

    def _start(self) -> None:
        self._monitors: list[Monitor] = [HeadingMonitor(self._turn_time_s), *self._more_monitors]
        self._alerts = AlertList()
        self._own_heading: float | None = None
        self._turn: TurnReference | None = None
        self._reckoned_too_long, self._left_track = Delay(MAX_RECKONING_S), False

    def __call__(self, state: State) -> Order | None:
        dt, signals = self._clock.advance(state), OPERATOR_SIGNALS | state.signals
        engaged = bool(signals["engage"]) and not signals["override"]
        no_fix = self._reckoned_too_long(bool(state.leg) and lost(state, "position"), dt)
        self._left_track = engaged and (self._left_track or no_fix)
        if self._left_track:  # it holds its heading until the operator engages it again
            signals["own_heading"], state.leg = 1.0, None
        if not (engaged and signals["own_heading"]):
            self._own_heading = None
        elif self._own_heading is None and not lost(state, "heading"):
            self._own_heading = state.heading
        if not engaged:  # the law runs on, so that its filters are ready
            state.setpoint, self._turn = state.heading, None
            self._law.reset()
        elif self._own_heading is not None:
            state.setpoint = self._own_heading
        limit = self._law.limit = min(
            signals["rudder_limit_deg"] * DEG or math.inf, self._gear_limit
        )
        order = self._autopilot(self._on_turn(state, dt) if engaged else state)
        angle = order["rudder"] * DEG if order and self._by_angle else state.rudder
        if not engaged:  # the wave filter must follow the rudder, and not an order that is not sent
            self._helm.angle = 0.0 if lost(state, "rudder") else state.rudder

        standing = {name: on for each in self._monitors for name, on in each(state, dt).items()}
        state.reports = self._alerts.update(standing, signals, dt) | {
            "mode": MODES.index(self._mode(state, signals)),
            "engaged": engaged,
            "overridden": signals["override"],
            "at_rudder_limit": engaged and abs(angle) > limit - 0.01 * DEG,
            "off_heading": standing["off_heading"],
            "off_track": standing.get("off_track", False),
        }
        return order if engaged else None

    def _mode(self, state: State, signals: dict[str, float]) -> ModeName:
        if not signals["engage"]:
            return "standby"
        return "stand-alone" if signals["own_heading"] else "track" if state.leg else "heading"

    def _set_rate(self, state: State) -> float:
        """0 if the turn is free. A route has its own radii."""
        if state.leg:
            return 0.0
        if radius := state.signals.get("turn_radius_m"):
            speed = self._ship.speed_kn * KNOT if lost(state, "speed") else state.speed
            return speed / radius
        return state.signals.get("turn_rate_deg_min", 0.0) * DEG / 60

    def _turn_time_s(self, state: State, turn: float) -> float:
        return turn / (self._set_rate(state) or 20 * DEG / self._turn_s) + 6 * self._turn_s

    def _on_turn(self, state: State, dt: float) -> State:
        """The state with the reference heading as its set-point."""
        rate, self._law.feed_forward = self._set_rate(state), 0.0
        if not rate or lost(state, "heading"):
            self._turn = None
            return state
        turn = self._turn = self._turn or TurnReference(state.heading, self._turn_s)
        turn.step(state.setpoint, rate, dt)
        self._law.anticipate(*self._nomoto, turn.rate, turn.acceleration)
        return replace(state, setpoint=turn.heading)
