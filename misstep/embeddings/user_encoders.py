"""Encoders that are the user's own Python objects. No folder can hold one."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from threading import Lock
from typing import Any, Protocol

import numpy as np

from misstep.schema.arrays import Floats, unit
from misstep.schema.errors import MisstepError

PREFIX = "object:"
PROBES = ("The answer is wrong.", "It cites a source that does not exist.")
_encoding = Lock()  # shards run in threads, and the user's object may not be safe in them


class TextEncoder(Protocol):
    """Anything that gives a row of numbers for each text, as a `SentenceTransformer` does."""

    def encode(self, texts: list[str], /) -> Any: ...


@dataclass
class ObjectBackend:
    encoder: TextEncoder
    device: str = "its own device"

    def __call__(self, texts: Sequence[str]) -> Floats:
        with _encoding:
            vectors = self.encoder.encode(list(texts))
        return as_vectors(vectors, len(texts), "`encode` must return")


_given: dict[str, ObjectBackend] = {}


def name_of(encoder: TextEncoder) -> str:
    """The name by which this process knows the object from now on. It depends on its output."""
    if not callable(getattr(encoder, "encode", None)):
        raise MisstepError(
            f"`encoder` is a name or an object with an `encode` method, and not a "
            f"{type(encoder).__name__}. Give ready vectors as `embeddings`."
        )
    backend = ObjectBackend(encoder)
    probed = np.rint(100 * unit(backend(PROBES))).astype(np.int8)
    name = f"{PREFIX}{type(encoder).__name__}-{sha256(probed.tobytes()).hexdigest()[:8]}"
    _given[name] = backend
    return name


def backend_named(name: str) -> ObjectBackend:
    if name not in _given:
        raise MisstepError(
            f"The taxonomy was found with a Python object as its encoder ({name}), which this "
            "process lacks. Give it to `misstep.label` as `encoder`, or find the categories again "
            "with `misstep refit DIR --encoder english`."
        )
    return _given[name]


def as_vectors(given: Any, rows: int, demand: str) -> Floats:
    wanted = f"{demand} one row of numbers for each of the {rows:,} texts"
    try:
        vectors = np.asarray(given, np.float32)
    except (TypeError, ValueError) as error:
        raise MisstepError(f"{wanted}: {error}") from error
    if vectors.ndim != 2 or len(vectors) != rows or not vectors.size:
        raise MisstepError(f"{wanted}, and not an array of shape {vectors.shape}.")
    return vectors
