"""An ordinary PID autopilot on NMEA, written apart from the bench: `plain_autopilot.py [FAULT]`."""

import sys
from functools import reduce
from operator import xor

FAULTS = (
    "no-wrap",
    "no-anti-windup",
    "no-integral",
    "trusts-invalid",
    "no-checksum",
    "trusts-stale",
    "hangs",
)
RECKONS = "reckons"  # no fault: with no compass, it keeps its heading from the rate of turn
KP, KI, KD, LIMIT = 2.0, 0.04, 13.0, 35.0
STALE_S = 1.0


def checksum(body):
    return b"%02X" % reduce(xor, body, 0)


def sentence(body):
    return b"$%b*%b\r\n" % (body, checksum(body))


class Autopilot:
    def __init__(self, fault):
        self.fault = fault
        self.heading = self.setpoint = None
        self.rate = self.integral = self.time = self.heading_age = self.rate_age = 0.0

    def hear(self, line):
        body, _, given = line.strip()[1:].partition(b"*")
        if given != checksum(body) and self.fault != "no-checksum":
            return b""
        address, *fields = body.split(b",")
        if address.endswith(b"HDT"):
            usable = fields[0] or self.fault == "trusts-invalid"  # as C's atof reads "" as 0
            self.heading, self.heading_age = float(fields[0] or 0) if usable else None, 0.0
        elif address.endswith(b"ROT"):
            self.rate, self.rate_age = float(fields[0]) / 60 * (fields[1] == b"A"), 0.0
        elif address.endswith(b"HTC"):
            self.setpoint = float(fields[9])
        elif address == b"PHILT":
            order = self.steer(int(fields[1]) / 1000)
            if self.fault == "hangs" and self.heading_age > STALE_S:
                return b""
            return sentence(b"AGROR,%.3f,A,,V,B" % order) + sentence(b"PHILA," + fields[0])
        return b""

    def steer(self, time):
        dt, self.time = time - self.time, time
        self.heading_age += dt
        self.rate_age += dt
        self.rate *= self.rate_age <= STALE_S
        stale = self.heading_age > STALE_S and self.fault not in ("trusts-stale", RECKONS)
        if None in (self.heading, self.setpoint) or stale:
            return 0.0
        if self.fault == RECKONS and self.heading_age > dt:
            self.heading += self.rate * dt
        error = self.setpoint - self.heading
        if self.fault != "no-wrap":
            error = (error + 180) % 360 - 180
        order = KP * error + self.integral - KD * self.rate
        rests = abs(order) >= LIMIT and self.fault != "no-anti-windup"
        if not rests and self.fault != "no-integral":
            self.integral += KI * error * dt
        return max(-LIMIT, min(LIMIT, order))


def main(fault=None):
    assert fault in (None, RECKONS, *FAULTS)
    autopilot = Autopilot(fault)
    for line in sys.stdin.buffer:
        try:
            answer = autopilot.hear(line)
        except (ValueError, IndexError):
            continue
        if answer:
            sys.stdout.buffer.write(answer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
