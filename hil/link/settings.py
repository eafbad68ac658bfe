"""The `[link]` keys that every protocol has, and what a protocol's settings class provides."""

import math
from collections.abc import Callable, Collection, Hashable, Sequence
from typing import Annotated, ClassVar, Literal, NamedTuple

from msgspec import Meta, field

from hil.base.bridge import OPERATOR_SIGNALS
from hil.base.errors import SettingError, Unperformable
from hil.base.settings import NotNegative, Positive, Settings
from hil.base.state import SENSORS, Sensor
from hil.link.commands import CommandSettings, may_be_one_key, share_a_key
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.protocols.interface import BenchSide, Context, DeviceSide, OneMessage, Pilot
from hil.link.states import StatePattern, States, check_states
from hil.link.virtual_board import VIRTUAL_BOARD, WALL_CLOCK, is_firmware, is_virtual_board, prepare

LOOPBACK = "loopback"
PYTHON = "python"  # the scheme of the port of an autopilot that is a function
DEFAULT_BAUD = 115200

Baud = Annotated[int, Meta(ge=50, le=2_000_000_000)]


class Rounding(NamedTuple):
    """The last digit of what a link carries."""

    angle_deg: float  # of the heading, the set-point, the rudder, and the order in its own unit
    rate_deg_s: float


class NoOrderCause(NamedTuple):
    """Why no valid order came."""

    code: str
    sentences: Sequence[str]


class LinkSettings(Settings, kw_only=True):
    """Keys that every protocol has."""

    display_name: ClassVar[str] = ""  # for messages; the value of `protocol` if empty
    # What the protocol usually runs on. The loopback uses the same kind of port.
    transport: ClassVar[Literal["serial", "tcp", "can"]] = "serial"
    binary: ClassVar[bool] = False  # whether the wire log shows its bytes in hex

    protocol: str = "nmea"
    """The protocol. A layer that changes it drops the keys that the new one lacks."""
    port: str = LOOPBACK
    """`loopback` for the built-in emulator, a serial device, `usb:SERIAL_NUMBER`,
    `tcp://HOST:PORT` or `udp://HOST:PORT`."""
    listen: bool = False
    """The autopilot speaks first. A `tcp://` or `udp://` port is then the address that the bench
    listens on, and it answers to where the autopilot spoke from."""
    baud: Baud | None = None
    """115200 on a serial device. The loopback is paced, in real time, only when this is set."""
    parity: Literal["none", "even", "odd"] = "none"
    """Parity of a serial line, which always has 8 data bits."""
    stop_bits: Literal[1, 2] = 1
    """Stop bits of a serial line."""
    order_port: str | None = None
    """The port that orders come in on, for an autopilot that listens on one and speaks on another.
    As `udp://HOST:PORT` it is the address that the bench listens on."""
    order_baud: Baud | None = None
    """Baud rate of `order_port`; that of `port` if not given."""
    command: list[str] = []
    """A program to start as the autopilot, with its arguments and no shell. `{port}` stands for
    its port; without that it speaks on standard input and output."""
    reset: Literal["none", "dtr"] | list[str] = "none"
    """Reset the board first: `dtr` pulses that line, and a list is a program to run, in which
    `{port}` stands for the device."""
    connect_timeout_s: Positive = 20.0
    """How long to wait for the port to appear and for the first valid order."""
    boot_quiet_s: NotNegative = 10.0
    """How long to send nothing to an autopilot that has not answered, so that a bootloader gives
    up. With 0 the bench never pauses."""
    timeout_s: NotNegative = 3.0
    """Longest gap between valid orders; 0 for pilots that speak only on a change."""
    clock: Literal["check", "ship"] = "check"
    """Lockstep needs an autopilot that keeps ship time, and the bench checks that after the trial.
    `ship` vouches for it instead, and the report says so."""
    version_line: str = ""
    """A pattern for the line that names the firmware. The trial records the first such line."""
    banner: str = ""
    """A pattern for a line that the board sends only as it starts, and so shows a restart. If not
    given, the bench goes by what came before the first order."""
    on_restart: Literal["fail", "note"] = "fail"
    """A restart during the trial is a FAIL. With `note` it is only told, for a trial that restarts
    the board on purpose."""
    invert_rudder: bool = False
    """The autopilot counts port rudder as positive, in its orders and in the feedback."""
    start: Literal["order", "engaged", "enter"] = "order"
    """Start at the first valid order, when the autopilot says that it is engaged, or on Enter."""
    start_timeout_s: Positive = 300.0
    """How long to wait for a person to engage the autopilot or press Enter."""
    setpoint: Literal["bench", "keys", "pilot", "person"] = "bench"
    """Who gives the autopilot its set-point. With `keys` the bench presses `link.commands.keys`.
    With `person` it prompts for each change; with `pilot` also, and it judges by the set-point
    that the autopilot reports."""
    commands: CommandSettings = field(default_factory=CommandSettings)
    states: dict[str, StatePattern] = {}
    """States that the autopilot shows in its maker's own way, by name, such as `engaged`. The
    loopback ignores them."""
    alerts: dict[str, list[int | str]] = {}
    """Names for the autopilot's alerts, each with their numbers or text to find in them, such as
    `{ off_heading = [3024, "COURSE DEV"] }`. The state is then `alert_off_heading`."""
    reaction_allowance_s: NotNegative | None = None
    """Added to each limit on `reaction_s` and `clear_s`, for an autopilot that reports seldom.
    If not given: 10 when a person works its keypad, and otherwise 0."""

    def __post_init__(self) -> None:
        if len(self.command) == 1 and is_firmware(self.command[0]):
            self.command = [VIRTUAL_BOARD, *self.command]
        self.states = {name.lower(): pattern for name, pattern in self.states.items()}
        self.alerts = {name.lower(): marks for name, marks in self.alerts.items()}

    def check(self) -> None:
        if self.port.lower() == LOOPBACK:
            self.port = LOOPBACK
        for key in ("version_line", "banner"):
            if (pattern := getattr(self, key)) and self.transport == "can":
                raise SettingError(f"link.{key}", "is for lines of text, and a CAN bus has none.")
            if pattern and not (
                pattern.isascii() and pattern.isprintable() and pattern.strip("*? ")
            ):
                raise SettingError(f"link.{key}", "must hold some of the line's text, in ASCII.")
        for key in ("port", "order_port"):
            if getattr(self, key) == "":
                raise SettingError(f"link.{key}", "is empty. Name a port; `hil ports` lists them.")
        self.commands.check()
        opening_and_closing = [*getattr(self, "at_start", ()), *getattr(self, "at_end", ())]
        for key, message in self.commands.each():
            self.check_message(key, message)
            switches_mode = key.endswith(("engage", "standby")) and self.commands.may_toggle
            if switches_mode and share_a_key([message], opening_and_closing):
                problem = "may toggle the mode, so take it out of link.at_start and link.at_end."
                raise SettingError(key, problem)
        if self.setpoint == "keys" and not self.commands.keys:
            raise SettingError("link.setpoint", "is keys. Give them in link.commands.keys.")
        if is_virtual_board(self.command) and not (self.steps_device or WALL_CLOCK in self.command):
            problem = f'{self.protocol} cannot carry the virtual board\'s time. Add "{WALL_CLOCK}".'
            raise SettingError("link.command", problem)
        check_states(self.states, self.alerts, self.received_signals())

    def check_safe_to_run(self) -> None:
        """Apart from `check`, since a stored trial with such a wiring must still open."""
        opening, closing = getattr(self, "at_start", ()), getattr(self, "at_end", ())
        if not self.emulated and may_be_one_key(opening, closing):
            raise SettingError(
                "link.at_end",
                "repeats a command of link.at_start. If that toggles the mode, it could engage the "
                "gear after the trial. Give what engages as link.commands.engage, and what "
                "disengages as link.commands.standby.",
            )

    @property
    def commands_in_use(self) -> CommandSettings:
        return CommandSettings() if self.emulated else self.commands

    @property
    def needs_person(self) -> bool:
        return self.setpoint in ("person", "pilot")

    @property
    def sends_setpoint(self) -> bool:
        """As a number. The emulator has no keys."""
        return self.setpoint == "bench" or (self.setpoint == "keys" and self.emulated)

    @property
    def emulated(self) -> bool:
        return self.port == LOOPBACK and not self.command

    @property
    def is_stream(self) -> bool:
        """Whether a frame may go out in pieces."""
        return not self.port.lower().startswith("udp://")

    @property
    def rudder_sign(self) -> int:
        return -1 if self.invert_rudder else 1

    @property
    def character_bits(self) -> int:
        return 1 + 8 + (self.parity != "none") + self.stop_bits

    @property
    def line_baud(self) -> int | None:
        """The baud rate that bounds the traffic on `port`, if there is one."""
        return self._baud_on(self.port, self.baud)

    @property
    def order_line_baud(self) -> int | None:
        """The same for the line that orders come in on."""
        return self._baud_on(self.order_port or self.port, self.order_baud or self.baud)

    def line_time_s(self, size: float, of_orders: bool = False) -> float:
        """How long this many bytes take on `port`, or on the orders' line; 0 with no baud rate."""
        baud = self.order_line_baud if of_orders else self.line_baud
        return size * self.character_bits / (baud or math.inf)

    def new_inbox(self, context: Context, faults: LinkFaults) -> Inbox:
        states = States({} if self.emulated else self.states, self.alerts)
        if self.emulated and "engaged" in self.states:  # it cannot say so in the maker's way
            states.report("engaged", True)
        signals = self.received_signals()
        return Inbox(context, faults, signals, self.rudder_sign, self.timeout_s, states)

    def _baud_on(self, port: str, baud: int | None) -> int | None:
        if self.transport != "serial" or "://" in port:
            return None
        return baud if port == LOOPBACK else baud or DEFAULT_BAUD

    # The rest is for each protocol to provide.

    @property
    def listens(self) -> bool:
        """Whether the device opens the connection, and the bench waits for it."""
        return self.listen

    @property
    def steps_device(self) -> bool:
        """Whether the autopilot is on a virtual board, whose time passes only with the ship's."""
        return False

    @property
    def own_silences(self) -> Collection[str]:
        """The codes of those silences that are the bench's, and say nothing of the autopilot."""
        return ()

    @property
    def rounding(self) -> Rounding | None:
        """For a protocol whose default settings carry the state and the order in every tick, and
        only round them. Sweeps can then leave the link out."""
        return None

    @classmethod
    def recognises(cls, heard: bytes) -> bool | None:
        """Whether the latest input is in this protocol. None if its bytes cannot show that."""
        return None

    def explain_no_order(self, heard: bytes, inbox: Inbox) -> NoOrderCause | None:
        """Why this input holds no order, if the protocol knows more than its rejects say."""
        return None

    def line_classifier(self, context: Context) -> Callable[[bytes], Hashable] | None:
        """For a protocol of lines: a function that gives a line's kind, or None if it is no
        message. With it, a UDP datagram needs no line end."""
        return None

    def adapted_command(self) -> list[str]:
        """For a protocol that runs `command` behind a program of the bench's own: what is started
        in its place. Raises `SettingError` if something that it needs is missing."""
        return prepare(self.command)[0] if is_virtual_board(self.command) else []

    def check_trial(self, context: Context) -> None:
        """Raise `Unperformable` if this wiring cannot carry what the trial needs, and in real
        time `SettingError` if its traffic cannot fit the baud rate."""

    def omissions(self, context: Context) -> list[str]:
        """Sentences on what this wiring keeps from the autopilot, and most pilots need."""
        return []

    def latest_time_s(self, context: Context) -> float:
        """The highest ship time that the wire can carry; 0 if it carries none."""
        return 0.0

    def line_faults(self, context: Context) -> Collection[str]:
        """Those of `LINE_FAULTS` that this wiring can make."""
        return ()

    def update_period_s(self, context: Context) -> float:
        """The time between the headings that the autopilot gets, for the emulator's gains."""
        return 1 / context.rate_hz

    def sensor_periods_s(self, context: Context) -> dict[Sensor, float]:
        """The same for each sensor that is sent."""
        return dict.fromkeys(SENSORS, self.update_period_s(context))

    def sent_signals(self) -> dict[str, float]:
        """Named extras that go to the autopilot, with their first values."""
        return {}

    def received_signals(self) -> tuple[str, ...]:
        """Named extras that come from the autopilot."""
        return ()

    def reported_states(self) -> tuple[str, ...]:
        """Those that the protocol has its own way to report."""
        return ()

    def operator_signals(self, context: Context) -> Collection[str]:
        """Those of `OPERATOR_SIGNALS` that reach the autopilot."""
        return OPERATOR_SIGNALS.keys() & self.sent_signals().keys()

    def how_to_send(self, signal: str) -> str:
        """Advice on an operator's signal that the link lacks."""
        return f"a signal named {signal}"

    def check_message(self, key: str, message: OneMessage) -> None:
        """Raise `SettingError` unless the bench's side can `send` it."""
        raise Unperformable(key, f"{self.protocol} cannot send commands.")

    def bench_side(self, context: Context, inbox: Inbox, faults: LinkFaults) -> BenchSide:
        raise NotImplementedError

    def device_side(self, context: Context, pilot: Pilot) -> DeviceSide:
        raise NotImplementedError
