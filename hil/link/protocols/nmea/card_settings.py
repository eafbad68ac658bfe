"""How the NMEA settings differ with an I/O card: the virtual board, or the bridge."""

from collections.abc import Collection

from hil.base.errors import SettingError, Unperformable
from hil.base.state import Sensor
from hil.link.keys import PYTHON
from hil.link.protocols.budget import overload, too_fast
from hil.link.protocols.interface import STEERING_CHANNEL, Context
from hil.link.protocols.nmea.keys import NmeaKeys
from hil.link.protocols.nmea.pins import BOARDS
from hil.link.protocols.nmea.sentences import TICK
from hil.link.virtual_board import WALL_CLOCK, is_virtual_board, prepare

BRIDGE_BAUD = 115200
BITS_PER_BYTE = 10
CARD_BYTES_PER_TICK = 60  # each way
MAX_BURST_BYTES_S = 3000  # the longest line of other traffic then fits the card's queue
MAX_BOOT_SHARE = 0.9  # of the time to connect


class CardKeys(NmeaKeys, kw_only=True):
    @property
    def steps_device(self) -> bool:
        is_virtual = is_virtual_board(self.command) and WALL_CLOCK not in self.command
        return is_virtual or bool(self.pins and self.command)

    @property
    def uses_card(self) -> bool:
        return self.steps_device or bool(self.pins and self.port_kind != PYTHON)

    @property
    def bench_silences(self) -> Collection[str]:
        """The card answers each tick, whatever the firmware does."""
        has_motor = bool(self.pins and self.pins.has_motor)
        return ("no-echo", *["silence"] * has_motor) if self.uses_card else ()

    def check(self) -> None:
        super().check()
        if not (pins := self.pins):
            return
        pins.check()
        if WALL_CLOCK in self.command:
            raise SettingError("link.command", f"has {WALL_CLOCK}, which has no pins. Remove it.")
        if pins.has_motor and pins.boot_s > MAX_BOOT_SHARE * self.connect_timeout_s:
            raise SettingError("link.pins.boot_s", "needs a longer link.connect_timeout_s.")
        if self.baud not in (None, BRIDGE_BAUD):
            problem = f"is {BRIDGE_BAUD} for the bridge. Give the autopilot's as link.pins.baud."
            raise SettingError("link.baud", problem)
        if not (pins.baud or self.command or self.emulated):
            raise SettingError("link.pins.baud", "is missing. Give the autopilot's baud rate.")

    def adapted_command(self) -> list[str]:
        if self.pins and self.emulated:
            raise SettingError(
                "link.pins",
                "needs a board. For the virtual board, give the firmware's .hex file beside the "
                "configs. For the bridge, give --port.",
            )
        if not is_virtual_board(self.command):
            return []
        command, board = prepare(self.command)
        if self.pins and self.pins.board not in (None, board):
            built_for, wired_for = BOARDS[board].name, BOARDS[str(self.pins.board)].name
            problem = f"is {wired_for}, but the .hex file is for {built_for}."
            raise SettingError("link.pins.board", f"{problem} Give one built for {wired_for}.")
        if self.pins:
            self.pins.check_against(board)
        return command

    def rates_hz(self, context: Context) -> dict[str, float]:
        rates = super().rates_hz(context)
        if self.uses_card:  # which has its own tick
            rates.pop(TICK, None)
            if hz := self.send_hz.get(TICK):
                rates[TICK] = min(hz, context.rate_hz)
        return rates

    def sensor_rates_hz(self, context: Context) -> dict[Sensor, float]:
        on_pin = {"rudder": context.rate_hz} if self.pins and self.pins.potentiometer else {}
        return super().sensor_rates_hz(context) | on_pin

    def check_card(self, context: Context, sent_bytes_s: float) -> None:
        pins = self.pins
        if pins and pins.has_motor:
            if context.channel_names != [STEERING_CHANNEL]:
                raise Unperformable("link.pins", "can drive only a vessel with one rudder.")
            if not (context.drives_motor or pins.pulse):
                problem = 'must be "speed", since link.pins drives a motor.'
                raise SettingError("rudder.drive", problem)
        if pins and pins.baud and (load := sent_bytes_s * BITS_PER_BYTE / pins.baud) > 1:
            raise self.too_fast(overload("The sentences", load, pins.baud), load, context)
        if self.steps_device or self.emulated:
            return
        if context.lockstep:
            problem = 'a board on the bridge runs in real time. Set it to "realtime".'
            raise SettingError("loop.clock", problem)
        if (load := self.line_time_s(sent_bytes_s + CARD_BYTES_PER_TICK * context.rate_hz)) > 1:
            problem = overload("The bridge's sentences", load, BRIDGE_BAUD)
            raise too_fast(problem, load, "loop.rate_hz", context.rate_hz)
