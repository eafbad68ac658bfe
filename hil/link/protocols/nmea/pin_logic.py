"""What the pins mean. The I/O card only measures levels and sets them, so this is the one place
that turns them into an order, and the ship's state into voltages."""

import math
from collections.abc import Mapping
from enum import IntFlag

from hil.base.state import Channel, State
from hil.base.units import DEG
from hil.link.protocols.nmea.pins import SUPPLY_V, PinSettings

NO_PIN, FIRST_ANALOG_PIN = 255, 100
PULSE_TIMEOUT_S = 0.1  # after this a speed controller stops
PULSE_MARGIN = 1.0  # a pulse this far beyond full is no RC pulse


class Wire(IntFlag):
    """As in firmware_stub/bridge/card.h."""

    SPEED = 1
    STARBOARD = 2
    PORT = 4
    CLUTCH = 8
    END_STARBOARD = 16
    END_PORT = 32
    RUDDER = 64
    CURRENT = 128


_WIRES = {
    "pwm": Wire.SPEED,
    "pulse": Wire.SPEED,
    "direction": Wire.STARBOARD,
    "starboard": Wire.STARBOARD,
    "port": Wire.PORT,
    "clutch": Wire.CLUTCH,
    "end_starboard": Wire.END_STARBOARD,
    "end_port": Wire.END_PORT,
    "potentiometer.pin": Wire.RUDDER,
    "current.pin": Wire.CURRENT,
}
OUTPUT_STATES = 2 * Wire.CLUTCH

TimeInStates = Mapping[int, int]
"""For how long each set of the autopilot's outputs was active."""


class PinLogic:
    def __init__(self, pins: PinSettings, rudder: Channel | None, rudder_sign: int) -> None:
        self._pins, self._sign = pins, rudder_sign
        self._servo_limit_deg = rudder.limit if rudder and rudder.unit else 0.0
        self._drive = [self._drive_in(Wire(state)) for state in range(OUTPUT_STATES)]
        self._pulse, self._pulse_at_s, self._servo = 0.0, -math.inf, 0.0

    def wiring(self) -> tuple[int, ...]:
        """The set of wires that are active when low, and then each wire's pin."""
        names = {_WIRES[key]: name for key, name in self._pins.by_key().items()}
        low = sum(wire for wire, name in names.items() if name in self._pins.low_pins())
        return low, *(_number(names[wire]) if wire in names else NO_PIN for wire in Wire)

    def inputs(self, state: State) -> tuple[int, int, int]:
        """The potentiometer's and the current's millivolts, and the end switches' wires."""
        rudder_v = current_v = 0.0
        has_rudder = "rudder" not in state.off and "rudder" not in state.invalid
        if (pot := self._pins.potentiometer) and has_rudder:
            rudder_v = pot.centre_v + pot.v_per_deg * self._sign * state.rudder / DEG
        if sensor := self._pins.current:
            current_v = sensor.zero_v + sensor.v_per_a * state.motor_current
        stop = self._sign * state.end_stop
        ends = Wire.END_STARBOARD if stop > 0 else Wire.END_PORT if stop < 0 else 0
        return _millivolts(rudder_v), _millivolts(current_v), int(ends)

    def is_clutched(self, times: TimeInStates) -> bool:
        """Any share of the time will do, since a PWM may hold a clutch."""
        return not self._pins.clutch or any(state & Wire.CLUTCH for state in times)

    def order(self, times: TimeInStates, pulse_us: int, now_s: float) -> float:
        """A motor's mean speed from -1 to 1, or a servo's angle in degrees."""
        if not self._pins.pulse:
            total = sum(self._drive[state] * time for state, time in times.items())
            return total / (sum(times.values()) or 1) if self.is_clutched(times) else 0.0
        if abs(share := self._share_of(pulse_us)) < 1 + PULSE_MARGIN and pulse_us:
            self._pulse, self._pulse_at_s = min(max(share, -1.0), 1.0), now_s
        is_driven = self.is_clutched(times) and now_s - self._pulse_at_s <= PULSE_TIMEOUT_S
        if not self._servo_limit_deg:
            return self._pulse if is_driven else 0.0
        if is_driven:  # otherwise a servo stays where it is
            self._servo = self._pulse * self._servo_limit_deg
        return self._servo

    def _drive_in(self, active: Wire) -> int:
        if self._pins.pwm and Wire.SPEED not in active:
            return 0
        if self._pins.direction:
            return 1 if Wire.STARBOARD in active else -1
        return (Wire.STARBOARD in active) - (Wire.PORT in active)

    def _share_of(self, pulse_us: int) -> float:
        port, middle, starboard = self._pins.pulse_us
        to_starboard = (pulse_us - middle) / (starboard - middle)
        return to_starboard if to_starboard >= 0 else (pulse_us - middle) / (middle - port)


def _number(pin: str) -> int:
    return int(pin[1:]) + FIRST_ANALOG_PIN * (pin[0] == "A")


def _millivolts(volts: float) -> int:
    return round(1000 * min(max(volts, 0.0), SUPPLY_V))
