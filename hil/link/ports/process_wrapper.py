"""A script that runs a user's program, logs its output, and never lets it outlive the bench.

It reads a JSON job from standard input. It ends the program and its children at an empty line, or
when that pipe closes, which happens even if the bench is killed. For each job it prints a line with
why the program could not start, or else an empty line and later one with the exit status. If the
status is followed by `ready`, it takes another job, since Python takes longer to start than a short
trial takes to run. It imports nothing of `hil`.
"""

import json
import os
import signal
import struct
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from typing import Any

LOG_LIMIT = 1_000_000  # bytes kept from the start of the output
LOG_TAIL = 64_000  # and from its end, which is where a crash explains itself
GRACE_S = 1.0
END = b"\n"

Inputs = SimpleQueue[bytes]  # the bench's lines, and `END`; an empty one ends this process


def main() -> None:
    inputs = Inputs()
    signals: list[int] = []

    def stop(number: int, _: object) -> None:
        signals.append(number)
        inputs.put(b"")

    def read_lines() -> None:
        for line in sys.stdin.buffer:
            inputs.put(line)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # caught, so not inherited as ignored
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), stop)
    end_children_with_this_process()
    # Only once a program runs: on Windows, a DLL may not load while a thread reads standard input.
    listen = cache(partial(in_background, read_lines, then=partial(inputs.put, b"")))
    line = sys.stdin.buffer.readline()
    while line and (line == END or run(json.loads(line), inputs, signals, listen)):
        line = inputs.get()


def run(
    job: dict[str, Any], inputs: Inputs, signals: list[int], listen: Callable[[], object]
) -> bool:
    """Returns whether another job may follow."""
    output, program_output = os.pipe()
    try:
        program = start(job, program_output)
    except OSError as error:
        report(error.strerror or str(error))
        return False
    report("")
    listen()
    os.close(program_output)
    logger = in_background(partial(keep_log, output, job["log"]))
    waiter = in_background(program.wait, then=partial(inputs.put, END))
    goes_on = inputs.get()
    end(program, waiter)
    logger.join(GRACE_S)
    # Only this process's end closes a relay, a job object, or a pipe that a daemon still holds.
    is_clean = not (job.get("socket") or sys.platform == "win32" or logger.is_alive())
    ready = bool(goes_on) and is_clean and not signals
    status = -signals[0] if signals else program.returncode  # a program may exit 0 or 1 on a signal
    report(f"{status} ready" if ready else status)
    return ready


def end_children_with_this_process() -> None:
    """Windows has job objects in place of process groups. This one closes when the wrapper ends."""
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        extended_limits, kill_on_close = 9, 0x2000
        limits = struct.pack("16xI124x" if sys.maxsize > 2**32 else "16xI92x", kill_on_close)
        kernel.SetInformationJobObject(job, extended_limits, limits, len(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))  # this process


def start(job: dict[str, Any], output: int) -> "subprocess.Popen[bytes]":
    stdin, stdout = subprocess.DEVNULL, output
    if job.get("terminal"):
        stdin = stdout = os.open(job["terminal"], os.O_RDWR | os.O_NOCTTY)
    elif job.get("socket"):
        stdin, stdout = relay(*job["socket"])
    place = {"cwd": job["cwd"], "env": job["env"], "start_new_session": True}
    program = subprocess.Popen(job["command"], stdin=stdin, stdout=stdout, stderr=output, **place)
    if job.get("terminal"):
        os.close(stdin)
    return program


def relay(host: str, port: int) -> tuple[int, int]:
    """Pipes for the program's standard input and output, carried to the bench's socket."""
    import socket

    def carry(read: Callable[[int], bytes], write: Callable[[bytes], object]) -> None:
        while data := read(512):
            write(data)

    bench = socket.create_connection((host, port))
    bench.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    (stdin, to_program), (from_program, stdout) = os.pipe(), os.pipe()
    in_background(partial(carry, bench.recv, partial(os.write, to_program)))
    in_background(partial(carry, partial(os.read, from_program), bench.sendall))
    return stdin, stdout


def keep_log(output: int, path: str | None) -> None:
    size, tail = 0, b""
    append(path, b"")
    while data := os.read(output, 65536):
        room = max(LOG_LIMIT - size, 0)
        if room:
            append(path, data[:room])
        tail = (tail + data[room:])[-LOG_TAIL:]
        size += len(data)
    os.close(output)
    left_out = size - LOG_LIMIT - len(tail)
    append(path, (b"\n[%d bytes left out]\n" % left_out if left_out > 0 else b"") + tail)


def append(path: str | None, data: bytes) -> None:
    # A full disk must not block the program. The recorder reports it.
    with suppress(OSError), open(path or os.devnull, "ab") as log:
        log.write(data)


def end(program: "subprocess.Popen[bytes]", waiter: threading.Thread) -> None:
    if sys.platform == "win32":
        program.kill()
    else:
        with suppress(OSError):
            os.killpg(program.pid, signal.SIGTERM)
            waiter.join(GRACE_S)
        with suppress(OSError):
            os.killpg(program.pid, signal.SIGKILL)
    waiter.join()


def in_background(
    work: Callable[[], object], then: Callable[[], None] = lambda: None
) -> threading.Thread:
    def run() -> None:
        with suppress(OSError):
            work()
        then()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread


def report(outcome: int | str) -> None:
    with suppress(OSError):
        os.write(1, f"{outcome}\n".encode())


if __name__ == "__main__":
    main()
    os._exit(0)  # the reading thread never returns
