"""An NMEA autopilot whose use of time can be chosen: `timed_autopilot.py NAME=VALUE…`."""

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
    "fixed_step": 0,  # takes the period for its time step, however late it runs
    "dead_band": 0,
    "ramp_deg_s": 0,  # at which it takes up a new set-point
    "max_integral": math.inf,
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


def clip(value, limit):
    return max(-limit, min(limit, value))


class TimedAutopilot:
    def __init__(self, wall=time.monotonic, **options):
        self.wall, self.options = wall, SimpleNamespace(**DEFAULTS | options)
        self.heard, self.frames, self.tripped = {}, 0, False
        self.rng = random.Random(0)
        self.integral = self.rate = self.order = 0.0
        self.heading = self.setpoint = self.stepped_at = self.frame_at = None

    def hear(self, line):
        address, *fields = line.partition("*")[0].split(",")
        self.heard[address[-3:]] = fields
        if address != "$PHILT":
            return b""
        options, wall, answer = self.options, self.wall(), b""
        self.tripped |= wall - (self.frame_at or wall) > options.watchdog_s
        self.frame_at, self.frames = wall, self.frames + 1
        now = (int(wall * 1000) if options.own_clock else int(fields[1])) / 1000
        first = self.stepped_at is None or now < self.stepped_at
        if due := first or now - self.stepped_at >= options.period_s - 1e-9:
            dt = 0 if first else now - self.stepped_at
            self.order = self.steer(options.period_s if options.fixed_step else dt)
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
        wanted = float(self.heard["HTC"][9])
        if options.ramp_deg_s and self.setpoint is not None:
            change = (wanted - self.setpoint + 180) % 360 - 180
            wanted = self.setpoint + clip(change, options.ramp_deg_s * dt)
        self.setpoint = wanted
        error = (wanted - self.heading + 180) % 360 - 180
        error -= clip(error, options.dead_band)
        if abs(error) < options.band:
            self.integral = clip(self.integral + options.ki * error * dt, options.max_integral)
        order = options.kp * error + self.integral - options.kd * self.rate
        return 0 if self.tripped else clip(order + self.rng.gauss(0, options.noise), 35)


class SimulatedTicker:
    """Stands in for `Ticker`, with a made-up wall time: no test of it waits or feels the load."""

    rate_hz = 20

    def __init__(self, trip_s, busy=False, seed=0, **options):
        self.trip_s, self.busy, self.rng = trip_s, busy, random.Random(seed)
        self.wall = self.sent_at = self.paused_s = self.longest_pause_s = 0.0
        self.autopilot, self.tick, self.order = TimedAutopilot(lambda: self.wall, **options), 0, 0.0
        self.ticks_per_order = 1
        orders = sum(self.send(0.0).fresh for _ in range(200))  # the trial
        self.ticks_per_order = min(round(200 / orders), 2 * self.rate_hz)

    def delay(self):
        stall_s = self.rng.expovariate(1 / 0.008) if self.busy and self.rng.random() < 0.05 else 0
        return self.trip_s / 2 * self.rng.uniform(0.9, 1.1) + stall_s

    def send(self, error, yaw_rate=0.0, pause_s=0.0):
        self.tick, self.paused_s = self.tick + 1, self.paused_s + pause_s
        self.longest_pause_s = max(self.longest_pause_s, pause_s)
        sent_before, self.sent_at = self.sent_at, self.wall + pause_s
        self.wall = self.sent_at + self.delay()
        self.autopilot.heard = {
            "HDT": [round(90 - math.degrees(error), 2)],
            "ROT": [round(math.degrees(yaw_rate) * 60, 1)],
            "HTC": {9: 90},
        }
        answer = self.autopilot.hear(f"$PHILT,0,{self.tick * 1000 // self.rate_hz}")
        self.wall += self.delay()
        if fresh := b"ROR" in answer:
            self.order = float(answer.split(b",")[1]) / 35
        return SimpleNamespace(orders=(self.order,), fresh=fresh, gap_s=self.wall - sent_before)


def command(**options):
    return [sys.executable, "-S", __file__, *(f"{name}={value}" for name, value in options.items())]


def main():
    autopilot = TimedAutopilot(
        **{k: float(v) for k, v in (word.split("=") for word in sys.argv[1:])}
    )
    if autopilot.options.polite:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: os._exit(1))
    print(os.getpid(), os.getppid(), file=sys.stderr, flush=True)
    time.sleep(autopilot.options.boot_s)
    for line in sys.stdin:
        if autopilot.options.line_s:
            time.sleep(autopilot.options.line_s)
        if answer := autopilot.hear(line):
            os.write(1, answer)


if __name__ == "__main__":
    main()
