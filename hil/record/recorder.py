"""Writes a trial's rows, states and wire log as they come."""

import os
from collections.abc import Iterable, Sequence
from io import FileIO
from pathlib import Path

from hil.base.bridge import StateChange
from hil.base.errors import writing
from hil.base.text import escape_bytes
from hil.record.folder import SAMPLES, STATES, WIRE
from hil.record.samples import Array, format_rows
from hil.record.states import HEADER, format_changes

WIRE_HEADER = b"# seconds since the port opened, > to the autopilot or < from it, and the bytes\n"


def wire_lines(entries: Iterable[tuple[float, str, bytes]], binary: bool = False) -> list[str]:
    """A binary protocol is shown in hex, as its manuals do."""
    return [
        f"{time:.6f} {side} {data.hex(' ') if binary and side != '#' else escape_bytes(data)}"
        for time, side, data in entries
    ]


class Recorder:
    """Nothing is buffered here, so a kill loses only what had not yet arrived."""

    def __init__(self, folder: Path, columns: Sequence[str]) -> None:
        self.state_changes, self._folder = 0, folder
        self._states: FileIO | None = None  # most autopilots report none
        with writing(folder):
            self._samples = FileIO(folder / SAMPLES, "x")
            self._wire = FileIO(folder / WIRE, "x")
        _write(self._samples, ",".join(columns).encode() + b"\n")
        _write(self._wire, WIRE_HEADER)

    def add(self, rows: Array, wire: Sequence[str], states: Sequence[StateChange] = ()) -> None:
        if states:
            with writing(self._folder / STATES):
                self._states = self._states or FileIO(self._folder / STATES, "x")
            _write(self._states, HEADER * (not self.state_changes) + format_changes(states))
            self.state_changes += len(states)
        if len(rows):
            _write(self._samples, format_rows(rows))
        if wire:
            _write(self._wire, "\n".join(wire).encode() + b"\n")

    def close(self) -> None:
        """The rows must be on the disk before a verdict vouches for them."""
        with writing(self._samples.name), self._samples, self._wire:
            os.fsync(self._samples.fileno())
            if self._states:
                with self._states:
                    os.fsync(self._states.fileno())


def _write(file: FileIO, data: bytes) -> None:
    with writing(file.name):
        while data:
            data = data[file.write(data) :]
