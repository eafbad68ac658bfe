"""The base of each protocol's settings: the checks that all share, and the hooks."""

from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import chain
from typing import ClassVar, NamedTuple

from hil.base.bridge import OPERATOR_SIGNALS
from hil.base.errors import SettingError, Unperformable
from hil.base.state import SENSORS, Sensor
from hil.link.commands import may_be_one_key, share_a_key
from hil.link.faults import LinkFaults
from hil.link.inbox import Inbox
from hil.link.keys import LOOPBACK, LinkKeys
from hil.link.protocols.interface import Autopilot, BenchSide, Context, DeviceSide, OneMessage
from hil.link.states import States, check_states
from hil.link.virtual_board import WALL_CLOCK, is_virtual_board, prepare


class Rounding(NamedTuple):
    """The last digit of what a link carries."""

    angle_deg: float  # of the heading, the set-point, the rudder, and the order in its own unit
    rate_deg_s: float


class NoOrderCause(NamedTuple):
    """Why no valid order came."""

    code: str
    sentences: Sequence[str]


class LinkSettings(LinkKeys, kw_only=True):
    """Keys that every protocol has."""

    display_name: ClassVar[str] = ""  # for messages; the value of `protocol` if empty
    binary: ClassVar[bool] = False  # whether the wire log shows its bytes in hex

    def check(self) -> None:
        if self.port.lower() == LOOPBACK:
            self.port = LOOPBACK
        for key in ("version_line", "banner"):
            if (pattern := getattr(self, key)) and self.transport == "can":
                raise SettingError(f"link.{key}", "is for lines of text, and a CAN bus has none.")
            if pattern and not (
                pattern.isascii() and pattern.isprintable() and pattern.strip("*? ")
            ):
                raise SettingError(f"link.{key}", "must contain some of the line's text, in ASCII.")
        for key in ("port", "order_port"):
            if getattr(self, key) == "":
                raise SettingError(f"link.{key}", "is empty. Name a port; `hil ports` lists them.")
        self.commands.check()
        for key, message in self.commands.each():
            self.check_message(key, message)
            switches_mode = key.endswith(("engage", "standby")) and self.commands.may_toggle
            if switches_mode and share_a_key([message], chain(*self.start_and_end.values())):
                problem = "may toggle the mode, so take it out of link.at_start and link.at_end."
                raise SettingError(key, problem)
        if self.setpoint == "keys" and not self.commands.keys:
            raise SettingError("link.setpoint", 'is "keys". Give the keys in link.commands.keys.')
        if is_virtual_board(self.command) and not (self.steps_device or WALL_CLOCK in self.command):
            problem = f'{self.protocol} cannot carry the virtual board\'s time. Add "{WALL_CLOCK}".'
            raise SettingError("link.command", problem)
        check_states(self.states, self.alerts, self.received_signals())

    def check_start_and_end(self) -> None:
        """For a protocol that lists the same messages there as `check_message` takes."""
        for key, messages in self.start_and_end.items():
            for message in messages:
                self.check_message(key, message)

    def check_safe_to_run(self) -> None:
        """Separate from `check`, since a stored trial with such a wiring must still open."""
        if not self.emulated and may_be_one_key(*self.start_and_end.values()):
            raise SettingError(
                "link.at_end",
                "repeats a command of link.at_start. If that toggles the mode, it could engage the "
                "gear after the trial. Give what engages as link.commands.engage, and what "
                "disengages as link.commands.standby.",
            )

    def new_inbox(self, context: Context, faults: LinkFaults) -> Inbox:
        states = States({} if self.emulated else self.states, self.alerts)
        if self.emulated and "engaged" in self.states:  # it cannot say so in the maker's way
            states.report("engaged", True)
        signals = self.received_signals()
        return Inbox(context, faults, signals, self.rudder_sign, self.timeout_s, states)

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
    def bench_silences(self) -> Collection[str]:
        """The codes of those time-outs that are the bench's fault, and not the autopilot's."""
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
        """Sentences on what this wiring keeps from the autopilot, and most autopilots need."""
        return []

    def latest_time_s(self, context: Context) -> float:
        """The highest ship time that the wire can carry; 0 if it carries none."""
        return 0.0

    def line_faults(self, context: Context) -> Collection[str]:
        """Those of `LINE_FAULTS` that this wiring can make."""
        return ()

    @property
    def corrupts_on_wire(self) -> bool:
        """Whether the autopilot gets the messages that the fault `corrupt` hits."""
        return not self.binary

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
        raise Unperformable(key, f"the protocol {self.protocol} cannot send commands.")

    def bench_side(self, context: Context, inbox: Inbox, faults: LinkFaults) -> BenchSide:
        raise NotImplementedError

    def device_side(self, context: Context, autopilot: Autopilot) -> DeviceSide:
        raise NotImplementedError
