"""The program between the bench and pypilot. The bench's lines are on standard input and output."""

import math
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from hil.base.system import STOP_SIGNALS
from hil.base.units import DEG
from hil.link.ports.terminal import PseudoTerminal
from hil.link.protocols.pypilot import launcher
from hil.link.protocols.pypilot.control import ControlClient
from hil.link.protocols.pypilot.controller import MotorController
from hil.link.protocols.pypilot.home import make_home
from hil.link.protocols.pypilot.program import python_and_script
from hil.link.protocols.pypilot.settings import REFUSED, STARTING, PypilotSettings
from hil.link.protocols.text.lines import LineReader

POLL_S = 0.1
READ_BYTES = 65536


class Adapter:
    def __init__(self, terminal: PseudoTerminal, to_launcher: socket.socket) -> None:
        self._terminal, self._to_launcher = terminal, to_launcher
        self._motor, self._client, self._reader = MotorController(), ControlClient(), LineReader()
        settings = PypilotSettings()
        (self._state_line,) = settings.send_formats(settings.send)
        (self._order_line,) = settings.order_formats(settings.order)
        self._control: socket.socket | None = None
        self._control_port, self._heading_deg, self._awaited = 0, math.nan, ""
        self._reported: tuple[int, float] | None = None

    def serve(self) -> bool:
        """Wait once. False when the bench has gone."""
        control = (self._control or self._to_launcher).fileno()
        ready = select.select([0, control, *self._terminal.waitables()], [], [], POLL_S)[0]
        if 0 in ready:
            if not (data := os.read(0, READ_BYTES)):
                return False
            for line in filter(None, self._reader.feed(data)):
                self._take(line)
        if packets := self._terminal.read(READ_BYTES):
            self._terminal.write(self._motor.receive(packets, time.monotonic()))
        with suppress(OSError):  # it is not yet listening, or is about to end
            self._serve_control(control in ready)
        if self._client.is_ready:
            self._report()
        elif self._awaited != self._client.awaited:
            self._awaited = self._client.awaited
            os.write(1, f"{STARTING}{self._awaited}\n".encode())
        return True

    def _serve_control(self, is_readable: bool) -> None:
        client = self._client
        if not self._control:
            self._control_port = self._control_port or int(self._to_launcher.recv(16))
            self._control = socket.create_connection(("127.0.0.1", self._control_port))
            self._control.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._control.setblocking(False)
            return
        if is_readable:
            client.receive(self._control.recv(READ_BYTES))
        if client.unsent:
            client.unsent = client.unsent[self._control.send(client.unsent) :]

    def _take(self, line: bytes) -> None:
        if state := self._state_line.parse(line):
            self._sense(state)
        elif self._client.is_ready:
            with suppress(ValueError):  # a state that a link fault has corrupted
                self._client.command(line.decode(), self._heading_deg)

    def _sense(self, state: dict[str, float]) -> None:
        heading, rudder = (
            state[name] if state[f"{name}_valid"] else math.nan for name in ("heading", "rudder")
        )
        self._heading_deg = heading
        rates = state["roll_rate"], state["pitch_rate"], state["yaw_rate"]
        sample = (each * DEG for each in (state["roll"], state["pitch"], heading, *rates))
        with suppress(OSError):  # its IMU process is not yet reading
            self._to_launcher.send(launcher.IMU_SAMPLE.pack(*sample))
        self._motor.sense(rudder, state["motor_current"], time.monotonic())
        if self._client.is_ready and not state["own_heading"]:
            self._client.steer(state["setpoint"])

    def _report(self) -> None:
        """An order for each of pypilot's commands, so that the bench sees it fall silent."""
        client, motor = self._client, self._motor
        lines = [f"{REFUSED}{refusal}".encode() for refusal in client.refusals]
        client.refusals.clear()
        if self._reported is None:
            lines.append(str(client.values.get("ap.version")).encode())
        if self._reported != (motor.commands, motor.speed):
            self._reported = motor.commands, motor.speed
            order = {"rudder": motor.speed, "engaged": bool(client.values["ap.enabled"])}
            lines.append(self._order_line.print(order))
        if lines:
            os.write(1, b"\n".join([*lines, b""]))


def main() -> None:
    """The arguments are `link.settings_from`, and then `link.command`."""
    owners_settings, *command = sys.argv[1:]
    python, script = python_and_script(command)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(prefix="hil-pypilot-", ignore_cleanup_errors=True)
        home = Path(stack.enter_context(folder)).resolve()
        terminal = stack.enter_context(closing(PseudoTerminal()))
        make_home(home, terminal.address, owners_settings)
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
        ours.setblocking(False)
        arguments = launcher.__file__, str(home), terminal.address, str(theirs.fileno())
        pypilot = subprocess.Popen(
            [*python, *arguments, *script],
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            pass_fds=[theirs.fileno()],
        )
        stack.callback(pypilot.kill)
        adapter = Adapter(terminal, ours)
        while (status := pypilot.poll()) is None:
            if not adapter.serve():
                return
    # pypilot ends by SIGINT when one of its processes dies, and that is no request to stop.
    if status < 0 and -status not in STOP_SIGNALS:
        signal.raise_signal(-status)
    sys.exit(status if status >= 0 else 1)
