"""pypilot's control connection, with no I/O: lines of `name=JSON` both ways."""

import json
import math
from contextlib import suppress
from typing import Any

_WATCHED = {
    **dict.fromkeys(("values", "ap.version", "ap.enabled", "servo.controller"), True),
    "ap.heading": 0.25,  # seconds between reports
}


class ControlClient:
    """`unsent` is for pypilot, and `refusals` say which commands it did not take."""

    def __init__(self) -> None:
        self.unsent = _line("watch", _WATCHED)
        self.refusals: list[str] = []
        self.values: dict[str, Any] = {}
        self.awaited = "answered on its control port"  # what it has yet to do, as it starts
        self._limits: dict[str, dict[str, Any]] = {}
        self._unread, self._setpoint_deg = b"", math.nan

    def receive(self, data: bytes) -> None:
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            name, _, text = line.decode(errors="replace").partition("=")
            if name == "error":
                self.refusals.append(text)
            with suppress(ValueError):
                if name == "values":
                    self._limits |= json.loads(text)
                else:
                    self.values[name] = json.loads(text)
        if self.awaited and "ap.enabled" in self.values:
            self.awaited = ""
            if self.values.get("ap.heading", False) is False:
                self.awaited = "read the IMU"
            elif self.values.get("servo.controller", "none") == "none":
                self.awaited = "found the motor controller"

    @property
    def is_ready(self) -> bool:
        return not self.awaited

    def steer(self, setpoint_deg: float) -> None:
        """It is passed on when it changes, and after pypilot has been engaged."""
        if setpoint_deg != self._setpoint_deg:
            self._setpoint_deg = setpoint_deg
            self.unsent += _line("ap.heading_command", setpoint_deg)

    def command(self, line: str, heading_deg: float) -> None:
        """A line that `parse_command` takes. pypilot itself would drop a value that is out of
        range, and say nothing."""
        name, value = parse_command(line)
        limits = self._limits.get(name, {})
        if "choices" in limits and value not in limits["choices"]:
            self.refusals.append(f"{line} is not one of {limits['choices']}")
        elif "min" in limits and not (
            isinstance(value, int | float) and limits["min"] <= value <= limits["max"]
        ):
            self.refusals.append(f"{line} is not from {limits['min']} to {limits['max']}")
        else:
            engages = name == "ap.enabled" and value and not self.values["ap.enabled"]
            if engages and not math.isnan(heading_deg):  # as its own keypads do
                self.unsent += _line("ap.heading_command", heading_deg)
                self._setpoint_deg = math.nan
            self.unsent += _line(name, value)


def parse_command(line: str) -> tuple[str, Any]:
    """Raises `ValueError`."""
    name, text = line.split("=", 1)
    return name.strip(), json.loads(text)


def _line(name: str, value: object) -> bytes:
    return f"{name}={json.dumps(value)}\n".encode()
