"""How ports are named, and which names go with which settings."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from hil.base.errors import SettingError
from hil.link.keys import LOOPBACK, PYTHON, kind_of
from hil.link.settings import LinkSettings

LOCALHOST = "127.0.0.1"
PORT_PLACEHOLDER = "{port}"

_FORMS = "a serial device, usb:SERIAL_NUMBER, tcp://HOST:PORT, udp://HOST:PORT or loopback"
_KINDS_FOR_TRANSPORT = {
    "tcp": ((LOOPBACK, "tcp"), "tcp://HOST:PORT"),
    "can": ((LOOPBACK, "can", "tcp"), "can://INTERFACE/CHANNEL"),
    "serial": ((LOOPBACK, "serial", "tcp", "udp"), _FORMS),
}


class Endpoint(NamedTuple):
    host: str
    port: int

    def url(self, scheme: str) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{scheme}://{host}:{self.port}"


def is_portable() -> bool:
    """Whether to do without pseudo-terminals, and without `select` on serial ports."""
    return os.name != "posix" or os.environ.get("HIL_PORTABLE") == "1"


def endpoint_of(address: str, key: str = "link.port") -> Endpoint:
    """The host and port of a tcp:// or udp:// address. No host means this computer."""
    try:
        url = urlsplit(address)
        host = url.hostname or LOCALHOST
        host.encode("idna")  # as the resolver will
        if url.port is not None and not (url.path.strip("/") or url.query or url.username):
            return Endpoint(host, url.port)
    except ValueError:
        pass
    form = f"{kind_of(address)}://HOST:PORT"
    raise SettingError(key, f"{address!r} is malformed. Write {form}, with a port up to 65535.")


def check_listening_address(address: str, key: str) -> None:
    if kind_of(address) != "tcp" or not address.isprintable() or not endpoint_of(address, key).port:
        example = f"tcp://{LOCALHOST}:10110"
        raise SettingError(
            key, f"{address!r} is not a TCP address to listen on. Write one like {example}."
        )


def check_address(settings: LinkSettings) -> None:
    """Raise `SettingError` for a malformed address or an impossible mix. There is no I/O."""
    kind = settings.port_kind
    may_pick_port = settings.listens or (kind == "tcp" and bool(settings.command))
    _check_one("link.port", settings.port, settings, may_pick_port)
    if settings.order_port is not None:
        _check_one("link.order_port", settings.order_port, settings, may_pick_port=False)
    if settings.reset != "none" and not (settings.reset and settings.reset[0]):
        raise SettingError("link.reset", 'names no program. Give one, or "dtr" or "none".')
    if settings.command:
        _check_command_wiring(settings)
    if settings.emulated:
        return  # so that `--port loopback` works with any board's wiring file
    if settings.order_port in (settings.port, LOOPBACK):
        raise SettingError("link.order_port", "must be a second port. For one port, leave it out.")
    if settings.listen and kind not in ("tcp", "udp", LOOPBACK, PYTHON):
        raise SettingError("link.listen", "needs a tcp:// or udp:// address as link.port.")
    if settings.listen and settings.order_port and "udp" in (kind, kind_of(settings.order_port)):
        problem = "cannot be used with a UDP link.order_port, which the bench listens on."
        raise SettingError("link.listen", f"{problem} Remove one of them.")
    if settings.reset == "dtr" and kind != "serial":
        raise SettingError("link.reset", "only a serial device has DTR. Give a program to run.")


def _check_one(key: str, address: str, settings: LinkSettings, may_pick_port: bool) -> None:
    kind = kind_of(address)
    if not address.isprintable() or address.lower() == "usb:":
        raise SettingError(key, f"{address!r} is not a port. Give {_FORMS}.")
    if re.fullmatch(r"(?!usb:)[\w.-]+:\d+", address, re.IGNORECASE):
        raise SettingError(
            key, f"{address!r} has no tcp:// or udp://. Did you mean tcp://{address}?"
        )
    kinds, forms = _KINDS_FOR_TRANSPORT[settings.transport]
    if kind not in (*kinds, PYTHON):
        raise SettingError(key, f"{settings.protocol} cannot run on {address!r}. Give {forms}.")
    if kind in ("tcp", "udp") and endpoint_of(address, key).port == 0 and not may_pick_port:
        raise SettingError(key, f"{address!r} has port 0. Give the port that the autopilot uses.")


def _check_command_wiring(settings: LinkSettings) -> None:
    if not settings.command[0] or any("\0" in word for word in settings.command):
        raise SettingError("link.command", 'must be like ["./my-firmware", "{port}"].')
    if settings.port_kind == "serial":
        raise SettingError(
            "link.command",
            f"starts a program as the autopilot, but link.port names the device {settings.port}. "
            "Set link.command = [] to test the device, or link.port = loopback for the program.",
        )
    if settings.order_port and {settings.port_kind, kind_of(settings.order_port)} != {"udp"}:
        raise SettingError(
            "link.order_port", "can be used with link.command only when both ports are UDP."
        )
