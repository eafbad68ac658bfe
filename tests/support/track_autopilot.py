"""Track control on NMEA, written apart from the bench: `track_autopilot.py DESIGN [LACK]`.

The design `own` plans its arcs from WPL, RTE and HTC's radius, and steers by RMC. The design `apb`
steers by APB. The design `bearing` has no track control, and holds the heading that APB gives.
Their alert numbers, texts and delays are not the emulator's.
"""

import cmath
import math
import sys
from functools import reduce
from operator import xor

KP, KI, KD, LEAD_S, LOOKAHEAD_M = 1.6, 0.01, 7.0, 8.0, 170.0
KNOT, MILE = 1852 / 3600, 1852
ALERTS = {
    "warning": (3037, "Early course change"),
    "wheel-over": (3038, "Actual course change"),
    "position-monitor": (3012, "POSN MONITOR"),
    "heading-monitor": (3013, "Compass difference"),
    "heading-alarm": (3015, "GYRO 1 FAILURE"),
    "position-alarm": (3016, "No position"),
    "cross-track": (3024, "XTE limit"),
    "course-difference": (3025, "Course difference"),
    "low-speed": (3065, "LOW SPEED"),
}


def sentence(body):
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def short(angle):
    return (angle + 180) % 360 - 180


def bearing(way):
    return math.degrees(cmath.phase(way))


def point(lat, _, lon, __):
    """North + east·j, near 56° N 3° E."""
    north, east = (float(each) // 100 + float(each) % 100 / 60 for each in (lat, lon))
    return complex((north - 56) * 111_342, (east - 3) * 62_393)


class Autopilot:
    def __init__(self, design, lack):
        self.design, self.lack, self.time = design, lack, 0.0
        self.heading = self.rate = self.integral = self.crab = self.wanted = self.radius = 0.0
        self.heading_at = self.fix_at = 0.0
        self.second_heading = self.second_fix = self.log = self.first_speed = None
        self.places, self.names, self.leg, self.since = {}, [], 0, {}
        self.alerts, self.confirmed = dict.fromkeys(ALERTS, "N"), False

    def hear(self, line):
        address, *fields = line.strip()[1:].partition("*")[0].split(",")
        match address:
            case "HEHDT" if fields[0] or self.lack == "heading-flag":
                self.heading, self.heading_at = float(fields[0] or 0), self.time
            case "HNHDT":
                self.second_heading = float(fields[0])
            case "TIROT":
                self.rate = float(fields[0]) / 60
            case "VWVBW":
                self.log = float(fields[0])
            case "GPRMC" if fields[1] == "A" or self.lack == "position-flag":
                self.fix, self.fix_at = point(*fields[2:6]), self.time
                self.speed, self.course = float(fields[6]) * KNOT, float(fields[7])
            case "GLRMC":
                self.second_fix = point(*fields[2:6])
            case "GPAPB":
                self.apb = fields
            case "GPWPL":
                self.places[fields[4]] = point(*fields[:4])
            case "GPRTE":
                self.names += [name for name in fields[4:] if name not in self.names]
            case "INHTC":
                self.htc, self.radius = fields, float(fields[7] or 0) * MILE or self.radius
            case "PHILT":
                return self.step(int(fields[1]) / 1000) + sentence(f"PHILA,{fields[0]}")
            case _ if address.endswith("ACN"):
                self.confirmed = True
        return ""

    def locate(self):
        """Cross-track error, the track's bearing here and a little ahead, and the distance to the
        wheel-over line."""
        if len(self.names) < 2:  # a route with no turns has no RTE
            return *self.by_apb(), math.inf
        start, end, *later = (self.places[name] for name in self.names[self.leg :])
        way = (end - start) / abs(end - start)
        here, course = (self.fix - end) / way, bearing(way)
        turn = short(bearing(later[0] - end) - course) if later else 0.0
        if not turn or (self.lack == "unconfirmed" and not self.confirmed):
            return here.imag, course, course, math.inf
        side, radius = math.copysign(1, turn), self.radius * (self.lack != "arcs") + 1
        here += radius * math.tan(math.radians(abs(turn)) / 2)
        outward = (here - 1j * side * radius) / (-1j * side)
        run = here.real if here.real < 0 else side * cmath.phase(outward) * radius
        off = here.imag if here.real < 0 else side * (radius - abs(outward))
        turned, ahead = (
            side * min(max(math.degrees((run + lead) / radius), 0), abs(turn))
            for lead in (0, LEAD_S * self.speed)
        )
        if self.confirmed and self.lack == "wheel-over-line":  # it turns at once
            return 0.0, course + turn, course + turn, math.inf
        self.leg += turned == turn
        return off, course + turned, course + ahead, -run

    def by_apb(self):
        off = float(self.apb[2]) * MILE * (1 if self.apb[3] == "L" else -1)
        return off, float(self.apb[12]), float(self.apb[12])

    def step(self, time):
        dt, self.time = time - self.time, time
        off, track, ahead, to_wheel_over = self.locate()
        if self.design == "apb":
            off, track, ahead = self.by_apb()
        no_heading, no_fix = time - self.heading_at > 3, time - self.fix_at > 0.5
        if not no_fix:
            drift = short(self.course - self.heading) * (self.lack != "current")
            self.crab += (drift - self.crab) * dt / 15
            self.wanted = ahead - math.degrees(math.atan(off / LOOKAHEAD_M)) - self.crab
        if self.design == "bearing":
            self.wanted = self.by_apb()[1]
        error = short(self.wanted - self.heading)
        self.integral += KI * max(-3, min(error, 3)) * dt
        order = (
            KP * error + self.integral - KD * self.rate + self.turn_for_first_speed(ahead, track)
        )
        if no_heading or (no_fix and self.lack == "reckoning"):
            order = 0.0
        self.watch(off, track, to_wheel_over / self.speed, no_heading, time - self.fix_at > 20)
        return sentence(f"AGROR,{max(-35, min(order, 35)):.2f},A,,V,B") + self.report(dt)

    def turn_for_first_speed(self, ahead, track):
        """The rudder too much, if it takes its rate of turn from a speed that no longer holds."""
        self.first_speed = self.first_speed if self.time > 1 else self.speed
        if self.lack != "speed" or ahead == track:
            return 0.0
        excess = math.degrees((self.first_speed - self.speed) / self.radius)
        return math.copysign(excess * (KD + 4) * 3, ahead - track)

    def watch(self, off, track, to_wheel_over_s, no_heading, no_fix):
        warning_s = {"warning-in-time": 50, "warning-when-due": 1e6}.get(self.lack, 180)
        second_heading = self.heading if self.second_heading is None else self.second_heading
        conditions = {
            "warning": (0 < to_wheel_over_s < warning_s, 0),
            "wheel-over": (-10 < to_wheel_over_s < 0, 0),
            "position-monitor": (abs((self.second_fix or self.fix) - self.fix) > 0.25 * MILE, 10),
            "heading-monitor": (abs(short(second_heading - self.heading)) > 20, 10),
            "heading-alarm": (no_heading, 5),
            "position-alarm": (no_fix, 0),
            "cross-track": (abs(off) > float(self.htc[10] or 9) * MILE, 15),
            "course-difference": (abs(short(track - self.heading)) > float(self.htc[6] or 180), 20),
            "low-speed": (self.log is not None and self.log < 2, 30),
        }
        for name, (holds, delay_s) in conditions.items():
            self.since[name] = self.since.get(name, self.time) if holds else self.time
            stands = holds and self.time - self.since[name] >= delay_s and self.lack != name
            self.alerts[name] = "V" if stands else "N"

    def report(self, dt):
        if self.time and int(self.time) == int(self.time - dt):  # once a second
            return ""
        gave_up = self.time - self.fix_at > 590 and self.lack != "leaving"
        said = sentence(f"AGHTD,V,,,{'S' if gave_up else 'T'},N,,,,,,,,T,A,A,A,")
        for name, (number, text) in ALERTS.items():
            said += sentence(f"AGALF,1,1,0,,A,A,{self.alerts[name]},,{number},1,1,0,{text}")
        return said


def main(design, lack=None):
    autopilot = Autopilot(design, lack)
    for line in sys.stdin:
        if answer := autopilot.hear(line):
            print(answer, end="", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
