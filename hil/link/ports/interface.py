"""What every port provides. No call may block once the port is open."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from hil.base.errors import PortError
from hil.base.system import select_on_time
from hil.link.settings import LinkSettings


class PortAbsent(PortError):
    """The port is not there yet. Unlike other failures, this one may pass by waiting."""


class Port(ABC):
    """A byte stream. Every failure is a `PortError` that names the port and says what to do."""

    address: str
    """For messages. On a port made for a peer, it is what the peer should open."""

    @abstractmethod
    def waitables(self) -> list[int]:
        """Descriptors for `select.select` that turn readable when `read` has work to do.

        They change as peers come and go, so ask before each wait. There is always at least one.
        """

    def wait(self, timeout_s: float, also: Sequence[int]) -> tuple[bool, bool]:
        """Whether `read` has work to do, and whether a descriptor in `also` is readable."""
        own = self.waitables()
        ready = select_on_time([*own, *also], (), (), timeout_s if timeout_s > 0 else 0.0)[0]
        return (ready[0] in own, ready[-1] in also) if ready else (False, False)

    def is_silent(self) -> bool:
        """Whether `read` surely has no work. It never sleeps, and is False if it cannot tell."""
        return False

    @abstractmethod
    def read(self, limit: int) -> bytes:
        """Up to `limit` bytes, or `b""` if none wait. A datagram always comes whole."""

    @abstractmethod
    def write(self, data: bytes) -> int:
        """How many bytes the port took, which may be none."""

    @abstractmethod
    def close(self) -> None:
        """Let written bytes drain for a bounded time, then close. This never raises."""

    def discard_output(self) -> None:  # noqa: B027
        """The peer has gone, or has answered everything, so closing need not wait for it."""

    def retune(self, settings: LinkSettings) -> None:  # noqa: B027
        """Change a serial line's baud rate and parity. Opening it again would reset many boards."""

    def drain(self) -> None:  # noqa: B027
        """Before closing: wait a bounded time for written bytes to leave. This never raises."""

    def check(self) -> None:  # noqa: B027
        """Raise for trouble that reading and writing do not show. Called a few times a second."""


def wait_until(condition: Callable[[], object], timeout_s: float) -> None:
    """A bounded wait, for opening and closing only."""
    deadline = time.monotonic() + timeout_s
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.002)


class Stream(Port):
    """A non-blocking descriptor with one peer, whose going is the end of the port."""

    def __init__(
        self,
        address: str,
        descriptor: int,
        receive: Callable[[int], bytes],
        send: Callable[[bytes], int],
    ) -> None:
        self.address = address
        self._descriptor, self._read_some, self._write_some = descriptor, receive, send

    def waitables(self) -> list[int]:
        return [self._descriptor]

    def read(self, limit: int) -> bytes:
        try:
            data = self._read_some(limit)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise self._lost() from error
        if not data:
            raise self._lost()
        return data

    def write(self, data: bytes) -> int:
        try:
            return self._write_some(data)
        except BlockingIOError:
            return 0
        except OSError as error:
            raise self._lost() from error

    def _lost(self) -> PortError:
        return PortError(
            f"The port {self.address} was lost: is a cable unplugged, or did the far end stop?"
        )
