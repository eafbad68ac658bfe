"""Why a serial device did not open, and what to do about it on this system."""

import errno
import os
import re
import time
from contextlib import suppress

from hil.base import system
from hil.base.errors import PortError
from hil.base.text import printable
from hil.link.ports.interface import PortAbsent

NEW_DEVICE_S = 30.0  # so long may udev, or a probe for modems, keep others from a new device

_WINDOWS_CAUSES = {2: errno.ENOENT, 3: errno.ENOENT, 5: errno.EBUSY, 31: errno.EIO, 32: errno.EBUSY}


def is_refused(error: Exception) -> bool:
    """Whether the system refused the port, which may pass. Another bench's lock is EAGAIN."""
    return _cause(error) in (errno.EACCES, errno.EPERM, errno.EBUSY)


def is_timeout(error: Exception) -> bool:
    """Wine, and some Windows drivers, report a read that found nothing as an error."""
    return bool(re.search(r", None, (121|1460)\)+$", str(error)))


def explain(error: Exception, path: str, baud: int) -> PortError:
    cause, text = _cause(error), str(error)
    refusal = PortAbsent if is_refused(error) and _is_new(path) else PortError
    if cause in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
        return PortAbsent(f"The port {path} does not exist: plug it in, or see `hil ports`.")
    if cause in (errno.EAGAIN, errno.EBUSY):
        return refusal(
            f"The port {path} is busy: close the serial monitor, or the other trial, that has it."
        )
    if cause in (errno.EACCES, errno.EPERM):
        remedy = "see who owns it, with `ls -l`"
        if not system.MACOS:
            remedy = (
                "join the group that owns it (usually `sudo usermod -aG dialout $USER`), "
                "then log in again"
            )
        return refusal(f"No permission to open {path}: {remedy}.")
    if cause == errno.EIO and system.WINDOWS:
        return PortError(
            f"The driver of {path} reports that the device is not working (Windows error 31): "
            "plug it in again. If it is a CH340 with driver 3.8, install driver 3.5 in its place."
        )
    if cause == errno.EISDIR or "Could not configure port" in text:
        return PortError(f"{path} is not a serial device: take a name from `hil ports`.")
    return PortError(
        f"The port {path} could not be set up at {baud} baud ({printable(text)}): "
        "check the cable, link.baud, link.parity and link.stop_bits."
    )


def _cause(error: Exception) -> int | None:
    """On Windows pyserial gives only text, which ends in `SomeError(13, '…', None, NUMBER)`."""
    if number := re.search(r", None, (\d+)\)$", str(error)):
        return _WINDOWS_CAUSES.get(int(number[1]))
    return getattr(error, "errno", None)


def _is_new(path: str) -> bool:
    with suppress(OSError):
        return not system.WINDOWS and time.time() - os.stat(path).st_ctime < NEW_DEVICE_S
    return False
