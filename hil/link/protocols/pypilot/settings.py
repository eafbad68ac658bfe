"""The link to pypilot: fixed lines of the text protocol, to an adapter that starts it."""

import os
import sys
from pathlib import Path

from msgspec import field

from hil.base.errors import SettingError, Unperformable
from hil.base.text import escape_bytes
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.keys import LOOPBACK, PYTHON
from hil.link.protocols.interface import STEERING_CHANNEL, BenchSide, Context, OneMessage
from hil.link.protocols.pypilot.control import parse_command
from hil.link.protocols.pypilot.home import SETTINGS_FILE, settings_file
from hil.link.protocols.pypilot.program import python_and_script
from hil.link.protocols.text.bench import TextBench
from hil.link.protocols.text.settings import TextSettings
from hil.link.settings import NoOrderCause

REFUSED, STARTING = "refused: ", "has not yet "

_STATE = (
    "heading={heading} yaw_rate={yaw_rate} rudder={rudder} setpoint={setpoint:.1f} "
    "current={motor_current:.2f} roll={roll},{roll_rate} pitch={pitch},{pitch_rate} "
    "own={own_heading} valid={heading_valid},{rudder_valid}*{checksum}"
)
_ORDER = "motor={rudder} engaged={engaged}"
_SIGNALS = {"own_heading": 0.0}
_FIXED = {"send": _STATE, "order": _ORDER, "scale": {}, "signals": _SIGNALS, "reports": []}
_CARRIED = {"heading", "rudder", "motion", "validity"}


class PypilotSettings(TextSettings, kw_only=True):
    """[pypilot](pypilot.md), which the bench starts by `link.command`. Start from the preset."""

    display_name = "pypilot's motor link"

    protocol: str = "pypilot"
    command: list[str] = field(default_factory=lambda: ["pypilot"])
    send: str | list[str] = _STATE
    order: str | list[str] = _ORDER
    signals: dict[str, float] = field(default_factory=_SIGNALS.copy)
    settings_from: str = ""
    """A `.pypilot` folder or a `pypilot.conf` file. pypilot runs with a copy of it. If not given,
    it starts with its defaults."""

    def check(self) -> None:
        for key, fixed in _FIXED.items():
            if getattr(self, key) != fixed:
                raise SettingError(f"link.{key}", "cannot be changed for pypilot. Remove it.")
        super().check()
        if self.port_kind not in (LOOPBACK, PYTHON):
            problem = "cannot be used: pypilot runs on this computer. Name it in link.command."
            raise SettingError("link.port", problem)
        if self.setpoint != "bench":
            raise SettingError("link.setpoint", 'must be "bench" for pypilot. Remove it.')

    def check_trial(self, context: Context) -> None:
        if context.lockstep:
            problem = 'pypilot runs on the wall clock. Set it to "realtime".'
            raise SettingError("loop.clock", problem)
        if context.channel_names != [STEERING_CHANNEL]:
            raise Unperformable("link.protocol", "pypilot can steer only with one rudder.")
        if not context.drives_motor:
            raise SettingError("rudder.drive", 'pypilot drives a motor. Set it to "speed".')
        if "yaw_rate" in context.needs:
            problem = (
                "pypilot's IMU gives both heading and yaw rate, so the rate cannot fail alone."
            )
            raise Unperformable("link.protocol", problem)
        if missing := sorted(context.needs - _CARRIED):
            problem = f"pypilot gets only its IMU and rudder, and this trial needs {missing[0]}."
            raise Unperformable("link.protocol", problem)
        super().check_trial(context)

    def check_message(self, key: str, message: OneMessage) -> None:
        super().check_message(key, message)
        try:
            parse_command(str(message))
        except ValueError:
            example = """such as 'servo.period=0.3' or 'ap.pilot="basic"'"""
            problem = f"{message!r} is not a pypilot command. Write name=JSON, {example}."
            raise SettingError(key, problem) from None

    def explain_no_order(self, heard: bytes, inbox: Inbox) -> NoOrderCause | None:
        last = escape_bytes(heard.strip().rpartition(b"\n")[2])
        if not last.startswith(STARTING):
            return None
        text = (
            f"pypilot runs, but {last}. Its output is in a trial's command.log. On a slow "
            "computer, raise link.connect_timeout_s."
        )
        return NoOrderCause("not-ready", [text])

    def adapted_command(self) -> list[str]:
        if not self.command:
            return []
        if sys.platform != "linux":
            raise SettingError("link.protocol", "pypilot runs only on Linux.")
        python_and_script(self.command)
        file = settings_file(self.settings_from)
        if self.settings_from and not (file.is_file() and os.access(file, os.R_OK)):
            problem = f"{file} cannot be read. Give the folder that holds {SETTINGS_FILE}."
            raise SettingError("link.settings_from", problem)
        root = str(Path(__file__).parents[4])  # so that it also runs from a checkout
        code = f"import sys; sys.path.insert(0, {root!r}); from {__package__} import adapter"
        python = [sys.executable, "-P", "-c", f"{code}; adapter.main()"]
        return [*python, self.settings_from, *self.command]

    def bench_side(self, context: Context, inbox: Inbox, faults: LinkFaults) -> BenchSide:
        return PypilotBench(self, context, inbox, faults)


class PypilotBench(TextBench):
    def _take_line(self, line: bytes) -> None:
        if line.startswith(REFUSED.encode()):
            why = escape_bytes(line[len(REFUSED) :][:200])
            self._inbox.misinformed(
                f"pypilot refused a command ({why}). Correct link.at_start or the event."
            )
        super()._take_line(line)
