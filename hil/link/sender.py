"""Writes whole frames to a port that may take only a part."""

import math

from hil.link.ports import Port

_RETRY_S = 0.001


class Sender:
    """A frame goes out whole or is lost whole, so a slow reader never gets half of one."""

    def __init__(self, port: Port) -> None:
        self.lost_frames = 0
        self._port, self._rest = port, b""

    @property
    def busy(self) -> bool:
        return bool(self._rest)

    def send(self, frame: bytes, patient: bool = False) -> bool:
        """Whether the frame was taken. A `patient` one waits for room, and is never lost."""
        if self._rest:
            self.retry()
        taken = 0 if self._rest else self._port.write(frame)
        if not taken and not patient:
            self.lost_frames += 1
            return False
        self._rest += frame[taken:]
        return True

    def retry(self) -> float:
        """Write what is left of a frame. Returns how soon to call again."""
        if self._rest:
            self._rest = self._rest[self._port.write(self._rest) :]
        return _RETRY_S if self._rest else math.inf
