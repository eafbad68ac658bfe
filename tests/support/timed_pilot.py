"""An NMEA autopilot whose use of time can be chosen: `timed_pilot.py NAME=VALUE…`."""

import math
import os
import random
import signal
import sys
import time
from functools import reduce
from types import SimpleNamespace

DEFAULTS = {
    "own_clock": 0,  # takes its time from millis(), and not from $PHILT
    "kp": 2,
    "ki": 0,
    "kd": 14,
    "band": 180,  # integrates only errors below this
    "filter_s": 0,  # on the heading
    "derive": 0,  # takes the yaw rate from the heading
    "period_s": 0,  # between runs of the law
    "repeat": 0,  # sends the last order again between those
    "digits": 3,
    "noise": 0,
    "watchdog_s": math.inf,  # of wall time; it then orders midships for good
    "boot_s": 0,
    "line_s": 0,
    "echo": 1,
    "alarms": 0,  # sends one with each of so many first frames
    "polite": 0,  # exits with status 1 on a stop signal
}


def sentence(body):
    return b"$%s*%02X\r\n" % (body.encode(), reduce(int.__xor__, body.encode()))


class TimedPilot:
    def __init__(self, **options):
        self.options = SimpleNamespace(**DEFAULTS | options)
        self.heard, self.frames, self.tripped = {}, 0, False
        self.integral = self.rate = self.order = 0.0
        self.heading = self.stepped_at = self.frame_at = None

    def hear(self, line):
        address, *fields = line.partition("*")[0].split(",")
        self.heard[address[-3:]] = fields
        if address != "$PHILT":
            return b""
        options, wall, answer = self.options, time.monotonic(), b""
        self.tripped |= wall - (self.frame_at or wall) > options.watchdog_s
        self.frame_at, self.frames = wall, self.frames + 1
        now = (int(wall * 1000) if options.own_clock else int(fields[1])) / 1000
        first = self.stepped_at is None or now < self.stepped_at
        if due := first or now - self.stepped_at >= options.period_s - 1e-9:
            self.order = self.steer(0 if first else now - self.stepped_at)
            self.stepped_at = now
        if due or options.repeat:
            answer += sentence(f"AGROR,{self.order:.{int(options.digits)}f},A,,V,B")
        if self.frames <= options.alarms:
            answer += sentence("AGALR,,001,A,V,Heading lost")
        return answer + (sentence(f"PHILA,{fields[0]}") if options.echo else b"")

    def steer(self, dt):
        options, measured = self.options, float(self.heard["HDT"][0])
        before = measured if self.heading is None else self.heading
        turn = (measured - before + 180) % 360 - 180
        turn *= dt / (options.filter_s + dt) if options.filter_s else 1
        self.heading = before + turn
        if not options.derive:
            self.rate = float(self.heard["ROT"][0]) / 60
        elif dt:
            self.rate = turn / dt
        error = (float(self.heard["HTC"][9]) - self.heading + 180) % 360 - 180
        if abs(error) < options.band:
            self.integral += options.ki * error * dt
        order = options.kp * error + self.integral - options.kd * self.rate
        return 0 if self.tripped else max(-35, min(35, order + random.gauss(0, options.noise)))


def command(**options):
    return [sys.executable, "-S", __file__, *(f"{name}={value}" for name, value in options.items())]


def main():
    pilot = TimedPilot(**{k: float(v) for k, v in (word.split("=") for word in sys.argv[1:])})
    if pilot.options.polite:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: os._exit(1))
    print(os.getpid(), os.getppid(), file=sys.stderr, flush=True)
    time.sleep(pilot.options.boot_s)
    for line in sys.stdin:
        if pilot.options.line_s:
            time.sleep(pilot.options.line_s)
        if answer := pilot.hear(line):
            os.write(1, answer)


if __name__ == "__main__":
    main()
