"""Open the bench's or the device's end of a link, from the settings."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from hil.base.text import printable
from hil.link.keys import LOOPBACK, kind_of
from hil.link.ports import tcp
from hil.link.ports.address import LOCALHOST, Endpoint, endpoint_of, is_portable
from hil.link.ports.command import CommandPort, Program, names_port, with_port
from hil.link.ports.interface import Port, wait_until
from hil.link.ports.udp import UdpPort
from hil.link.settings import LinkSettings

T = TypeVar("T")
End = Callable[[str, LinkSettings], Port]

_ANY_LOCAL_PORT = Endpoint(LOCALHOST, 0)


def for_order_port(settings: LinkSettings) -> LinkSettings:
    return replace(settings, baud=settings.order_line_baud)


class SplitPort(Port):
    """Two one-way ports that act as one."""

    def __init__(self, address: str, *, outward: Port, inward: Port) -> None:
        self.address = address
        self._outward, self._inward = outward, inward

    def waitables(self) -> list[int]:
        return self._inward.waitables() + self._outward.waitables()

    def read(self, limit: int) -> bytes:
        self._outward.read(limit)  # discarded, but reading is what shows that a port is lost
        return self._inward.read(limit)

    def write(self, data: bytes) -> int:
        return self._outward.write(data)

    def retune(self, settings: LinkSettings) -> None:
        self._outward.retune(settings)
        self._inward.retune(for_order_port(settings))

    def check(self) -> None:
        self._outward.check()
        self._inward.check()

    def close(self) -> None:
        self._outward.close()
        self._inward.close()


def open_bench_port(
    settings: LinkSettings, *, address: str | None = None, command_log: Path | None = None
) -> Port:
    """One attempt to open the bench's end. `PortAbsent` means that another may succeed.

    `address` is the emulator's, and stands in for all of the wiring in the settings.
    """
    if address:
        return _bench_end(address, settings)
    if settings.command:
        return _start_command(settings, command_log)
    return _bench_wiring(settings)


def open_device_port(settings: LinkSettings, *, address: str | None = None) -> Port:
    """The autopilot's end. On the loopback it makes the port, for the bench to open."""
    orders = None if address or settings.port == LOOPBACK else settings.order_port
    if not orders:
        return _device_end(address or settings.port, settings)
    if settings.port_kind == kind_of(orders) == "udp":
        return UdpPort(endpoint_of(settings.port), endpoint_of(orders))
    inward = _device_end(settings.port, settings)
    outward = _order_end(inward, orders, settings, _device_end, _bench_end)
    return SplitPort(inward.address, outward=outward, inward=inward)


def _bench_wiring(settings: LinkSettings) -> Port:
    orders = None if settings.port == LOOPBACK else settings.order_port
    if orders and settings.port_kind == kind_of(orders) == "udp":
        return UdpPort(endpoint_of(orders), endpoint_of(settings.port))
    outward = _bench_end(settings.port, settings, reset=settings.reset == "dtr")
    if not orders:
        return outward
    inward = _order_end(outward, orders, settings, _bench_end, _device_end)
    return SplitPort(f"{outward.address} and {inward.address}", outward=outward, inward=inward)


def _order_end(first: Port, address: str, settings: LinkSettings, own: End, far: End) -> Port:
    """UDP goes to whoever listens, so on the order port the two ends change places."""
    end = far if kind_of(address) == "udp" else own
    return _open_or_close(first, lambda: end(address, for_order_port(settings)))


def _bench_end(address: str, settings: LinkSettings, reset: bool = False) -> Port:
    kind = kind_of(address)
    if kind == LOOPBACK:
        return tcp.TcpServer(_ANY_LOCAL_PORT)
    if kind == "tcp":
        return (tcp.TcpServer if settings.listens else tcp.connect)(endpoint_of(address))
    if kind == "udp":
        at = endpoint_of(address)
        return UdpPort(at, None) if settings.listens else UdpPort(None, at)
    return _bus_or_line(address, settings, reset)


def _device_end(address: str, settings: LinkSettings) -> Port:
    kind = kind_of(address)
    if kind == LOOPBACK and settings.transport == "serial" and not is_portable():
        return _pseudo_terminal()
    if kind in (LOOPBACK, "tcp"):
        at = _ANY_LOCAL_PORT if kind == LOOPBACK else endpoint_of(address)
        return tcp.TcpClient(at) if settings.listens else tcp.TcpServer(at)
    if kind == "udp":
        at = endpoint_of(address)
        return UdpPort(None, at, announces=True) if settings.listens else UdpPort(at, None)
    return _bus_or_line(address, settings, reset=False)


def _bus_or_line(address: str, settings: LinkSettings, reset: bool) -> Port:
    if kind_of(address) == "can":
        from hil.link.ports.can_bus import open_can_port

        return open_can_port(address)
    from hil.link.ports.serial_line import open_serial

    return open_serial(address, settings, reset)


def _pseudo_terminal() -> Port:
    from hil.link.ports.terminal import PseudoTerminal

    return PseudoTerminal()


def _open_or_close(first: Port, open_second: Callable[[], T]) -> T:
    """If the second part fails to open, the first is closed."""
    try:
        return open_second()
    except BaseException:
        first.close()
        raise


def _start_command(settings: LinkSettings, log: Path | None) -> Port:
    line, port_word, stdio = _line_for_command(settings)
    command = with_port(settings.adapted_command() or settings.command, port_word)
    program = _open_or_close(line, lambda: Program("link.command", command, log, **stdio))
    program.name = printable(settings.command[0])
    if isinstance(line, tcp.TcpClient):  # a request lost now would cost a whole reply time-out
        wait_until(lambda: line.connect() or program.status() is not None, 1.0)
    return CommandPort(line, program, log)


def _line_for_command(settings: LinkSettings) -> tuple[Port, object, dict[str, object]]:
    """The bench's end, what `{port}` stands for, and where the program's stdin and stdout go."""
    line: Port
    kind = settings.port_kind
    if kind == LOOPBACK and (settings.transport == "serial" or not names_port(settings.command)):
        if is_portable():
            line = tcp.TcpServer(_ANY_LOCAL_PORT)
            return line, "", {"socket": endpoint_of(line.address)}
        line = _pseudo_terminal()
        if names_port(settings.command):
            return line, line.address, {}
        return line, "", {"terminal": line.address}
    if kind == "can":
        return _bench_wiring(settings), settings.port, {}
    at = _ANY_LOCAL_PORT if kind == LOOPBACK else endpoint_of(settings.port)
    if kind == "udp":
        orders = endpoint_of(settings.order_port) if settings.order_port else None
        line = UdpPort(at, None) if settings.listens else UdpPort(orders, at)
    else:
        line = tcp.TcpServer(at) if settings.listens else tcp.TcpClient(at)
    return line, endpoint_of(line.address).port, {}
