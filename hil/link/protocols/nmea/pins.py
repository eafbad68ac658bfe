"""`[link.pins]`: which of a board's pins carry what. The virtual board and the bridge share it."""

import re
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta

from hil.base.errors import SettingError
from hil.base.settings import NotNegative, Settings
from hil.link.keys import Baud

SUPPLY_V = 5.0
Volts = Annotated[float, Meta(ge=0, le=SUPPLY_V)]
Microseconds = Annotated[int, Meta(ge=200, le=5000)]


class BoardKind(NamedTuple):
    name: str
    digital_pins: int
    analog_pins: int
    serial_pins: tuple[tuple[str, str], ...]


BOARDS = {
    "uno": BoardKind("an Uno", 14, 6, (("D0", "D1"),)),
    "mega": BoardKind(
        "a Mega 2560", 54, 16, (("D0", "D1"), ("D18", "D19"), ("D16", "D17"), ("D14", "D15"))
    ),
}

_MOTOR_PINS = ("pwm", "direction", "starboard", "port", "pulse")
_MOTORS = ({"pwm", "direction"}, {"starboard", "port"}, {"pwm", "starboard", "port"}, {"pulse"})
_ANALOG = ("potentiometer.pin", "current.pin")


class Potentiometer(Settings, kw_only=True):
    """The rudder's feedback. While its sensor is off or invalid, it gives 0 V."""

    pin: str
    """An analog pin, such as `A0`."""
    centre_v: Volts = 2.5
    """The voltage with the rudder amidships. One count of `analogRead` is 5/1024 V."""
    v_per_deg: float
    """How much the voltage rises for each degree to starboard. Negative if it falls."""


class CurrentSensor(Settings, kw_only=True):
    """The motor's current, which is positive in both directions."""

    pin: str
    """An analog pin."""
    zero_v: Volts = 0.0
    """The voltage with no current."""
    v_per_a: float
    """How much the voltage rises for each ampere."""


class PinSettings(Settings, kw_only=True, omit_defaults=True):
    """The autopilot's pins, for the virtual board or the bridge. Each is named as on the board,
    such as `D6` or `A0`, and an empty name means that it is not used."""

    board: Literal["uno", "mega"] | None = None
    """The type of board, against which the pin names are checked. The virtual board finds it from
    the `.hex` file."""
    serial: Annotated[int, Meta(ge=0, le=3)] = 0
    """The virtual board's port for NMEA: 0 for `Serial`, 1 for `Serial1`, and so on."""
    baud: Baud | None = None
    """The autopilot's baud rate on that port. The bridge needs it. The virtual board runs at the
    firmware's own rate, and uses this only to check that the sentences fit."""
    boot_s: NotNegative = 10.0
    """How long the firmware gets to start up. Until then the motor's pins are ignored."""
    pwm: str = ""
    """The pin whose duty cycle is the motor's speed. Use it with `direction`, or with `starboard`
    and `port`."""
    direction: str = ""
    """The direction pin. It is active for starboard."""
    starboard: str = ""
    """A PWM line or a relay that drives to starboard. With both active, the motor stops."""
    port: str = ""
    """A PWM line or a relay that drives to port."""
    pulse: str = ""
    """The pin with an RC pulse. It gives a motor's speed, or with `rudder.drive = "angle"` a
    servo's position."""
    pulse_us: tuple[Microseconds, Microseconds, Microseconds] = (1000, 1500, 2000)
    """The pulse widths for full port, the middle and full starboard."""
    clutch: str = ""
    """The clutch pin. The motor moves the rudder only while it is active. It also gives the state
    `engaged`."""
    end_starboard: str = ""
    """The end switch that is active while the gear is at its starboard stop."""
    end_port: str = ""
    """The end switch that is active while the gear is at its port stop."""
    active_low: list[str] = []
    """The pins that are active when low. All others are active when high."""
    potentiometer: Potentiometer | None = None
    current: CurrentSensor | None = None

    @property
    def has_motor(self) -> bool:
        return any(getattr(self, key) for key in _MOTOR_PINS)

    def by_key(self) -> dict[str, str]:
        """Each pin that is given, in its usual spelling."""
        digital = (*_MOTOR_PINS, "clutch", "end_starboard", "end_port")
        given = {key: getattr(self, key) for key in digital}
        for key, part in zip(_ANALOG, (self.potentiometer, self.current), strict=True):
            given[key] = part and part.pin
        return {key: _normalised(name, key) for key, name in given.items() if name}

    def low_pins(self) -> set[str]:
        return {_normalised(name, "active_low") for name in self.active_low}

    def check(self) -> None:
        pins, owners = self.by_key(), dict[str, str]()
        for key, pin in pins.items():
            if owners.setdefault(pin, key) != key:
                raise _error(key, f"{pin} is also used for {owners[pin]}. Give each its own pin.")
            if key in _ANALOG and pin[0] != "A":
                raise _error(key, f"{pin} cannot read a voltage. Give an analog pin, such as A0.")
        for pin in self.low_pins() - {pins[key] for key in pins.keys() - {*_ANALOG}}:
            raise _error("active_low", f"{pin} is not a digital pin in link.pins. Remove it.")
        motor = pins.keys() & {*_MOTOR_PINS}
        if (motor or self.clutch) and motor not in _MOTORS:
            raise SettingError(
                "link.pins",
                "must give the motor as pwm and direction; as starboard and port, with or without "
                f"pwm; or as pulse. It has {', '.join(sorted(motor)) or 'none of them'}.",
            )
        port, middle, starboard = self.pulse_us
        if (port - middle) * (starboard - middle) >= 0:
            raise _error("pulse_us", "must have the middle between the other two widths.")
        if self.board:
            self.check_against(self.board)

    def check_against(self, board: str) -> None:
        kind = BOARDS[board]
        if self.serial >= len(kind.serial_pins):
            raise _error("serial", f"{kind.name} has no Serial{self.serial}. Give 0.")
        for key, pin in self.by_key().items():
            if int(pin[1:]) >= (kind.analog_pins if pin[0] == "A" else kind.digital_pins):
                pins = f"D0 to D{kind.digital_pins - 1} or A0 to A{kind.analog_pins - 1}"
                raise _error(key, f"{kind.name} has no pin {pin}. Give one of {pins}.")
            if pin in kind.serial_pins[self.serial]:
                raise _error(key, f"{pin} belongs to the serial port. Give another pin.")


def _normalised(name: str, key: str) -> str:
    if not (match := re.fullmatch(r"([AD]?)([0-9]{1,2})", name.strip().upper())):
        raise _error(key, f'{name!r} is not a pin. Name it as on the board, like "D6" or "A0".')
    return f"{match[1] or 'D'}{int(match[2])}"


def _error(key: str, problem: str) -> SettingError:
    return SettingError(f"link.pins.{key}", problem)
