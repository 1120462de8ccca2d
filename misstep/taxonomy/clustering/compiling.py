"""UMAP compiles on first use. This shows its progress, and puts a second core to work on it.

Numba keeps what it compiles on disk. So a second process compiles the parts that this one will
come to last, and this one then finds them there.
"""

import logging
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from joblib import cpu_count
from numba.core.event import Listener, install_listener

log = logging.getLogger(__name__)

REPORT_SECONDS = 10


class _Compilation(Listener):
    """Numba calls it only for a function that is not in the cache."""

    def __init__(self) -> None:
        self.second_process: subprocess.Popen[bytes] | None = None
        self.functions = 0
        self.reported: float | None = None

    def on_start(self, event: Any) -> None:
        if self.reported is not None:
            return
        log.info("UMAP is compiling. That takes a minute or two, on first use only")
        self.reported = time.monotonic()
        if cpu_count() > 1:
            self.second_process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def on_end(self, event: Any) -> None:
        self.functions += 1
        if self.reported is not None and time.monotonic() > self.reported + REPORT_SECONDS:
            log.info("  functions compiled: %d", self.functions)
            self.reported = time.monotonic()


@contextmanager
def watching_compilation() -> Iterator[None]:
    compilation = _Compilation()
    try:
        with install_listener("numba:compile", compilation):
            yield
    finally:
        if compilation.second_process:
            compilation.second_process.kill()  # numba writes its cache atomically
            compilation.second_process.wait()


def compile_last_parts() -> Any:
    """The end of UMAP's import, then the end of its fit: laying out a graph, here a random one."""
    import pynndescent  # noqa: F401
    from scipy.sparse import random_array
    from umap.umap_ import simplicial_set_embedding

    rng = np.random.RandomState(0)
    edges = random_array((2_000, 2_000), density=0.004, dtype=np.float32, rng=0)
    places, _ = simplicial_set_embedding(
        data=rng.normal(size=(2_000, 8)).astype(np.float32),
        graph=(edges + edges.T).tocsr(),
        n_components=2,
        initial_alpha=1.0,
        a=1.9,
        b=0.8,
        gamma=1.0,
        negative_sample_rate=5,
        n_epochs=None,
        init="pca",
        random_state=rng,
        metric="euclidean",
        metric_kwds={},
        densmap=False,
        densmap_kwds={},
        output_dens=False,
        compatibility_layout=False,
    )
    return places


if __name__ == "__main__":
    compile_last_parts()
