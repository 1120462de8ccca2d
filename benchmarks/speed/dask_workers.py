"""A Dask cluster on loopback whose workers have one core each. Linux only."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def cluster_of(workers: int) -> Iterator[str]:
    """Gives the scheduler's address. A worker that saw every core would use them all."""
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        cluster = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")  # type: ignore[no-untyped-call]
        address = stack.enter_context(cluster).scheduler_address
        worker = [sys.executable, "-m", "dask", "worker", address, "--host", "127.0.0.1"]
        options = ["--nthreads", "1", "--memory-limit", "0", "--no-nanny", "--no-dashboard"]
        for core in sorted(os.sched_getaffinity(0))[:workers]:
            command = ["taskset", "-c", str(core), *worker, *options]
            process = subprocess.Popen(
                command, env=os.environ | {"DO_NOT_TRACK": "1"}, stderr=subprocess.DEVNULL
            )
            stack.enter_context(process)
            stack.callback(process.kill)
        with Client(address) as client:  # type: ignore[no-untyped-call]
            client.wait_for_workers(workers, timeout=120)
        yield address
