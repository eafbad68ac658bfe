"""Protocols. A new one is a module and a line here, or an entry point in `hil.protocols`."""

from typing import TYPE_CHECKING

from hil.base.registry import Registry

if TYPE_CHECKING:
    from hil.link.settings import LinkSettings

PROTOCOLS: Registry["type[LinkSettings]"] = Registry(
    "hil.protocols",
    {
        "nmea": "hil.link.protocols.nmea.settings:NmeaSettings",
        "modbus-rtu": "hil.link.protocols.modbus.settings:ModbusRtuSettings",
        "modbus-tcp": "hil.link.protocols.modbus.settings:ModbusTcpSettings",
        "text": "hil.link.protocols.text.settings:TextSettings",
        "nmea2000": "hil.link.protocols.nmea2000.settings:Nmea2000Settings",
        "pypilot": "hil.link.protocols.pypilot.settings:PypilotSettings",
    },
)
