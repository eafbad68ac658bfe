"""The `[link]` keys that every protocol has, and what follows from them."""

import math
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, field

from hil.base.settings import NotNegative, Positive, Settings
from hil.link.commands import CommandSettings
from hil.link.states import StatePattern
from hil.link.virtual_board import VIRTUAL_BOARD, is_firmware

LOOPBACK = "loopback"
PYTHON = "python"  # the scheme of the port of an autopilot that is a function
DEFAULT_BAUD = 115200

Baud = Annotated[int, Meta(ge=50, le=2_000_000_000)]


def kind_of(address: str) -> str:
    """`loopback`, `serial`, or the scheme of a URL."""
    if address == LOOPBACK:
        return LOOPBACK
    scheme, is_url, _ = address.partition("://")
    return scheme.lower() if is_url else "serial"


class LinkKeys(Settings, kw_only=True):
    # What the protocol usually runs on. The loopback uses the same kind of port.
    transport: ClassVar[Literal["serial", "tcp", "can"]] = "serial"

    protocol: str = "nmea"
    """The protocol. If a later config changes it, the keys that the new protocol does not have are
    dropped."""
    port: str = LOOPBACK
    """`loopback` for the built-in emulator, a serial device, `usb:SERIAL_NUMBER`,
    `tcp://HOST:PORT` or `udp://HOST:PORT`."""
    listen: bool = False
    """The autopilot opens the connection, or sends the first datagram. A `tcp://` or `udp://` port
    is then the address that the bench listens on, and the bench replies to the sender."""
    baud: Baud | None = None
    """Baud rate of a serial device; 115200 if not given. The loopback is slowed to this rate only
    when it is given, and only in real time."""
    parity: Literal["none", "even", "odd"] = "none"
    """Parity of a serial line, which always has 8 data bits."""
    stop_bits: Literal[1, 2] = 1
    """Stop bits of a serial line."""
    order_port: str | None = None
    """The port that orders come in on, for an autopilot that receives on one port and sends on
    another. As `udp://HOST:PORT` it is the address that the bench listens on."""
    order_baud: Baud | None = None
    """Baud rate of `order_port`. If not given, the same as `baud`."""
    command: list[str] = []
    """A program to start as the autopilot, with its arguments. No shell is used. `{port}` is
    replaced by its port; without `{port}` the bench uses its standard input and output."""
    reset: Literal["none", "dtr"] | list[str] = "none"
    """Reset the board before the trial. `dtr` pulses the DTR line. A list is a program to run, in
    which `{port}` is replaced by the device."""
    connect_timeout_s: Positive = 20.0
    """How long to wait for the port to appear and for the first valid order."""
    boot_quiet_s: NotNegative = 10.0
    """If the autopilot does not answer, the bench sends nothing for this long, so that a bootloader
    times out and starts the firmware. 0 turns this pause off."""
    timeout_s: NotNegative = 3.0
    """Longest allowed time between valid orders. Use 0 for an autopilot that sends an order only
    when it changes."""
    clock: Literal["check", "ship"] = "check"
    """Lockstep needs an autopilot that takes its time from the bench. With `check` the bench tests
    that after the trial. With `ship` you state that it is so: there is no test, and the report says
    so."""
    version_line: str = ""
    """A pattern for the line that gives the firmware's version. The trial records the first such
    line."""
    banner: str = ""
    """A pattern for a line that the board sends only at start-up. In a trial, that line shows a
    restart. If not given, the bench uses the lines that came before the first order."""
    on_restart: Literal["fail", "note"] = "fail"
    """With `fail`, a restart during the trial is a FAIL. With `note` it is only reported, for a
    trial that restarts the board on purpose."""
    invert_rudder: bool = False
    """The autopilot counts port rudder as positive, in its orders and in the feedback."""
    start: Literal["order", "engaged", "enter"] = "order"
    """When the trial starts: at the first valid order (`order`), when the autopilot reports that it
    is engaged (`engaged`), or when you press Enter (`enter`)."""
    start_timeout_s: Positive = 300.0
    """How long to wait for a person to engage the autopilot or press Enter."""
    setpoint: Literal["bench", "keys", "pilot", "person"] = "bench"
    """Who gives the autopilot its set-point. `bench`: the bench sends it as a number. `keys`: the
    bench presses `link.commands.keys`. `person`: the bench asks a person to make each change.
    `pilot`: the same, and the trial is judged against the set-point that the autopilot reports."""
    commands: CommandSettings = field(default_factory=CommandSettings)
    states: dict[str, StatePattern] = {}
    """How to read states, such as `engaged`, from the maker's own messages, by the state's name.
    The loopback ignores them."""
    alerts: dict[str, list[int | str]] = {}
    """Names for the autopilot's alerts. Each lists alert numbers, or text to find in the alert,
    such as `{ off_heading = [3024, "COURSE DEV"] }`. The state is then `alert_off_heading`."""
    reaction_allowance_s: NotNegative | None = None
    """Added to each limit on `reaction_s` and `clear_s`, for an autopilot that does not report
    often. If not given: 10 when a person uses its keypad, and otherwise 0."""

    def __post_init__(self) -> None:
        if len(self.command) == 1 and is_firmware(self.command[0]):
            self.command = [VIRTUAL_BOARD, *self.command]
        self.states = {name.lower(): pattern for name, pattern in self.states.items()}
        self.alerts = {name.lower(): marks for name, marks in self.alerts.items()}

    @property
    def start_and_end(self) -> dict[str, list[Any]]:
        """The messages of `link.at_start` and `link.at_end`, which not every protocol has."""
        return {f"link.{key}": getattr(self, key, []) for key in ("at_start", "at_end")}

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
    def port_kind(self) -> str:
        return kind_of(self.port)

    @property
    def order_port_kind(self) -> str:
        """Of the port that orders come in on."""
        return kind_of(self.order_port or self.port)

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

    def _baud_on(self, port: str, baud: int | None) -> int | None:
        if self.transport != "serial" or kind_of(port) not in (LOOPBACK, "serial"):
            return None
        return baud if port == LOOPBACK else baud or DEFAULT_BAUD
