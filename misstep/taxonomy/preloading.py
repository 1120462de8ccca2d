"""The libraries that cluster and name take seconds to import, so the command starts early."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from misstep import process
from misstep.embeddings.encoder import Encoder
from misstep.runner import DIRECT, Runner
from misstep.taxonomy.naming.light_bertopic import class_tfidf_type


@contextmanager
def preloading(encoder: Encoder, runner: Runner) -> Iterator[None]:
    """Import them in a thread while the caller embeds.

    Two threads that import one library can deadlock. So the encoder is loaded first, and nothing
    is preloaded beside a user's program or Prefect, which may import anything at any time.
    """
    with ThreadPoolExecutor(1) as pool:
        if process.is_command and runner is DIRECT and encoder.device:
            pool.submit(_import_libraries)  # an import that fails will fail again where it is used
        yield


def _import_libraries() -> None:
    from misstep.taxonomy.clustering.compiling import watching_compilation

    with watching_compilation():  # in the command, this imports UMAP
        class_tfidf_type()
