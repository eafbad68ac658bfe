"""A whole config. It is only data: `trial` builds the parts from it."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import field

from hil.base.settings import Settings
from hil.emulator.settings import EmulatorSettings
from hil.link.ports.address import check_listening_address
from hil.link.settings import LinkSettings
from hil.plant.ships.interface import ShipSettings
from hil.realtime.settings import LoopSettings
from hil.sim.scenario import Scenario
from hil.verdict.limits import Criteria


class OutputSettings(Settings, kw_only=True):
    """Outputs other than the log and the verdict."""

    report: bool = True
    """Write the HTML report."""
    nmea: str | None = None
    """Serve the running trial to chart plotters as NMEA 0183, at an address such as
    `tcp://127.0.0.1:10110`. An empty string turns this off."""

    def check(self) -> None:
        if self.nmea:
            check_listening_address(self.nmea, "output.nmea")


class ReportSettings(Settings, kw_only=True):
    """Fields for the top of a suite's acceptance record."""

    customer: str = ""
    """The customer's name."""
    document_number: str = ""
    """Your document number for the record."""
    serial_number: str = ""
    """The serial number of the autopilot under test."""
    software_version: str = ""
    """The software version of the autopilot under test."""
    witness: str = ""
    """Who watched the trials."""


class Config(Scenario, kw_only=True):
    """Keys outside any table."""

    title: str = ""
    """The trial's name in reports."""
    requirement: str = ""
    """What the trial is meant to show, for the acceptance record."""
    clause: str | list[str] = []
    """The clause, or clauses, of a standard or specification that the trial tests. A suite's
    record lists its results by clause."""
    procedure: str = ""
    """Extra test steps for the acceptance record. The events are listed there already."""
    hard_turn: bool | None = None
    """The trial can put the vessel into a hard turn. A suite skips it if full opposite rudder
    cannot stop the model's turn, as with a linear, course-unstable model."""
    needs_servo: bool | None = None
    """The trial's limits hold only for a steering gear with its own servo. A suite skips it for
    a motor drive, which cannot be steered while the rudder feedback is lost."""
    default_ship: str = ""
    """A ship preset that is loaded first, unless a config gives `ship.model`."""
    may_stop: bool = False
    """At a fault, the autopilot may raise an alarm and stop steering until the trial ends. Its
    steering is then judged only up to that fault."""
    may_ignore_operator: bool = False
    """The autopilot need not follow the operator into standby or an override, and out again. If it
    does not, its steering is judged only up to there."""
    labels: dict[str, str] = {}
    """Your own labels for `hil list`, such as the firmware's version."""
    loop: LoopSettings = field(default_factory=LoopSettings)
    link: LinkSettings = field(default_factory=LinkSettings)
    emulator: EmulatorSettings = field(default_factory=EmulatorSettings)
    criteria: Criteria = {}
    output: OutputSettings = field(default_factory=OutputSettings)
    report: ReportSettings = field(default_factory=ReportSettings)

    def as_layer(self) -> dict[str, Any]:
        """Plain values that load as this same config."""
        layer: dict[str, Any] = _without_none(msgspec.to_builtins(self))
        layer["ship"].pop("thruster", None)  # a copy of the config's own
        if not self.thruster:
            del layer["thruster"]
        return layer

    def ship_at(self, choose: Callable[[list[float]], float]) -> ShipSettings:
        """A vessel with thrust at the `min` or `max` of the speeds that it is to hold under way.
        Any other is as it starts."""
        speeds = [kn for kn in (self.ship.speed_kn, *(e.speed_kn for e in self.event)) if kn]
        if speeds and "speed" in self.ship.holds():
            return msgspec.structs.replace(self.ship, speed_kn=choose(speeds))
        return self.ship


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(each) for key, each in value.items() if each is not None}
    return [_without_none(each) for each in value] if isinstance(value, list | tuple) else value
