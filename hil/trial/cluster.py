"""Runs on a Dask cluster."""

import contextlib
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from hil.base.errors import HilError, UsageError
from hil.config.model import Config
from hil.trial.batch import may_run_beside_others

CONNECT_S = 10


def check_cluster(config: Config) -> None:
    if not find_spec("distributed"):
        raise UsageError("--scheduler needs Dask. Install it with `pip install 'hil-bench[dask]'`.")
    if not may_run_beside_others(config):
        raise UsageError("A board cannot be used from a cluster. Leave out --scheduler.")


@contextlib.contextmanager
def cluster_client(address: str) -> Iterator[Any]:
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HilError(
            f"No Dask scheduler answers at {address}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    try:
        with client:
            yield client
    except Exception as error:  # whatever went wrong on another machine
        raise HilError(
            f"The cluster at {address} could not do a run: {error!r}. Check that its workers have "
            "this release of hil-bench, and give the same command to resume."
        ) from error
