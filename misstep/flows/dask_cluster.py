"""Sends a flow's shards to a Dask cluster."""

import logging
from typing import Any

from prefect import Flow

from misstep.runner import Arguments, Outcome
from misstep.schema.errors import MisstepError

log = logging.getLogger(__name__)


def on_dask(flow: Flow[Arguments, Outcome], address: str) -> Flow[Arguments, Outcome]:
    """The same flow, embedding and labelling on the workers of the scheduler at `address`."""
    try:
        from distributed import Client

        from misstep.flows.dask_runner import ReportingDaskRunner
    except ImportError as error:
        raise MisstepError(
            "Dask needs an extra. In misstep's clone, run: "
            "pip install -c constraints.txt -e '.[dask]'"
        ) from error
    # The task runner would connect only at the first shard, after the input has been read.
    try:
        client: Any = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise MisstepError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`."
        ) from error
    with client:
        if not client.nthreads():
            log.warning("The Dask cluster at %s has no workers. Shards will wait for one.", address)
    return flow.with_options(task_runner=ReportingDaskRunner(address=address))
