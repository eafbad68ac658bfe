"""The part of a config that says what is simulated."""

from msgspec import field

from hil.base.errors import SettingError
from hil.base.settings import Settings
from hil.base.state import SENSORS, Channel, Sensor
from hil.plant.gear import (
    ActuatorSettings,
    ForceSettings,
    MomentSettings,
    RudderSettings,
    SurfaceSettings,
)
from hil.plant.sea import SeaSettings
from hil.plant.sensors import SensorsSettings
from hil.plant.ships.interface import ShipSettings
from hil.plant.ships.nomoto import Nomoto1Settings
from hil.plant.thrusters import ThrusterSettings
from hil.sim.events import Event
from hil.sim.probe import ProbeSettings
from hil.sim.route.settings import RouteSettings
from hil.sim.twin import TwinSettings


class Scenario(Settings, kw_only=True):
    seed: int = 0
    """The seed for everything random: waves, gusts, sensor noise and link faults."""
    attended: bool | None = None
    """A person may act at any time. `hil run --live` sets this. The link is then ready for every
    action of an operator, and a trial that runs until ended has no default events."""
    ship: ShipSettings = field(default_factory=Nomoto1Settings)
    rudder: RudderSettings = field(default_factory=RudderSettings)
    stern_plane: SurfaceSettings | None = None
    thrust: ForceSettings | None = None
    force_x: ForceSettings | None = None
    force_y: ForceSettings | None = None
    moment_n: MomentSettings | None = None
    thruster: list[ThrusterSettings] = []
    sea: SeaSettings = field(default_factory=SeaSettings)
    sensors: SensorsSettings = field(default_factory=SensorsSettings)
    route: RouteSettings | None = None
    probe: ProbeSettings | None = None
    twin: TwinSettings | None = None
    event: list[Event] = []

    @property
    def as_twin(self) -> TwinSettings:
        """How it differs from the first run, if it is the second. Its events and settings already
        do; this is for what is random, and for what no other key can say."""
        return self.twin if self.twin and self.twin.second else TwinSettings()

    def actuators(self) -> dict[str, ActuatorSettings]:
        """Those that the ship has, by channel."""
        of_thrusters = {name: a for each in self.thruster for name, a in each.actuators().items()}
        actuators = {n: of_thrusters.get(n) or getattr(self, n) for n in self.ship.channels()}
        for name, actuator in actuators.items():
            if actuator is None:
                raise SettingError(name, f"this ship needs a [{name}] table that gives its limit.")
        return actuators

    def fitted_sensors(self) -> list[Sensor]:
        """An optional one is fitted by its table, or by a fault that acts on it."""
        asked = {*self.sensors.given(), *(e.subject for e in self.event if e.part == "sensor")}
        asked |= {"speed" for event in self.event if event.turn_radius_m}  # a radius needs the log
        return [name for name, kind in SENSORS.items() if name in asked or not kind.optional]

    def events_in_order(self) -> list[Event]:
        return sorted(self.event, key=lambda event: event.at_s)

    def seas(self) -> list[SeaSettings]:
        """The weather at the start, and then each change to it."""
        return [self.sea, *(event.sea for event in self.events_in_order() if event.sea)]

    def has_operator(self) -> bool:
        at_hand = bool(self.attended) and "rudder" in self.ship.channels()
        return at_hand or any(event.operations() for event in self.event)

    def last_event_s(self) -> float:
        """When the last event is over. Only what follows it shows one steady loop."""
        return max((event.at_s + (event.for_s or 0.0) for event in self.event), default=0.0)

    def channels(self) -> tuple[Channel, ...]:
        return tuple(actuator.channel(name) for name, actuator in self.actuators().items())
