"""Modbus sides on a fake clock, and frames made without pymodbus."""

import math
import struct
import tomllib

import msgspec

from hil.base.state import State
from hil.base.units import DEG
from hil.link.faults import LinkFaults
from hil.link.protocols.interface import Context
from hil.link.protocols.modbus.settings import ModbusRtuSettings, ModbusTcpSettings
from tests.support.protocol_rig import RUDDER
from tests.support.wrong_devices import with_crc

ORDER_ONLY = """
[registers]
order = { address = 0, type = "i16", scale = 0.1 }
heading = false
"""


def rtu(text):
    """The frame for this hex, with its CRC."""
    return with_crc(bytes.fromhex(text))


def tcp(transaction, text):
    body = bytes.fromhex(text)
    return struct.pack(">HHH", transaction, 0, len(body)) + body


def f32(value):
    return struct.pack(">f", value).hex()


def configure(toml="", kind="rtu", **context):
    """Checked settings from the keys of `[link]`, and their context."""
    settings_class = ModbusRtuSettings if kind == "rtu" else ModbusTcpSettings
    settings = msgspec.convert(tomllib.loads(toml), settings_class)
    context = Context(**{"rate_hz": 20, "lockstep": False, "channels": (RUDDER,)} | context)
    settings.check()
    settings.check_trial(context)
    return settings, context


class Bench:
    """The bench's side. Each call returns what it sends."""

    def __init__(self, toml="", kind="rtu", **context):
        self.settings, self.context = configure(toml, kind, **context)
        self.faults = LinkFaults(1, "out")
        self.inbox = self.settings.new_inbox(self.context, LinkFaults(1, "in"))
        self.side = self.settings.bench_side(self.context, self.inbox, self.faults)
        self.now = 0.0

    @property
    def order_deg(self):
        return self.inbox.in_force["rudder"] / DEG

    def offer(self, sequence=0, **fields):
        self.faults.time = time = sequence / self.context.rate_hz
        return self.side.offer(State(sequence=sequence, time=time, **fields), self.now)

    def hear(self, data):
        return self.side.receive(data, self.now)

    def wait(self):
        """Move the clock to the side's next wake-up."""
        assert self.side.wake_at < math.inf
        self.now = self.inbox.now = max(self.now, self.side.wake_at)
        return self.side.wake(self.now)


class ModbusRig(Bench):
    """The bench, joined to the emulator's side. The autopilot orders a tenth of the heading."""

    def __init__(self, toml="", kind="rtu", autopilot=None, **context):
        super().__init__(toml, kind, **context)
        self.seen = []
        self.sent = []
        self._autopilot = autopilot or (lambda state: {"rudder": state.heading / DEG / 10})
        self.device = self.settings.device_side(self.context, self._steer)

    def _steer(self, state):
        self.seen.append(state)
        return self._autopilot(state)

    def tick(self, sequence, **fields):
        self.run(self.offer(sequence, **fields))

    def run(self, to_device=b""):
        """Carry bytes both ways for one period."""
        until, to_bench = self.now + 1 / self.context.rate_hz, b""
        while self.now < until:
            if to_device:
                self.sent.append(to_device)
                to_device, to_bench = b"", self.device.receive(to_device, self.now)
            elif to_bench:
                to_device, to_bench = self.hear(to_bench), b""
            elif self.side.wake_at <= self.now:
                to_device = self.side.wake(self.now)
            elif self.device.wake_at <= self.now:
                to_bench = self.device.wake(self.now)
            else:
                self.now = self.inbox.now = min(until, self.side.wake_at, self.device.wake_at)
