"""pypilot's motor controller, with no I/O. On its wire, positive is port."""

import math

PACKET_BYTES = 4
TIMEOUT_S = 0.6  # with no command for this long, it lets go of the rudder
RUDDER_SCALE_DEG = 100.0  # pypilot's own default, for the sensor's whole range

_COMMAND, _DISENGAGE, _CLEAR_FAULT, _MAX_CURRENT = 0xC7, 0x68, 0xE7, 0x1E
_FLAGS, _CURRENT, _VOLTAGE, _RUDDER = 0x8F, 0x1C, 0xB3, 0xA7
_SYNC, _OVERCURRENT, _ENGAGED, _HIGH_CURRENT_RANGE = 1, 4, 8, 1024
_STOP, _FULL_PORT = 1000, 2000
_RUDDER_COUNTS, _NO_SENSOR = 65472, 65535
_VOLTS = 12.6
_PACKETS_TO_SYNC = 2


def crc8(data: bytes) -> int:
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ 0x31) & 0xFF if crc & 0x80 else crc << 1
    return crc


def packet(code: int, value: int) -> bytes:
    body = bytes([code]) + value.to_bytes(2, "little")
    return body + bytes([crc8(body)])


class MotorController:
    def __init__(self) -> None:
        self.speed = 0.0  # from -1 to 1, positive to starboard
        self.commands = 0  # packets that drove, stopped or disengaged the motor
        self._flags, self._commanded_at = _HIGH_CURRENT_RANGE, -math.inf
        self._rudder_deg, self._current_a, self._max_current_a = math.nan, 0.0, math.inf
        self._unread, self._good_packets = b"", 0

    def sense(self, rudder_deg: float, current_a: float, now: float) -> None:
        """The angle is positive to starboard, and NaN with no sensor."""
        self._rudder_deg, self._current_a = rudder_deg, current_a
        if self.speed and current_a >= self._max_current_a:
            self.speed, self._flags = 0.0, self._flags | _OVERCURRENT
        if now > self._commanded_at + TIMEOUT_S:
            self._disengage()

    def receive(self, data: bytes, now: float) -> bytes:
        """Gives the telemetry, which goes out only in answer to a command."""
        data, at, before = self._unread + data, 0, self.commands
        while len(each := data[at : at + PACKET_BYTES]) == PACKET_BYTES:
            if crc8(each[:3]) != each[3]:
                at, self._good_packets = at + 1, 0
                self.speed, self._flags = 0.0, self._flags & ~_SYNC
                continue
            at, self._good_packets = at + PACKET_BYTES, self._good_packets + 1
            if self._good_packets > _PACKETS_TO_SYNC:
                self._flags |= _SYNC
                self._obey(each[0], int.from_bytes(each[1:3], "little"), now)
        self._unread = data[at:]
        return self._telemetry() if self.commands > before else b""

    def _obey(self, code: int, value: int, now: float) -> None:
        if code == _COMMAND:
            self.commands, self._commanded_at = self.commands + 1, now
            if value <= _FULL_PORT and not self._flags & _OVERCURRENT:
                self.speed, self._flags = (_STOP - value) / _STOP, self._flags | _ENGAGED
        elif code == _DISENGAGE:
            self.commands += 1
            self._disengage()
        elif code == _CLEAR_FAULT:
            self._flags &= ~_OVERCURRENT
        elif code == _MAX_CURRENT:
            self._max_current_a = value / 100

    def _disengage(self) -> None:
        self.speed, self._flags = 0.0, self._flags & ~_ENGAGED

    def _telemetry(self) -> bytes:
        counts = _NO_SENSOR
        if not math.isnan(self._rudder_deg):
            share = min(max(0.5 - self._rudder_deg / RUDDER_SCALE_DEG, 0.0), 1.0)
            counts = round(share * _RUDDER_COUNTS)
        values = {
            _FLAGS: self._flags,
            _CURRENT: min(round(self._current_a * 100), 0xFFFF),
            _RUDDER: counts,
            _VOLTAGE: round(_VOLTS * 100),
        }
        return b"".join(packet(code, value) for code, value in values.items())
