"""Track control, for a route that the autopilot keeps itself."""

from msgspec.structs import replace

from hil.base.state import Order, State
from hil.control.track import TrackLaw
from hil.emulator.rate_estimator import RateEstimator, lost
from hil.link.protocols.interface import Pilot


class TrackAutopilot:
    """Turns the leg's bearing and the cross-track error into a heading for another `Pilot`."""

    def __init__(self, law: TrackLaw, helm: Pilot, period_s: float) -> None:
        self._law, self._helm = law, helm
        self._rates = RateEstimator(period_s, law.reset)

    def __call__(self, state: State) -> Order | None:
        dt = self._rates.advance(state)
        if not state.leg or lost(state, "heading"):
            return self._helm(state)
        cross_track = None if lost(state, "position") else state.leg.cross_track
        heading = self._law.step(state.setpoint, cross_track, state.heading, state.speed, dt)
        return self._helm(replace(state, setpoint=heading))
