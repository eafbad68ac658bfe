"""Two one-way ports that act as one."""

from msgspec.structs import replace

from hil.link.ports.interface import Port
from hil.link.settings import LinkSettings


def for_order_port(settings: LinkSettings) -> LinkSettings:
    return replace(settings, baud=settings.order_line_baud)


class SplitPort(Port):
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
