"""An autopilot with modes, limits and alerts, written apart from the bench from bridge practice:
`bridge_autopilot.py [LACK]`. Its alert numbers, texts and delays are not the emulator's."""

import math
import sys
from functools import reduce
from operator import xor

KP, KI, KD, K, T = 1.6, 0.035, 9.0, 0.25, 10.0
ALERTS = {3015: "GYRO 1 FAILURE", 3024: "OFF COURSE", 3012: "Compass difference"}


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def short(angle):
    return (angle + 180) % 360 - 180


def clip(value, limit):
    return max(-limit, min(limit, value))


class Autopilot:
    def __init__(self, lack):
        self.lack, self.time, self.htc = lack, 0.0, None
        self.heading = self.second = self.setpoint = self.reference = None
        self.heard_at = self.rate = self.speed = self.integral = self.order = self.ramp = 0.0
        self.engaged, self.own, self.turning = True, False, False
        self.alerts, self.silent_until, self.off_since = {}, 0.0, None
        self.said_at = -1.0
        self.estimate = self.estimated_rate = self.bias = 0.0

    def hear(self, line):
        address, *fields = line.strip()[1:].partition("*")[0].split(",")
        match address[2:] if address[0] != "P" else address:
            case "HDT" if address != "HEHDT":
                self.second = float(fields[0])
            case "HDT":
                self.heading, self.heard_at = float(fields[0]), self.time
            case "ROT":
                self.rate = float(fields[0]) / 60
            case "VHW":
                self.speed = float(fields[4]) * 1852 / 3600
            case "HTC":
                self.htc = fields
            case "ACN" if int(fields[2]) in self.alerts:
                if fields[4] == "A" and self.lack != "acknowledge":
                    self.alerts[int(fields[2])] = "A"
                if fields[4] == "S" and self.lack != "silence":
                    self.alerts[int(fields[2])], self.silent_until = "S", self.time + 30
            case "PHILT":
                return self.step(int(fields[1]) / 1000) + sentence(f"PHILA,{fields[0]}")
        return ""

    def step(self, time):
        dt, self.time = time - self.time, time
        lost = time - self.heard_at > 1.5
        self.change_mode(lost)
        limit = 35.0 if self.lack == "rudder-limit" else float(self.htc[5])
        steers = self.engaged or self.lack == "lets-go"
        if steers and not lost:
            self.order = clip(self.steer(dt, limit), limit)
        elif self.lack != "bumpless":
            self.order = self.integral = 0.0
        else:
            self.integral = clip(self.integral + KI * short(self.setpoint - self.heading) * dt, 20)
        if self.lack == "set-heading" and abs(short(self.setpoint - self.heading)) > 18:
            self.own, self.setpoint = "for good", self.heading
        self.watch(lost)
        order = sentence(f"AGROR,{self.order:.2f},A,,V,B") if steers else ""
        return order + self.report(limit)

    def change_mode(self, lost):
        overridden = self.htc[0] == "A" and self.lack != "override"
        wanted = self.htc[3] != "M" and not overridden
        blocked = {"change-over": abs(self.order) > 10, "change-over-in-fault": lost}
        if not (self.engaged and blocked.get(self.lack)):
            if wanted and not self.engaged:
                self.reference, self.ramp = self.heading, 0.0
                self.estimate, self.estimated_rate = self.heading, self.rate
                if self.lack != "present-heading":
                    self.setpoint = self.heading
            self.engaged = wanted
        if self.htc[9] and self.own != "for good":
            self.turning |= self.setpoint is not None and float(self.htc[9]) != self.setpoint
            self.setpoint = float(self.htc[9])

    def steer(self, dt, limit):
        heading, rate = self.observe(dt)
        per_minute = float(self.htc[8] or 0) * (self.lack != "turn-rate")
        radius = float(self.htc[7] or 0) * 1852 * (self.lack != "turn-radius")
        most = math.degrees(self.speed / radius) if radius else per_minute / 60
        if most and self.reference is not None:
            self.ramp += (
                (clip(short(self.setpoint - self.reference) / 12, most) - self.ramp) * dt / 3
            )
            self.reference += self.ramp * dt
        else:
            self.reference, self.ramp = self.setpoint, 0.0
        error = short(self.reference - heading)
        damping = 3.0 if self.lack == "damping" else KD
        order = KP * error + self.integral + damping * (self.ramp - rate) + self.ramp / K
        if abs(order) < limit and self.lack != "integral":
            self.integral += KI * clip(error, 4) * dt
        return order + (4 * math.sin(2 * self.time) if self.lack == "quiet-rudder" else 0.0)

    def observe(self, dt):
        """In waves it trusts its model of the ship more than the compass."""
        surprise = short(self.heading - self.estimate)
        self.estimate += (self.estimated_rate + 0.24 * surprise) * dt
        pushed = K * self.order + self.bias - self.estimated_rate
        self.estimated_rate += (pushed / T + 0.015 * surprise) * dt
        self.bias += 0.008 * surprise * dt
        if "--waves" in sys.argv and self.lack != "wave-filter":
            return self.estimate, self.estimated_rate
        return self.heading, self.rate

    def watch(self, lost):
        error, limit = abs(short(self.setpoint - self.heading)), float(self.htc[6] or 180)
        self.turning &= error > limit / 2
        off = self.engaged and error > limit and not self.turning
        self.off_since = (self.off_since or self.time) if off else None
        differ = self.second is not None and abs(short(self.second - self.heading)) > 20
        standing = {
            3015: lost,
            3024: off and self.time - self.off_since > 20 and self.lack != "off-heading",
            3012: differ and self.lack != "heading-monitor",
        }
        for number, stands in standing.items():
            state = self.alerts.get(number, "N")
            stands |= state != "N" and self.lack == "alarm-ends"
            again = state == "S" and self.time > self.silent_until and self.lack != "sounds-again"
            self.alerts[number] = "N" if not stands else "V" if state == "N" or again else state

    def report(self, limit):
        at_limit = abs(self.order) >= limit and self.lack != "limit-shown"
        mode = "H" if self.engaged else "M"
        said = sentence(f"AGHTD,V,,,{mode},N,,,,,,,,T,{'V' if at_limit else 'A'},A,A,")
        for number, state in self.alerts.items():
            said += sentence(f"AGALF,1,1,0,,A,A,{state},,{number},1,1,0,{ALERTS[number]}")
        if self.time - self.said_at < 1:  # once a second, and not at a change
            return ""
        self.said_at = self.time
        return said


def main(lack=None, *_):
    autopilot = Autopilot(lack)
    for line in sys.stdin:
        if answer := autopilot.hear(line):
            print(answer, end="", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
