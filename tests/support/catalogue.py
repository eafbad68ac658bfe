"""The catalogue's working autopilots, built once."""

from functools import cache
from tempfile import TemporaryDirectory

from tests.catalogue.run import build, variants, wiring
from tests.support import require_tool

# A quarter of the usual rate, and no check of a clock that other tests have checked.
QUICK = {"loop": {"rate_hz": 5}, "link": {"clock": "ship", "connect_timeout_s": 60}}


@cache
def _built(part):
    require_tool("cc")
    folder = TemporaryDirectory(prefix="hil-catalogue-")
    return build(part, folder.name), folder


def catalogued(name, part="working"):
    """Its layers."""
    return wiring(variants(part)[name], _built(part)[0]), QUICK
