"""Keeps matrix products on one thread while a job runs.

BLAS adds up in another order on each number of threads, and a layout turns the last bit into other
clusters. Its idle threads also spin, on the cores that the shards need.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_lock, _limit, _jobs = Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the last job to finish lifts it."""
    import scipy.linalg  # noqa: F401  # SciPy has its own BLAS, and only a loaded one is limited

    global _jobs
    with _lock:
        if not _jobs:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _jobs += 1
    try:
        yield
    finally:
        with _lock:
            _jobs -= 1
            if not _jobs:
                _limit.close()
