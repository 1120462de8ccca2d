"""Embeddings that the user brings. They are the features by which rows are grouped and labelled.

The encoder still reads the rows, since names and the checks for praise need its own space.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.evidence import find_evidence
from misstep.embeddings.features import FeatureSpace
from misstep.embeddings.user_encoders import as_vectors
from misstep.schema.arrays import Floats, Ints, unit
from misstep.schema.errors import MisstepError

READY = "ready"  # the column in which distinct rows carry them
NEEDS_EMBEDDINGS = (
    "The taxonomy was found in ready embeddings, so it can place a text only with that text's own. "
    "Give them to `misstep.label` as `embeddings`, or find the categories again with misstep's "
    "encoder: `misstep refit DIR`."
)


@dataclass(frozen=True)
class ReadySpace(FeatureSpace):
    """Looks up the user's vectors by a hash of the evidence. They are not saved with it."""

    keys: Ints  # the hashes of their evidence, sorted
    vectors: Floats

    def features(self, embeddings: Floats, evidence: pl.Series) -> Floats:
        """A lone sentence of a row has no embedding of its own, and gets zeros."""
        if not len(self.keys):
            raise MisstepError(NEEDS_EMBEDDINGS)
        keys = _keys(evidence)
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return unit((self.vectors[at] - self.mean) * (self.keys[at] == keys)[:, None])

    def holding(self, rows: pl.DataFrame, encoder: Encoder) -> "ReadySpace":
        """For distinct rows with their READY embeddings."""
        if (width := (vectors := rows[READY].to_numpy()).shape[1]) != len(self.mean):
            raise MisstepError(
                f"The embeddings have {width} columns, and the taxonomy's had {len(self.mean)}."
            )
        evidence = find_evidence(rows["explanation"], self.boilerplate, encoder)["evidence"]
        keys, firsts = np.unique(_keys(evidence), return_index=True)
        return replace(self, keys=keys, vectors=vectors[firsts])

    def emptied(self) -> "ReadySpace":
        return replace(self, keys=self.keys[:0], vectors=self.vectors[:0])


def ready_space(space: FeatureSpace, rows: pl.DataFrame, encoder: Encoder) -> ReadySpace:
    vectors = rows[READY].to_numpy()
    centred = replace(space, mean=vectors.mean(axis=0), embedding_weight=0.0)
    empty = ReadySpace(**vars(centred), keys=np.empty(0, np.int64), vectors=vectors[:0])
    return empty.holding(rows, encoder)


def with_ready(rows: pl.DataFrame, fields: pl.DataFrame, embeddings: Any) -> pl.DataFrame:
    """Distinct rows with READY, given one embedding for each of the input rows in `fields`."""
    vectors = as_vectors(embeddings, len(fields), "`embeddings` must have")
    firsts = fields.select("explanation").with_row_index().unique("explanation", keep="first")
    vectors = vectors[rows.join(firsts, "explanation", "left", maintain_order="left")["index"]]
    if not np.isfinite(vectors).all():
        raise MisstepError("`embeddings` has NaN or infinity in a row that has an explanation.")
    return rows.with_columns(
        pl.Series(READY, unit(vectors), pl.Array(pl.Float32, vectors.shape[1]))
    )


def _keys(evidence: pl.Series) -> Ints:
    return evidence.hash().reinterpret(signed=True).to_numpy()
