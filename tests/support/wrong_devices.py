"""Autopilots with one fault each, on a real pseudo-terminal. They share no code with the bench."""

import math
import os
import re
import select
import struct
import termios
import tty
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from tests.support.outside import sentence


def with_crc(frame):
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return frame + crc.to_bytes(2, "little")


@dataclass
class Device:
    """A proportional pilot. At a baud rate other than its own, bytes are garbled both ways."""

    gain: float = 2.0
    baud: int | None = None
    delay_s: float = 0.0
    boot_s: float = 0.0
    bootloader_s: float = 0.0  # of silence, before it starts
    hangs_s: float = math.inf
    dead_band_deg: float = 0.0
    reads_setpoint: bool = True
    adapter_echo: bool = False

    def __post_init__(self):
        self.master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self.master, False)
        self.port = os.ttyname(self._slave)
        self.understood, self.orders = b"", []
        self._buffer, self._replies, self._started = b"", deque(), None
        self._bootloader_until = math.inf if self.bootloader_s else 0.0

    def close(self):
        os.close(self.master)
        os.close(self._slave)

    def step(self, now):
        self._started = self._started or now
        data = os.read(self.master, 4096) if select.select([self.master], [], [], 0)[0] else b""
        if self.adapter_echo:
            os.write(self.master, data)
        if now < self._bootloader_until:
            if data:
                self._bootloader_until = now + self.bootloader_s
            return
        if not self.boot_s <= now - self._started < self.hangs_s:
            return
        in_tune = not self.baud or termios.tcgetattr(self.master)[4] == getattr(
            termios, f"B{self.baud}"
        )
        if in_tune:
            self.understood += data
            self._buffer += data
        if reply := self.answer(now):
            self._replies.append((now + self.delay_s, reply))
        while self._replies and self._replies[0][0] <= now:
            reply = self._replies.popleft()[1]
            with suppress(BlockingIOError):
                os.write(
                    self.master, reply if in_tune else bytes(b * 37 & 0xFF | 0x80 for b in reply)
                )

    def steer(self, heading, setpoint):
        error = (setpoint * self.reads_setpoint - heading + 180) % 360 - 180
        order = self.gain * error if abs(error) > self.dead_band_deg else 0.0
        self.orders.append(max(-35.0, min(35.0, order)) if math.isfinite(order) else 0.0)
        return self.orders[-1]

    def answer(self, now):
        return b""


@dataclass
class Nmea(Device):
    form: str = "AGROR,{:.3f},A,,V,B"
    echoes: bool = True
    checksums: bool = True
    every_s: float | None = None  # it speaks unasked, at this pace
    heading = setpoint = _due = 0.0

    def answer(self, now):
        *lines, self._buffer = self._buffer.split(b"\n")
        reply = b""
        for line in lines:
            kind, *fields = re.split("[,*]", line.decode("latin-1").rpartition("$")[2])
            if kind.endswith("HTC"):
                self.setpoint = float(fields[9])
            elif kind.endswith("HDT"):
                self.heading = float(fields[0])
                reply += b"" if self.every_s else self._order()
            elif kind == "PHILT" and self.echoes:
                reply += sentence(f"PHILA,{fields[0]}")
        if self.every_s and now >= self._due:
            self._due = now + self.every_s
            reply += self._order()
        return reply

    def _order(self):
        text = self.form.format(self.steer(self.heading, self.setpoint))
        return sentence(text) if self.checksums else f"${text}\r\n".encode()


@dataclass
class Printer(Device):
    line: bytes = b"rudder: 0.0\r\n"
    _due = 0.0

    def answer(self, now):
        if now < self._due:
            return b""
        self._due = now + 0.1
        return self.line


@dataclass
class Modbus(Device):
    """An RTU server with the default map. `reads` and `writes` are its floats' byte orders."""

    reads: str = "ABCD"
    writes: str = "ABCD"
    bias_deg: float = 0.0

    def __post_init__(self):
        super().__post_init__()
        self.memory, self.functions = bytearray(2 * 256), set()

    def answer(self, now):
        frame, self._buffer = self._buffer, b""
        if len(frame) < 8 or with_crc(frame[:-2]) != frame:
            return b""
        function, address, count = struct.unpack(">xBHH", frame[:6])
        self.functions.add(function)
        span = slice(2 * address, 2 * (address + count))
        if function == 3:
            return with_crc(frame[:2] + bytes([2 * count]) + self.memory[span])
        self.memory[span] = frame[7:-2]
        order = struct.pack(">f", self.steer(self._float(4), self._float(10)) + self.bias_deg)
        self.memory[204:208] = bytes(order["ABCD".index(letter)] for letter in self.writes)
        self.memory[200:202] = self.memory[0:2]
        return with_crc(frame[:6])

    def _float(self, address):
        stored = self.memory[2 * address : 2 * address + 4]
        return struct.unpack(">f", bytes(stored[self.reads.index(each)] for each in "ABCD"))[0]
