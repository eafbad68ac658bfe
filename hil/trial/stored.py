"""The config of a stored trial, as a layer."""

import copy
from contextlib import suppress

from hil.config.sources import Layer
from hil.record.folder import SUMMARY, Result
from hil.verdict.limits import FINAL_MEASURES


def stored_layer(result: Result) -> Layer:
    config = copy.deepcopy(result.config)
    # A trial that was not asked to settle keeps its verdict.
    with suppress(AttributeError, TypeError):  # the loader names what is wrong with it
        for name in FINAL_MEASURES:
            given = config.get("criteria", {}).get(name) or []
            for limit in given if isinstance(given, list) else [given]:
                if limit.keys().isdisjoint(("from_s", "to_s")):
                    limit.setdefault("settled", False)
    return Layer(str(result.folder / SUMMARY), config)
