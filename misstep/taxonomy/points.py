"""Distinct explanations, and their vectors."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
import polars as pl

from misstep.schema.arrays import Bools, Floats, Ints, Words

# Rows that agree on these are labelled alike.
KEY = ("explanation", "family")


@dataclass(frozen=True)
class Points:
    rows: pl.DataFrame  # from `distinct_rows`
    meanings: Floats  # the encoder's vectors
    vectors: Floats  # the view's

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def track_names(self) -> Words:
        """The family that the input gave each row, or ""."""
        return self.rows["family"].fill_null("").to_numpy().astype(np.str_)

    def tracks(self) -> list[Bools]:
        """The rows of each track, which are clustered apart."""
        names = self.track_names
        return [names == name for name in np.unique(names)]

    def tracks_of(self, groups: Ints) -> Words:
        """The track of each group. No group spans two."""
        return self.track_names[np.unique(groups, return_index=True)[1]]

    def nearest(self, directions: Floats, tracks: Words) -> tuple[Ints, Ints]:
        """The directions that some point of their track is nearest to, and each point's own."""
        scores = np.where(self.track_names[:, None] == tracks, self.vectors @ directions.T, -9)
        return np.unique(scores.argmax(axis=1), return_inverse=True)

    def take(self, which: Ints | Bools) -> "Points":
        at = np.arange(len(self))[which]
        return Points(self.rows[at], self.meanings[at], self.vectors[at])


def distinct_rows(fields: pl.DataFrame) -> pl.DataFrame:
    """The rows to label, once each, in an order set by their content. Any head is a fair sample."""
    rows = (
        fields.filter(pl.col("left_out").is_null())
        .group_by(KEY)
        .agg(pl.min("step", "dataset"), copies=pl.len())
    )
    hashes = [crc32(text.encode()) for text in rows["explanation"]]
    return rows.sort(pl.Series(hashes, dtype=pl.UInt32), *KEY)


def spread(fields: pl.DataFrame, rows: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """Give each input row the labels of its distinct row, or the reason it was left out."""
    numbered = rows.select(*KEY, left_out=pl.lit(None, pl.String)).with_row_index()
    on = [*KEY, "left_out"]
    found = fields.select(on).join(numbered, on, "left", nulls_equal=True, maintain_order="left")
    every = labels.select(pl.all().gather(found["index"]))
    return every.with_columns(unassigned_reason=pl.coalesce(found["left_out"], "unassigned_reason"))
