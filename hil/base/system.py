"""The process and scheduler calls that only some systems have."""

import os
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from hil.base import windows_timer

_PR_SET_TIMERSLACK = 29
_MIN_SLICE_S, _LONG_SLICE_S = 100e-6, 20e-3
_SYS_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}

WINDOWS, MACOS = sys.platform == "win32", sys.platform == "darwin"
LINUX_64 = sys.platform == "linux" and sys.maxsize > 2**32

STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]

# In a venv on Windows, `sys.executable` only launches the real Python, as another process.
REAL_PYTHON: str = sys._base_executable if WINDOWS else sys.executable  # type: ignore[attr-defined]

OWN_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
"""On Windows, Ctrl-C, Ctrl-Break and closing the window reach every process of a console."""

select_on_time: Callable[..., tuple[list[int], list[int], list[int]]] = select.select
if WINDOWS:
    select_on_time = windows_timer.select_on_time

SLEEP_OVERSHOOT_S = 2 * windows_timer.POLL_S if WINDOWS else 100e-6


def socket_pair() -> tuple[socket.socket, socket.socket]:
    """On Windows it is TCP, which would hold a small write back until the last is acknowledged."""
    pair = socket.socketpair()
    for end in pair:
        if end.family in (socket.AF_INET, socket.AF_INET6):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return pair


def spawn(module: str) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Start `python -m module`, joined to this process by a socket that `parent_socket` gives."""
    command = [REAL_PYTHON, "-P", "-m", module]
    # The child must find what this process can import, also from a checkout or a test folder.
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    ours, theirs = socket_pair()
    with theirs:
        if sys.platform == "win32":
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=env | {"__PYVENV_LAUNCHER__": sys.executable},  # so that it is in the venv
                creationflags=OWN_CONSOLE,
            )
            assert process.stdin and process.stdout
            threading.Thread(target=_show_output, args=[process.stdout], daemon=True).start()
            with process.stdin:
                process.stdin.write(theirs.share(process.pid))
            return process, ours
        # Held back until the child has its handlers, or an early Ctrl-C prints a traceback.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            return subprocess.Popen(command, stdin=theirs.fileno(), env=env), ours
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _show_output(output: IO[bytes]) -> None:
    """A child's own console is hidden, and with it a plug-in's prints and any traceback."""
    with output:
        while data := os.read(output.fileno(), 4096):
            with suppress(OSError):
                os.write(2, data)


def parent_socket() -> socket.socket:
    """In a child. From here on only the parent stops it, by a message or by going away."""
    for number in STOP_SIGNALS:
        # A handler, not SIG_IGN, so that programs started from here can still be terminated.
        signal.signal(number, signal.SIG_IGN if number == signal.SIGINT else lambda *_: None)
    if sys.platform == "win32":
        return socket.fromshare(sys.stdin.buffer.read())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    parent = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:  # or such programs would hold the socket open
        os.dup2(nothing.fileno(), 0)
    return parent


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def request_priority(priority: int) -> str:
    """Ask for SCHED_FIFO. Returns why it was refused, or nothing."""
    return _refusal(lambda: os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority)))


def request_cpu(cpu: int) -> str:
    """Ask to run on one core only. Returns why it was refused, or nothing."""
    return _refusal(lambda: os.sched_setaffinity(0, {cpu}))


def _refusal(request: Callable[[], None]) -> str:
    try:
        request()
    except AttributeError:
        return "not on this system"
    except OSError as error:
        return error.strerror or str(error)
    return ""


def wake_promptly(slice_s: float = _MIN_SLICE_S) -> None:
    """What the system grants to any process, and takes no CPU time from others.

    On Linux, sleeps end on time, and not up to 50 µs late. From 6.12, a short time slice lets the
    process run as soon as it wakes, and not after the slice of whatever has the core.
    """
    windows_timer.request_fine_timer()
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_TIMERSLACK, 1, 0, 0, 0)
        request_slice(slice_s)


@contextmanager
def giving_way() -> Iterator[None]:
    """On Linux from 6.12, a task that wakes may take the core from this thread, and need not wait
    for the end of its time slice. The thread keeps its share of the CPU."""
    request_slice(_LONG_SLICE_S)
    try:
        yield
    finally:
        request_slice(0)


def request_slice(seconds: float, pid: int = 0) -> None:
    """On Linux, for this thread or a child. 0 is the default. Kernels before 6.12 ignore it."""
    import ctypes

    sched_setattr = _SYS_SCHED_SETATTR.get(os.uname().machine) if LINUX_64 else None
    if sched_setattr and os.sched_getscheduler(0) == os.SCHED_OTHER:
        # size, policy, flags, nice, priority, runtime (the slice), deadline, period
        fields = (48, os.SCHED_OTHER, 0, os.nice(0), 0, round(seconds * 1e9), 0, 0)
        ctypes.CDLL(None).syscall(sched_setattr, pid, struct.pack("IIQiIQQQ", *fields), 0)
