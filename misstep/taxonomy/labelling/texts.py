"""From explanations to points: their evidence, and its embeddings."""

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.evidence import Boilerplate, find_evidence
from misstep.embeddings.terms import stems
from misstep.schema.arrays import Floats
from misstep.taxonomy.labelling.classifier import Classifier
from misstep.taxonomy.points import Points, points_in

EVIDENCE = ("evidence", "sentences", "praise")  # the columns that `find_evidence` gives


def has_evidence(rows: pl.DataFrame) -> bool:
    return set(EVIDENCE) <= set(rows.columns)


def with_evidence(rows: pl.DataFrame, boilerplate: Boilerplate, encoder: Encoder) -> pl.DataFrame:
    if has_evidence(rows):
        return rows
    return rows.with_columns(find_evidence(rows["explanation"], boilerplate, encoder))


def points_of(rows: pl.DataFrame, classifier: Classifier) -> Points:
    """One or more distinct rows, in a taxonomy's feature space."""
    return embedded(
        with_evidence(rows, classifier.space.boilerplate, classifier.encoder), classifier
    )


def embedded(rows: pl.DataFrame, classifier: Classifier) -> Points:
    """`points_of` rows that have their `evidence`."""
    embeddings = _embeddings(rows, classifier.encoder)
    return points_in(classifier.space, rows, embeddings, classifier.encoder)


def recalled_embeddings(rows: pl.DataFrame, classifier: Classifier) -> Floats:
    """For stored rows. One that brings no `embedding` was labelled by the student, if any."""
    student = classifier.space.student
    if not student.is_fitted:
        return _embeddings(rows, classifier.encoder)
    embeddings, _ = student.predict(stems(rows["evidence"]), len(rows))
    if (known := known_embeddings(rows).is_not_null()).any():
        embeddings[known.to_numpy()] = _embeddings(rows.filter(known), classifier.encoder)
    return embeddings


def as_bytes(embeddings: Floats) -> pl.Series:
    """Unlike an array column, this takes no room where it is null."""
    return pl.Series([embedding.tobytes() for embedding in embeddings], dtype=pl.Binary)


def known_embeddings(rows: pl.DataFrame) -> pl.Series:
    unknown = pl.repeat(None, len(rows), dtype=pl.Binary, eager=True)
    return rows.get_column("embedding", default=unknown)


def _embeddings(rows: pl.DataFrame, encoder: Encoder) -> Floats:
    known = known_embeddings(rows)
    if len(gaps := known.is_null().arg_true()):
        found = encoder.embed(rows["evidence"].gather(gaps).to_list())
        known = known.clone().scatter(gaps, as_bytes(found))
    return np.frombuffer(b"".join(known), np.float32).reshape(len(known), -1)
