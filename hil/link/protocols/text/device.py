"""The autopilot's end of a text link."""

import math

from hil.base.state import Order, Sensor
from hil.link.protocols.interface import Autopilot, Context
from hil.link.protocols.quantities import QUANTITIES, VALID_FLAGS, reported_values
from hil.link.protocols.steering import SteeringDevice
from hil.link.protocols.text.layout import Layout, TextKeys
from hil.link.protocols.text.lines import LineReader


class TextDevice(SteeringDevice):
    def __init__(self, settings: TextKeys, context: Context, autopilot: Autopilot) -> None:
        self._layout = layout = Layout(settings, context)
        rates: dict[Sensor, float] = {
            quantity.sensor: layout.rate_of(name)
            for name, quantity in QUANTITIES.items()
            if quantity.sensor and name in layout.sent
        }
        super().__init__(autopilot, rates, layout.rate_of("sequence"))
        self._reader = LineReader()
        self._signs = {"rudder": settings.rudder_sign}
        self._flagged: set[Sensor] = set()
        self._time = math.nan
        self._said: dict[str, float] = {"engaged": 1}

    def receive(self, data: bytes, now: float) -> bytes:
        return b"".join(self._take_line(line, now) for line in self._reader.feed(data) if line)

    def answer(self, order: Order | None, echo: bool) -> bytes:
        said = self._said
        for name, value in (order or {}).items():
            said[name] = value * self._signs.get(name, 1)
        said.update(reported_values(self.state))
        said.update(echo=self.state.sequence, setpoint=QUANTITIES["setpoint"].read(self.state))
        # A line with both an order and the echo must go out, so it repeats the last order.
        speaks = order or self.state.reports
        due = [line for line in self._layout.order if (echo if "echo" in line.names else speaks)]
        return b"".join(line.print(said) + self._layout.line_end for line in due)

    def _take_line(self, text: bytes, now: float) -> bytes:
        for line in self._layout.send:
            if (values := line.parse(text)) is not None:
                self._take(values)
                if math.isfinite(values.get("sequence", math.nan)):
                    return self.tick_came(int(values["sequence"]), self._time, now)
                if line is self._layout.send[-1]:
                    self.state.time = self._time
                    return self.heading_came(now)
                break
        return b""

    def _take(self, values: dict[str, float]) -> None:
        for name, value in values.items():
            if sensor := VALID_FLAGS.get(name):
                (self._flagged.discard if value else self._flagged.add)(sensor)
            elif not math.isfinite(value) or name == "sequence":
                continue
            elif name == "time":
                self._time = value / 1000
            elif quantity := QUANTITIES.get(name):
                quantity.write(self.state, value * self._signs.get(name, 1))
                if quantity.sensor:
                    self.fresh.add(quantity.sensor)
            else:
                self.state.signals[name] = value
        self.state.invalid = frozenset(self._flagged)
