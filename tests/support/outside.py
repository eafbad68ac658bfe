"""An autopilot written from docs/nmea.md alone. It imports nothing of `hil`."""

import contextlib
import os
import select
import threading
import tty
from functools import reduce


def sentence(body):
    return b"$%s*%02X\r\n" % (body.encode(), reduce(int.__xor__, body.encode()))


def order_and_echo(order, sequence):
    return sentence(f"AGROR,{order:.3f},A,,V,B") + sentence(f"PHILA,{sequence}")


class OutsideAutopilot:
    """On the far end of a pseudo-terminal. `answer(order, sequence, time)` gives its bytes,
    or `hear(line)` does, for a law of the test's own."""

    def __init__(
        self, answer=lambda order, sequence, time: order_and_echo(order, sequence), hear=None
    ):
        self.master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self.master, False)
        self.port = os.ttyname(self._slave)
        self.lines = []
        self._answer, self._hear, self._running = answer, hear, True
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.unplug()
        self._thread.join()

    def unplug(self):
        self._running = False

    def _serve(self):
        self._last, pending = {}, b""
        while self._running or select.select([self.master], [], [], 0)[0]:
            if select.select([self.master], [], [], 0.02)[0]:
                *lines, pending = (pending + os.read(self.master, 4096)).split(b"\r\n")
                for line in lines:
                    self._take(line.decode())
        os.close(self.master)
        os.close(self._slave)

    def _take(self, line):
        self.lines.append(line)
        if self._hear:
            return self._write(self._hear(line))
        address, *fields = line.partition("*")[0].split(",")
        self._last[address[-3:]] = fields
        if address == "$PHILT" and self._running:
            heading = float(self._last["HDT"][0])
            setpoint = float(self._last["HTC"][9]) if "HTC" in self._last else heading
            error = (setpoint - heading + 180) % 360 - 180
            yaw_rate = float(self._last.get("ROT", [0])[0]) / 60
            order = max(-35, min(35, 2 * error - 14 * yaw_rate))
            self._write(self._answer(order, int(fields[0]), int(fields[1]) / 1000))

    def _write(self, data):
        while data and self._running:
            select.select([], [self.master], [], 0.02)
            with contextlib.suppress(BlockingIOError):
                data = data[os.write(self.master, data) :]
