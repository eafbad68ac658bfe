"""Fit a ship to logs of its steering. Start at `study`, which is slow to load."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hil.studies.identify.study import identify as identify
else:

    def __getattr__(name):
        if name != "identify":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from hil.studies.identify.study import identify

        return identify


MODELS = ("auto", "nomoto1", "nomoto2", "norrbin", "abkowitz")
METHODS = ("auto", "likelihood", "response", "differences", "recursive", "step")
MAX_VALUES = {"rate_hz": 100_000, "speed_kn": 200, "length_m": 1000, "horizon_s": 100_000}
