"""What NMEA 0183 and NMEA 2000 share: fixed messages that each have a rate, and a globe."""

import math
from collections.abc import Iterable, Mapping, Sequence
from string import digits
from typing import Annotated, ClassVar, NamedTuple

from msgspec import Meta

from hil.base.chart import MAX_LATITUDE_DEG, Chart
from hil.base.errors import SettingError, Unperformable, suggest
from hil.base.settings import NotNegative
from hil.base.state import SENSORS, Sensor
from hil.link.protocols.budget import too_fast
from hil.link.protocols.interface import STEERING_CHANNEL, Context
from hil.link.settings import LinkSettings


class Catalogue(NamedTuple):
    """A protocol's messages, by the names that they have in `link.send_hz`."""

    names: Sequence[str]  # in the order of sending
    usual: Sequence[str]
    added_for: Mapping[str, Sequence[str]]  # by need
    carriers: Mapping[str, Sequence[str]]  # by need, best first: any one of them meets it
    setpoints: Sequence[str]
    bearings: Sequence[str]  # of a leg or to its waypoint
    tick: str  # the sequence and ship time
    latest_time_s: float = math.inf  # past which that time wraps
    usual_hz: Mapping[str, float] = {}  # of those that need not go out on each tick
    orders: Sequence[str] = ()  # the channels that it carries, beside the rudder
    for_station: Sequence[Sequence[str]] = ()  # a vessel on station needs one of each group
    next_waypoint: Sequence[str] = ()  # all that it takes to tell that, and the turn radius


class MarineSettings(LinkSettings, kw_only=True):
    """Keys of both NMEA protocols."""

    catalogue: ClassVar[Catalogue]

    send_hz: dict[str, NotNegative] = {}
    """Send only these sentences or PGNs, each at its own rate, such as `{ HDT = 10, HTC = 1 }`. A
    rate of 0 leaves one out. If not given, each tick sends the usual set and what the trial
    needs."""
    origin_lat_deg: Annotated[float, Meta(ge=-MAX_LATITUDE_DEG, le=MAX_LATITUDE_DEG)] = 56.0
    """Latitude of the ship's start, north positive. A route in latitude and longitude sets it."""
    origin_lon_deg: Annotated[float, Meta(ge=-180, le=180)] = 3.0
    """Longitude of the ship's start, east positive."""
    variation_deg: Annotated[float, Meta(ge=-180, le=180)] = 0.0
    """Magnetic variation, east positive: true heading = magnetic heading + variation."""

    def check(self) -> None:
        super().check()
        check_names("link.send_hz", self.send_hz, self.catalogue.names)
        if self.send_hz and not any(self.send_hz.values()):
            raise SettingError("link.send_hz", "sends nothing. Give a message a rate above 0.")

    def check_trial(self, context: Context) -> None:
        catalogue, needs = self.catalogue, context.needs
        carried = (STEERING_CHANNEL, *catalogue.orders)
        others = (name.rstrip(digits) for name in context.channel_names if name not in carried)
        beyond = [f"{name} orders" for name in dict.fromkeys(others)]
        targets = ("depth", "speed") if catalogue.for_station else ("station", "depth", "speed")
        beyond += [f"a target {need}" for need in targets if need in needs]
        beyond += [
            f"the sensor {name}"
            for name, kind in SENSORS.items()
            if kind.need in needs and kind.need not in catalogue.carriers
        ]
        if "next_waypoint" in needs and not catalogue.next_waypoint:
            beyond.append("the next waypoint")
        if beyond:
            problem = f"{self.protocol} cannot carry {', '.join(beyond)}."
            raise Unperformable("link.protocol", f"{problem} Use text, modbus-rtu or modbus-tcp.")
        rates = self.rates_hz(context)
        missing = [name for name in catalogue.next_waypoint if name not in rates]
        if "next_waypoint" in needs and missing:
            problem = "The trial needs the autopilot to get the next waypoint and the turn radius."
            raise Unperformable("link.send_hz", f"{problem} Add {' and '.join(missing)}.")
        for_station = [("station", names) for names in catalogue.for_station]
        for need, names in (*catalogue.carriers.items(), *for_station):
            if need in needs and rates.keys().isdisjoint(names):
                problem = f"The trial needs the autopilot to get the {need.replace('_', ' ')}."
                raise Unperformable("link.send_hz", f"{problem} Add {' or '.join(names)}.")

    def rates_hz(self, context: Context) -> dict[str, float]:
        """The messages that go out, in their order, with the rates that they really have."""
        catalogue, loop_hz = self.catalogue, context.rate_hz
        added = [name for need in context.needs for name in catalogue.added_for.get(need, ())]
        usual = {name: catalogue.usual_hz.get(name, loop_hz) for name in (*catalogue.usual, *added)}
        rates = dict(self.send_hz or usual)
        if context.lockstep:
            rates[catalogue.tick] = loop_hz
        if not self.sends_setpoint:
            rates.update(dict.fromkeys(catalogue.setpoints, 0))
        return {name: min(rates[name], loop_hz) for name in catalogue.names if rates.get(name)}

    def too_fast(self, problem: str, load: float, context: Context) -> SettingError:
        if self.send_hz:
            return too_fast(problem, load, "link.send_hz", self.rates_hz(context))
        return too_fast(problem, load, "loop.rate_hz", context.rate_hz)

    def latest_time_s(self, context: Context) -> float:
        return (
            self.catalogue.latest_time_s if self.catalogue.tick in self.rates_hz(context) else 0.0
        )

    def omissions(self, context: Context) -> list[str]:
        sent, catalogue = self.rates_hz(context).keys(), self.catalogue
        wanted = {"heading": catalogue.carriers["heading"]}
        if "route" in context.needs:
            wanted["bearing of the leg"] = (*catalogue.bearings, *catalogue.setpoints)
        elif self.sends_setpoint:
            wanted["set-point"] = catalogue.setpoints
        return [
            f"link.send_hz sends the autopilot no {what}. Add {' or '.join(names)}."
            for what, names in wanted.items()
            if sent.isdisjoint(names)
        ]

    def sensor_rates_hz(self, context: Context) -> dict[Sensor, float]:
        rates, carriers = self.rates_hz(context), self.catalogue.carriers
        return {
            sensor: max((rates.get(name, 0) for name in carriers.get(kind.need, ())), default=0)
            for sensor, kind in SENSORS.items()
        }

    def sensor_periods_s(self, context: Context) -> dict[Sensor, float]:
        return {sensor: 1 / hz for sensor, hz in self.sensor_rates_hz(context).items() if hz}

    def update_period_s(self, context: Context) -> float:
        return 1 / (self.sensor_rates_hz(context)["heading"] or context.rate_hz)

    @property
    def chart(self) -> Chart:
        return Chart(self.origin_lat_deg, self.origin_lon_deg)

    @property
    def awaits_report(self) -> bool:
        """Whether the autopilot must report that it is engaged, or what it steers for."""
        return self.start == "engaged" or self.setpoint == "pilot"


def check_names(key: str, names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            problem = f"is not a message that the bench sends. {suggest(name, known)}"
            raise SettingError(f"{key}.{name}", problem)
