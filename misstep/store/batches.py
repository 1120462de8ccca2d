"""Store and load each batch's rows, labels and embeddings."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import polars as pl
from cachetools import LRUCache, cached

from misstep.corpus.tables import stack
from misstep.reports.drift import batch_counts
from misstep.schema.rows import Corpus, Labelled
from misstep.schema.taxonomy import Batch, Delivery, Taxonomy
from misstep.store.files import keep, stored
from misstep.store.migrations import upgraded_labels, upgraded_pool

CACHED_BYTES = 50_000_000


def keep_delivery(
    folder: Path, corpus: Corpus, date: datetime.date, files: Sequence[str] = ()
) -> Delivery:
    return Delivery(
        id=corpus.batch,
        date=date,
        rows=len(corpus.fields),
        files=list(files),
        table=keep(folder, corpus.table, "parquet"),
        fields=keep(folder, corpus.fields, "parquet"),
    )


def keep_labels(
    folder: Path, delivery: Delivery, fields: pl.DataFrame, labels: pl.DataFrame
) -> Batch:
    files = {
        "labels": keep(folder, labels, "parquet"),
        "counts": keep(folder, batch_counts(fields, labels).sort(pl.all()), "parquet"),
    }
    return Batch.model_validate(delivery.model_dump() | files)


def keep_embeddings(folder: Path, rows: pl.DataFrame) -> str:
    """Store the `embedding` of each `explanation` that has one."""
    known = rows.select("explanation", "embedding").drop_nulls().unique("explanation")
    return keep(folder, known.sort("explanation"), "parquet")


def load_frame(folder: Path, name: str) -> pl.DataFrame:
    return _read_frame(stored(folder, name)).clone()


@cached(LRUCache(CACHED_BYTES, getsizeof=pl.DataFrame.estimated_size), lock=Lock())
def _read_frame(path: Path) -> pl.DataFrame:
    """One edit reads the same files many times. They are named after their content."""
    return pl.read_parquet(path, glob=False)


def load_labels(folder: Path, batch: Batch) -> pl.DataFrame:
    return upgraded_labels(load_frame(folder, batch.labels))


def load_pool(folder: Path, name: str) -> pl.DataFrame:
    return upgraded_pool(load_frame(folder, name))


def every_table(folder: Path, batches: Sequence[Delivery]) -> pl.DataFrame:
    return stack([load_frame(folder, batch.table) for batch in batches])


def every_field(folder: Path, batches: Sequence[Delivery]) -> pl.DataFrame:
    return pl.concat(load_frame(folder, batch.fields) for batch in batches)


def every_label(folder: Path, batches: Sequence[Batch]) -> pl.DataFrame:
    return pl.concat(load_labels(folder, batch) for batch in batches)


def load_rows(folder: Path, taxonomy: Taxonomy) -> Labelled:
    """Every batch so far, in order of arrival."""
    batches = taxonomy.batches
    return Labelled(
        every_table(folder, batches), every_field(folder, batches), every_label(folder, batches)
    )
