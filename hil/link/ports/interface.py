"""What every port provides. No call may block once the port is open."""

from abc import ABC, abstractmethod


class Port(ABC):
    """A byte stream. Every failure is a `PortError` that names the port and says what to do."""

    address: str
    """For messages. On a port made for a peer, it is what the peer should open."""

    @abstractmethod
    def waitables(self) -> list[int]:
        """Descriptors for `select.select` that turn readable when `read` has work to do."""

    @abstractmethod
    def read(self, limit: int) -> bytes:
        """Up to `limit` bytes, or `b""` if none wait. A datagram always comes whole."""

    @abstractmethod
    def write(self, data: bytes) -> int:
        """How many bytes the port took, which may be none."""

    @abstractmethod
    def close(self) -> None:
        """Let written bytes drain for a bounded time, then close. This never raises."""

    def check(self) -> None:  # noqa: B027
        """Raise for trouble that reading and writing do not show. Called a few times a second."""
