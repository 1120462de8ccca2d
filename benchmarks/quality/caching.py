"""Embeddings and layouts are computed once, however many runs need them."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import joblib
import numpy as np

from misstep.embeddings.encoder import Encoder
from misstep.schema.arrays import Floats
from misstep.taxonomy.clustering.layout import lay_out


@contextmanager
def caching(folder: Path) -> Iterator[joblib.Memory]:
    """Gives a store in `folder` for any other result that does not depend on misstep's code."""
    folder.mkdir(parents=True, exist_ok=True)
    with _keeping_embeddings(folder / "embeddings.sqlite"), _keeping_layouts():
        yield joblib.Memory(folder, verbose=0)


@contextmanager
def _keeping_embeddings(path: Path) -> Iterator[None]:
    compute = Encoder.embed

    def embed(encoder: Encoder, texts: Sequence[str]) -> Floats:
        key, query = _key(encoder), "SELECT vector FROM vectors WHERE encoder = ? AND text = ?"
        # Shards run in threads, which cannot share a connection.
        with closing(sqlite3.connect(path, timeout=60)) as store:
            known = {t: row[0] for t in set(texts) for row in store.execute(query, (key, t))}
            if new := sorted(set(texts) - known.keys()):
                known |= zip(
                    new, (vector.tobytes() for vector in compute(encoder, new)), strict=True
                )
                with store:
                    rows = [(key, text, known[text]) for text in new]
                    store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
        return np.stack([np.frombuffer(known[text], np.float32) for text in texts])

    with closing(sqlite3.connect(path, timeout=60)) as store:
        store.execute(
            "CREATE TABLE IF NOT EXISTS vectors (encoder, text, vector, UNIQUE (encoder, text))"
        )
    with patch.object(Encoder, "embed", embed):
        yield


@cache
def _key(encoder: Encoder) -> str:
    return str(joblib.hash((encoder.model, encoder.revision, encoder.adapter, encoder.device)))


@contextmanager
def _keeping_layouts() -> Iterator[None]:
    """In memory only, so that a change to the layout's code shows in the next run."""
    known: dict[str, Floats] = {}

    def remembered(vectors: Floats, seed: int) -> Floats:
        if (key := joblib.hash((vectors, seed))) not in known:
            known[key] = lay_out(vectors, seed)
        return known[key].copy()

    with patch("misstep.taxonomy.discovery.lay_out", remembered):
        yield
