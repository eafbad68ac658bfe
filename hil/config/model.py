"""A whole config, and what the parts of a trial need from it."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import field

from hil.analysis.limits import Criteria, awaited_sentences
from hil.base.maths import FLOATS, Maths
from hil.base.settings import Settings
from hil.base.state import SENSORS
from hil.base.units import KNOT
from hil.control.track import TrackLaw
from hil.emulator.pilot import HeadingPilot
from hil.emulator.settings import EmulatorSettings
from hil.emulator.track import TrackPilot
from hil.emulator.vessel import Laws, VesselPilot
from hil.link.protocols.interface import Context, Need, Pilot
from hil.link.settings import LinkSettings
from hil.plant.pace import helm_channel, turn_time
from hil.plant.ships.interface import ShipSettings
from hil.realtime.settings import LoopSettings
from hil.sim.events import SENSOR_FAULTS
from hil.sim.scenario import Scenario
from hil.sim.simulation import Simulation


class OutputSettings(Settings, kw_only=True):
    """What is written beside the rows and the verdict."""

    report: bool = True
    """Write the HTML report."""


class ReportSettings(Settings, kw_only=True):
    """Fields for the head of a suite's acceptance record."""

    customer: str = ""
    """Whom the record is for."""
    document_number: str = ""
    """Your number for the record."""
    serial_number: str = ""
    """Of the autopilot under test."""
    software_version: str = ""
    """Of the autopilot under test."""
    witness: str = ""
    """Who watched the trials."""


class Config(Scenario, kw_only=True):
    """Keys outside any table."""

    title: str = ""
    """The trial's name in reports."""
    requirement: str = ""
    """What the trial is meant to show, for the acceptance record."""
    procedure: str = ""
    """Steps for the acceptance record, beyond those that the events give."""
    hard_turn: bool | None = None
    """The trial lets the vessel get into a hard turn. A suite skips it for a model whose turn
    full opposite rudder cannot stop, such as a linear, course-unstable one."""
    labels: dict[str, str] = {}
    """Your own marks for `hil list`, such as the firmware's version."""
    loop: LoopSettings = field(default_factory=LoopSettings)
    link: LinkSettings = field(default_factory=LinkSettings)
    emulator: EmulatorSettings = field(default_factory=EmulatorSettings)
    criteria: Criteria = {}
    output: OutputSettings = field(default_factory=OutputSettings)
    report: ReportSettings = field(default_factory=ReportSettings)

    def as_layer(self) -> dict[str, Any]:
        """Plain values that load as this same config."""
        layer: dict[str, Any] = _without_none(msgspec.to_builtins(self))
        return layer

    def simulation(self, xp: Maths = FLOATS, live: bool = False) -> Simulation:
        scenario = self
        if self.link.setpoint == "pilot":  # set-point events are then only prompts
            events = [
                msgspec.structs.replace(event, turn_deg=None, setpoint_deg=None)
                for event in self.event
            ]
            scenario = msgspec.structs.replace(self, event=events)
        # Runs that step as arrays have a link that sends every sensor in every tick.
        spiky = xp is FLOATS and (live or any(event.fault == "spike" for event in self.event))
        return Simulation(
            scenario,
            self.loop.rate_hz,
            xp,
            signals=self.link.sent_signals(),
            sent_every_s=self.link.sensor_periods_s(self.context()) if spiky else None,
            live=live,
        )

    def context(self) -> Context:
        faulty = {event.subject for event in self.event if event.fault in SENSOR_FAULTS}
        channels = self.ship.channels()
        needs: dict[Need, object] = {sensor: sensor in faulty for sensor in SENSORS}
        needs["validity"] = any(event.fault == "invalid" for event in self.event)
        needs["route"] = self.route and self.route.guidance == "pilot"
        needs["station"] = "force_x" in channels
        needs["depth"] = "stern_plane" in channels
        needs["speed"] = "thrust" in channels
        needs["motion"] = "roll_deg" in self.ship.build(1 / self.loop.rate_hz, FLOATS).columns
        if self.route and self.route.guidance == "bench":
            needs["position"] = False  # the bench's own guidance is what reads it
        return Context(
            rate_hz=self.loop.rate_hz,
            lockstep=self.loop.lockstep,
            channels=self.channels(),
            needs=frozenset(need for need, needed in needs.items() if needed),
            listen_for=awaited_sentences(self.criteria),
        )

    def pilot(self) -> Pilot:
        """The built-in autopilot for this vessel."""
        period_s = self.link.update_period_s(self.context())
        helm = self._heading_pilot(period_s)
        if not self.route or self.route.guidance == "bench":
            return helm
        assert self.route.lookahead_m, "the config loader fills it in"
        law = TrackLaw(self.route.lookahead_m, self.ship.speed_kn * KNOT)
        return TrackPilot(law, helm, period_s)

    def _heading_pilot(self, period_s: float) -> Pilot:
        ship, helm = self.ship_at(max), None
        if "rudder" in ship.channels():
            gains = self.emulator.gains(ship, self.rudder, period_s)
            helm = HeadingPilot(gains, self.rudder, period_s)
        if helm and len(ship.channels()) == 1:
            return helm
        return VesselPilot(Laws(ship, self.actuators(), period_s), helm, period_s)

    def ship_at(self, choose: Callable[[list[float]], float]) -> ShipSettings:
        """A vessel with thrust at the `min` or `max` of the speeds that it is to hold under way.
        Any other is as it starts."""
        speeds = [kn for kn in (self.ship.speed_kn, *(e.speed_kn for e in self.event)) if kn]
        if speeds and "thrust" in self.ship.channels():
            return msgspec.structs.replace(self.ship, speed_kn=choose(speeds))
        return self.ship

    def pace_s(self) -> float:
        """The time that full helm takes to turn the vessel 20°."""
        return turn_time(self.ship_at(min), self.actuators()[helm_channel(self.ship)])

    def first_depth_m(self) -> float:
        return self.ship.build(1 / self.loop.rate_hz, FLOATS).depth


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(each) for key, each in value.items() if each is not None}
    return [_without_none(each) for each in value] if isinstance(value, list | tuple) else value
