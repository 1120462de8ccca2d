"""Distinct explanations, with their embeddings and features."""

from collections.abc import Iterable
from dataclasses import dataclass
from zlib import crc32

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.features import FeatureSpace, fit_space
from misstep.schema.arrays import Bools, Floats, Ints, Words
from misstep.schema.rows import FIELDS
from misstep.schema.texts import gathered

# Rows that agree on these are labelled alike.
KEY = ("explanation", "family")
# Grouping or joining on the texts would copy them all. Among ten million texts, the chance that any
# two share a 64-bit hash is three in a million.
HASHED_KEY = (pl.col("explanation").hash(0) ^ pl.col("family").hash(1)).alias("key")


@dataclass(frozen=True)
class Points:
    rows: pl.DataFrame  # from `distinct_rows`, with their `evidence`
    embeddings: Floats
    features: Floats
    tuned: bool = False  # alike embeddings show the same fault, and not the same subject

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def tracks(self) -> Words:
        """The family that the input gave each row, or "". No cluster spans two."""
        return self.rows["family"].fill_null("").to_numpy().astype(np.str_)

    def take(self, which: Ints | Bools) -> "Points":
        at = np.arange(len(self))[which]
        return Points(self.rows[at], self.embeddings[at], self.features[at], self.tuned)


def points_in(
    space: FeatureSpace, rows: pl.DataFrame, embeddings: Floats, encoder: Encoder
) -> Points:
    tuned = bool(encoder.classes and space.embedding_weight)
    return Points(rows, embeddings, space.features(embeddings, rows["evidence"]), tuned)


def points_afresh(
    space: FeatureSpace, rows: pl.DataFrame, embeddings: Floats, encoder: Encoder
) -> Points:
    """In a space like `space`, but fitted to these rows' own words."""
    multilingual = not len(space.lexicon.vocabulary)
    own = fit_space(rows, embeddings, space.boilerplate, multilingual)
    return points_in(own, rows, embeddings, encoder)


def distinct_rows(fields: pl.DataFrame) -> pl.DataFrame:
    """The rows to label, once each, in an order set by their content. Any head is a fair sample."""
    least_step = pl.col("step").min_by("step")  # `min` would copy every step
    rows = (
        fields.filter(pl.col("left_out").is_null())
        .group_by(HASHED_KEY)
        .agg(pl.first(*KEY), least_step, pl.min("dataset"), copies=pl.len())
        .select(*KEY, "step", "dataset", "copies")
    )
    hashes = np.fromiter((crc32(text.encode()) for text in rows["explanation"]), np.uint32)
    return rows.sort(pl.Series(hashes), *KEY)


def text_rows(texts: Iterable[str]) -> pl.DataFrame:
    """Distinct rows that are bare explanations."""
    return distinct_rows(pl.DataFrame([{"explanation": text} for text in texts], FIELDS))


def spread(fields: pl.DataFrame, rows: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """Give each input row the labels of its distinct row, or the reason it was left out."""
    keys = fields.select(key=pl.when(pl.col("left_out").is_null()).then(HASHED_KEY))
    found = keys.join(
        rows.select(HASHED_KEY).with_row_index(), "key", "left", maintain_order="left"
    )
    every = gathered(labels, found["index"])
    return every.with_columns(
        unassigned_reason=pl.coalesce(fields["left_out"], "unassigned_reason")
    )
