"""Speaks to an I/O card as docs/bridge.md says, with none of the bench's code."""

import subprocess
from functools import reduce
from operator import xor

WIRES = ("speed", "starboard", "port", "clutch", "end_starboard", "end_port", "rudder", "current")


def sentence(*fields):
    body = ",".join(map(str, fields)).encode()
    return b"$%b*%02X\r\n" % (body, reduce(xor, body))


class Card:
    """Its autopilot is the stand-in sketch, which has booted when this is entered."""

    def __init__(self, command):
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.lines, self.inputs = [], (0, 0, 0)

    def __enter__(self):
        self.wire()
        for _ in range(7):
            self.run(0.5)
        return self

    def __exit__(self, *_):
        self._process.communicate()

    def send(self, *fields):
        self._process.stdin.write(sentence(*fields))

    def wire(self, active_low=0, **pins):
        self.send("PHILW", 9600, 0, 1000, active_low, *(pins.get(wire, 255) for wire in WIRES))

    def run(self, seconds):
        """The report's flags, pulse width, and the share of time for each set of active wires."""
        self.send("PHILP", 1, round(seconds * 1e6), *self.inputs)
        self._process.stdin.flush()
        while not (line := self._process.stdout.readline().decode()).startswith("$PHILM"):
            assert line, "the card has gone"
            self.lines.append(line.strip())
        _, flags, pulse_us, *pairs = map(int, line[7 : line.index("*")].split(","))
        times = dict(zip(pairs[::2], pairs[1::2], strict=True))
        return flags, pulse_us, {state: time / sum(times.values()) for state, time in times.items()}

    def ask(self, what, pin=0, value=0):
        self.lines.clear()
        self.send("PTEST", what, pin, value)
        self.run(0.06)
        self.run(0.02)  # the bridge reports as a step begins
        (answer,) = (line for line in self.lines if line.startswith("$PTEST"))
        return int(answer[7 : answer.index("*")])
