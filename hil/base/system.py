"""The process and scheduler calls that only some systems have."""

import os
import signal
import socket
import struct
import subprocess
import sys
from collections.abc import Callable

_PR_SET_TIMERSLACK = 29
_SYS_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
_SHORTEST_SLICE_NS = 100_000

STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


def spawn(module: str) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Start `python -m module`, joined to this process by a socket that `parent_socket` gives."""
    command = [sys.executable, "-P", "-m", module]
    # The child must find what this process can import, also from a checkout or a test folder.
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    ours, theirs = socket.socketpair()
    with theirs:
        if sys.platform == "win32":
            process = subprocess.Popen(command, stdin=subprocess.PIPE, env=env)
            assert process.stdin
            with process.stdin:
                process.stdin.write(theirs.share(process.pid))
            return process, ours
        # Held back until the child has its handlers, or an early Ctrl-C prints a traceback.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            return subprocess.Popen(command, stdin=theirs.fileno(), env=env), ours
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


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


def wake_promptly() -> None:
    """Two things that Linux grants to any process, and that take no CPU time from others.

    Sleeps end on time, and not up to 50 µs late. From Linux 6.12, a short time slice lets the
    process run as soon as it wakes, and not after the slice of whatever has the core.
    """
    if sys.platform != "linux":
        return
    import ctypes

    libc = ctypes.CDLL(None)
    libc.prctl(_PR_SET_TIMERSLACK, 1, 0, 0, 0)
    sched_setattr = _SYS_SCHED_SETATTR.get(os.uname().machine) if sys.maxsize > 2**32 else None
    if sched_setattr and os.sched_getscheduler(0) == os.SCHED_OTHER:
        # size, policy, flags, nice, priority, runtime (the slice), deadline, period
        fields = (48, os.SCHED_OTHER, 0, os.nice(0), 0, _SHORTEST_SLICE_NS, 0, 0)
        libc.syscall(sched_setattr, 0, struct.pack("IIQiIQQQ", *fields), 0)
