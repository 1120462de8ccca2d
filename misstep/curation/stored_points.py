"""The features of stored rows, from their stored evidence and embeddings."""

from collections.abc import Iterator
from pathlib import Path
from threading import Lock

import numpy as np
import polars as pl
from cachetools import LRUCache, cached
from cachetools.keys import hashkey

from misstep.embeddings.user_embeddings import ReadySpace
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Batch, Taxonomy
from misstep.store.batches import load_frame, load_labels
from misstep.taxonomy.labelling.classifier import Classifier
from misstep.taxonomy.labelling.shards import LABEL_SHARD
from misstep.taxonomy.labelling.texts import recalled_embeddings, with_evidence
from misstep.taxonomy.points import KEY, Points, distinct_rows, points_in
from misstep.taxonomy.sample import SAMPLE_ROWS

CACHED_ROWS = 60_000  # about 200 MB


def stored_points(folder: Path, batch: Batch, classifier: Classifier) -> Iterator[Points]:
    """The batch's distinct rows that state a mistake, a shard at a time."""
    if batch.rows <= CACHED_ROWS:
        return iter(_cached_shards(folder, batch, classifier))
    return _shards(folder, batch, classifier)


def sample_points(folder: Path, taxonomy: Taxonomy, classifier: Classifier) -> Points:
    """A random sample of all batches. Its rows have their `category` and `cluster`."""
    share, parts = SAMPLE_ROWS / sum(batch.rows for batch in taxonomy.batches), []
    for batch in taxonomy.batches:
        if points := next(stored_points(folder, batch, classifier), None):
            labels = load_labels(folder, batch).select("category", "cluster")
            part = points.take(np.arange(len(points)) < share * batch.rows)
            parts.append((part.rows.hstack(labels[part.rows["place"]]), part))
    if not parts:
        raise MisstepError("No stored row states a mistake. Ingest some that do.")
    return Points(
        pl.concat(rows for rows, _ in parts),
        np.concatenate([part.embeddings for _, part in parts]),
        np.concatenate([part.features for _, part in parts]),
        parts[0][1].tuned,
    )


def _shards(folder: Path, batch: Batch, classifier: Classifier) -> Iterator[Points]:
    """Each row has the `place` in the batch of one of its copies."""
    space, encoder = classifier.space, classifier.encoder
    fields, labels = load_frame(folder, batch.fields), load_labels(folder, batch)
    states_mistake = pl.col("evidence").is_not_null()
    if not batch.embeddings:  # format 1 stored no evidence either
        states_mistake |= pl.col("unassigned_reason").fill_null("fits_nothing") == "fits_nothing"
    known = (
        fields.select(KEY)
        .hstack(labels.select("evidence", "unassigned_reason"))
        .with_row_index("place")
        .filter(states_mistake)
        .unique(KEY, keep="first")
        .drop("unassigned_reason")
    )
    rows = distinct_rows(fields).join(known, KEY, nulls_equal=True, maintain_order="left")
    if batch.embeddings:
        stored = load_frame(folder, batch.embeddings)
        rows = rows.join(stored, "explanation", "left", maintain_order="left")
    for shard in rows.iter_slices(LABEL_SHARD):
        if shard["evidence"].has_nulls():
            shard = with_evidence(shard.drop("evidence"), space.boilerplate, encoder)
        embeddings = recalled_embeddings(shard, classifier)
        shard = shard.select(
            *(*KEY, "step", "dataset", "copies", "place", "evidence"),
            sentences=pl.concat_list("evidence"),
            praise=0,
        )
        if isinstance(space, ReadySpace):  # the user's embeddings are not stored
            yield Points(shard, embeddings, embeddings)
        else:
            yield points_in(space, shard, embeddings, encoder)


@cached(
    LRUCache(CACHED_ROWS, getsizeof=lambda shards: sum(map(len, shards))),
    # Stored files are named after their content, and no edit changes a row's evidence.
    key=lambda _, batch, classifier: hashkey(
        batch.fields, batch.embeddings, classifier.space.mean.tobytes()
    ),
    lock=Lock(),
)
def _cached_shards(folder: Path, batch: Batch, classifier: Classifier) -> list[Points]:
    return list(_shards(folder, batch, classifier))
