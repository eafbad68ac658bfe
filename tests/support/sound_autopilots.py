"""Autopilots that steer well, each in a way of its own. They share no code with the bench."""

import math
import re
import socket
import struct
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from tests.support.outside import sentence
from tests.support.wrong_devices import Device


def short_way(degrees):
    return (degrees + 180) % 360 - 180


def lag(old, new, dt, time_constant):
    return old + (new - old) * (1 - math.exp(-dt / time_constant)) if time_constant else new


def toward(old, new, most):
    return old + max(-most, min(most, new - old))


@dataclass
class Law:
    """A PID law for the default ship, in degrees and seconds."""

    kp: float = 2.0
    kd: float = 8.0
    ki: float = 0.0
    has_gyro: bool = True
    dead_band: float = 0.0
    heading_filter_s: float = 0.0
    setpoint_filter_s: float = 0.0  # of two lags in series
    setpoint_rate: float = math.inf
    order_filter_s: float = 0.0
    order_rate: float = math.inf
    delay_s: float = 0.0
    resolution: float = 0.001
    limit: float = 35.0
    max_lead: float = math.inf  # of the order over the rudder
    max_jump: float = math.inf  # a heading that moves further at once is taken for a spike
    on_off: bool = False
    wraps: bool = True
    _time = None

    def __call__(self, time, heading, setpoint, yaw_rate, rudder):
        if self._time is None or time < self._time:
            self._time, self._raw, self._heading, self._aims = time, heading, heading, [heading] * 2
            self._rate = self._integral = self._order = 0.0
            self._past = deque([(-math.inf, 0.0)])
        dt, self._time, wrap = time - self._time, time, short_way if self.wraps else float
        if abs(step := wrap(heading - self._raw)) <= self.max_jump:
            self._raw += step
        before = self._heading
        self._heading = lag(before, self._raw, dt, self.heading_filter_s)
        if dt:
            self._rate = lag(self._rate, (self._heading - before) / dt, dt, 0.5)
        first, aim = self._aims
        first = lag(first, first + wrap(setpoint - first), dt, self.setpoint_filter_s)
        aim = toward(
            aim, lag(aim, first, dt, self.setpoint_filter_s), self.setpoint_rate * (dt or 1e-9)
        )
        self._aims, error = [first, aim], wrap(aim - self._heading)
        error = math.copysign(max(abs(error) - self.dead_band, 0), error)
        self._integral += self.ki * error * dt
        order = (
            self.kp * error + self._integral - self.kd * (yaw_rate if self.has_gyro else self._rate)
        )
        if self.on_off:
            order = math.copysign(self.limit, order) * (abs(order) > 2)
        order = lag(self._order, toward(0, order, self.limit), dt, self.order_filter_s)
        self._order = toward(self._order, order, self.order_rate * (dt or 1e-9))
        self._past.append((time + self.delay_s, toward(rudder, self._order, self.max_lead)))
        while len(self._past) > 1 and self._past[1][0] <= time:
            self._past.popleft()
        return round(self._past[0][1] / self.resolution) * self.resolution


@dataclass
class Talker(Device):
    """A law behind NMEA 0183. By default it answers each heading at once."""

    law: Law = field(default_factory=Law)
    echoes: bool = True
    every_nth: int = 1
    timer_s: float = 0.0  # it steers on this timer, and not on each heading
    needs_news: bool = False  # on the timer, only if a heading has come
    burst_s: float = 0.0  # its output is held, and let out this often
    on_change: bool = False
    warm_up_s: float = 0.0  # of headings, before it gives orders
    htd: bool = False
    engages_s: float = 0.0  # it is in standby until then, and silent unless it has HTD
    toggle: str = ""  # a sentence that switches between standby and engaged
    extra: str = ""  # a sentence that it sends with each order, and while it warms up
    needs_tick: bool = False  # it steers on $PHILT

    def __post_init__(self):
        super().__post_init__()
        self.last, self._headings, self._news, self._held = {}, 0, False, b""
        self._timer_due = self._burst_due = 0.0
        self._said, self.toggles, self.is_engaged = None, 0, False

    def answer(self, now):
        *lines, self._buffer = self._buffer.split(b"\n")
        for line in lines:
            address, *fields = re.split("[,*]", line.decode("latin-1").rpartition("$")[2])
            self.last[address[-3:]] = fields
            self.toggles += address == self.toggle
            if address.endswith("PHILT" if self.needs_tick else "HDT"):
                self._headings, self._news = self._headings + 1, True
                if not self.timer_s and self._headings % self.every_nth == 0:
                    self._held += self._order(now)
            if address == "PHILT" and not self.timer_s and self._headings % self.every_nth == 0:
                self._held += self._echo()
        if self.timer_s and now >= self._timer_due:
            self._timer_due = (now // self.timer_s + 1) * self.timer_s
            if self._news or (self._headings and not self.needs_news):
                self._held, self._news = self._held + self._order(now) + self._echo(), False
        if now < self._burst_due:
            return b""
        self._burst_due = (now // self.burst_s + 1) * self.burst_s if self.burst_s else 0
        reply, self._held = self._held, b""
        return reply

    def _echo(self):
        return (
            sentence(f"PHILA,{self.last['ILT'][0]}") if self.echoes and "ILT" in self.last else b""
        )

    def _order(self, now):
        def reading(kind, index=0, usual=0.0):
            return float(self.last[kind][index]) if kind in self.last else usual

        extra = sentence(self.extra) if self.extra else b""
        if self._headings < 20 * self.warm_up_s:
            return extra
        self.is_engaged = (now - self._started >= self.engages_s) != bool(self.toggles % 2)
        if not self.is_engaged and self.htd:
            return sentence("AGHTD,V,,,M,N,,,,,,,,T,A,A,A,")
        if not self.is_engaged:
            return b""
        setpoint = reading("HTC", 9, usual=0.0)
        order = self.law(now, reading("HDT"), setpoint, reading("ROT") / 60, reading("RSA"))
        if self.on_change and order == self._said:
            return b""
        self._said = order
        self.orders.append(order)
        if self.htd:
            side = "L" if order < 0 else "R"
            return extra + sentence(
                f"AGHTD,V,{abs(order):.1f},{side},H,N,,,,,{setpoint},,,T,A,A,A,"
            )
        return extra + sentence(f"AGROR,{order:.3f},A,,V,B")


@dataclass
class UdpTalker(Talker):
    """It sends a sentence in each datagram, with no line end."""

    def __post_init__(self):
        super().__post_init__()
        self._socket, self._bench = socket.socket(type=socket.SOCK_DGRAM), None
        self._socket.bind(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self.port = f"udp://127.0.0.1:{self._socket.getsockname()[1]}"

    def close(self):
        super().close()
        self._socket.close()

    def step(self, now):
        self._started = self._started or now
        with suppress(BlockingIOError):
            data, self._bench = self._socket.recvfrom(4096)
            self._buffer += data
        for line in self.answer(now).splitlines():
            self._socket.sendto(line, self._bench)


@dataclass
class TcpDevice(Device):
    """A server for one connection at a time."""

    def __post_init__(self):
        super().__post_init__()
        self._listener, self._client = socket.create_server(("127.0.0.1", 0)), None
        self._listener.setblocking(False)
        self.port = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"

    def close(self):
        super().close()
        for each in filter(None, (self._listener, self._client)):
            each.close()

    def step(self, now):
        with suppress(BlockingIOError):
            client, _ = self._listener.accept()
            client.setblocking(False)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._client, old = client, self._client
            old and old.close()
        with suppress(OSError):
            if self._client and (data := self._client.recv(4096)):
                self._client.sendall(self.reply_to(data, now))


@dataclass
class Gateway(TcpDevice):
    """Modbus TCP with the default map. It loses a request that comes within `deaf_s` of its last
    reply, and works out its order at once or in each `scan_s`."""

    deaf_s: float = 0.0
    scan_s: float = 0.0
    _replied_at = _scan_due = -math.inf

    def __post_init__(self):
        super().__post_init__()
        self.memory = bytearray(512)

    def step(self, now):
        if now >= self._scan_due:
            self._scan_due = (now // self.scan_s + 1) * self.scan_s if self.scan_s else 0
            heading, setpoint = struct.unpack_from(">f8xf", self.memory, 8)
            answer = self.memory[:2] + struct.pack(">2xf", self.steer(heading, setpoint))
            self.memory[200:208] = answer
        super().step(now)

    def reply_to(self, request, now):
        if now - self._replied_at < self.deaf_s:
            return b""
        self._replied_at, function = now, request[7]
        address, count = struct.unpack_from(">HH", request, 8)
        span, body = slice(2 * address, 2 * (address + count)), request[6:12]
        if function == 3:
            body = request[6:8] + bytes([2 * count]) + self.memory[span]
        else:
            values = request[13:]
            if function == 23:
                start, values = 2 * int.from_bytes(request[12:14]), request[17:]
                body = request[6:8] + bytes([2 * count]) + self.memory[span]
                span = slice(start, start + len(values))
            self.memory[span] = values
        return request[:4] + struct.pack(">H", len(body)) + body
