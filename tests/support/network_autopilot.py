"""An autopilot on a socket, written from the docs alone. It imports nothing of `hil`."""

import re
import select
import socket
import threading
from contextlib import suppress

from tests.support.outside import sentence


def steer(heading, setpoint, yaw_rate):
    return max(-35, min(35, 2 * ((setpoint - heading + 180) % 360 - 180) - 14 * yaw_rate))


class NmeaLaw:
    def __init__(self):
        self._last = {}

    def __call__(self, line):
        address, *fields = re.split("[,*]", line)
        last = self._last
        last[address[-3:]] = fields
        if address != "$PHILT" or not last.keys() >= {"HDT", "HTC", "ROT"}:
            return []
        order = steer(float(last["HDT"][0]), float(last["HTC"][9]), float(last["ROT"][0]) / 60)
        return [sentence(f"AGROR,{order:.3f},A,,V,B"), sentence(f"PHILA,{fields[0]}")]


TEXT_LINK = {
    "protocol": "text",
    "send": "{heading} {setpoint} {yaw_rate} {sequence}",
    "order": "R {rudder} {echo}",
}


def text_law(line):
    *readings, sequence = line.split()
    return [f"R {steer(*map(float, readings)):.3f} {sequence}\r\n".encode()]


class NetworkAutopilot:
    """It waits on a UDP port of its own, or `calls` a port of the bench's by `scheme`.

    `pack` turns the lines of an answer into the pieces that are sent.
    """

    def __init__(self, law, pack=lambda lines: lines, scheme="udp", calls=None):
        self._law, self._pack, self._calls, self._running = law, pack, calls, True
        self._kind = socket.SOCK_DGRAM if scheme == "udp" else socket.SOCK_STREAM
        self._socket = socket.socket(type=self._kind)
        self._socket.bind(("127.0.0.1", 0))
        self.port = f"{scheme}://127.0.0.1:{calls or self._socket.getsockname()[1]}"
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        self._socket.close()

    def _serve(self):
        pending, heard = b"", False
        while self._running:
            with suppress(OSError):
                if self._calls and not heard:
                    self._call()
                if not select.select([self._socket], [], [], 0.05)[0]:
                    continue
                data, sender = self._socket.recvfrom(65536)
                if not data:
                    return
                heard, (*lines, pending) = True, (pending + data).split(b"\n")
                for answer in filter(None, (self._law(line.decode()) for line in lines)):
                    for piece in self._pack(answer):
                        self._send(piece, sender)

    def _send(self, piece, to):
        return self._socket.sendto(piece, to) if to else self._socket.sendall(piece)

    def _call(self):
        bench = ("127.0.0.1", self._calls)
        if self._kind == socket.SOCK_DGRAM:
            self._socket.sendto(b"hello", bench)
            return
        while self._running:
            self._socket.close()
            with suppress(ConnectionRefusedError):
                self._socket = socket.create_connection(bench)
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._calls = None
                return
            threading.Event().wait(0.02)
