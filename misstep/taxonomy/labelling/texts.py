"""From explanations to labels: their evidence, its embeddings, and the classifier."""

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.evidence import Boilerplate, find_evidence
from misstep.embeddings.language import not_english
from misstep.embeddings.terms import stems
from misstep.schema.arrays import Floats
from misstep.schema.rows import LABELS
from misstep.taxonomy.labelling.classifier import Classifier, classify
from misstep.taxonomy.points import Points, points_in

# A sentence gives its row a second category only if it is labelled this surely.
SECOND_CONFIDENCE = 0.35


def with_evidence(rows: pl.DataFrame, boilerplate: Boilerplate) -> pl.DataFrame:
    return rows.with_columns(find_evidence(rows["explanation"], boilerplate))


def points_of(rows: pl.DataFrame, classifier: Classifier) -> Points:
    """One or more distinct rows, in a taxonomy's feature space."""
    return _embedded(with_evidence(rows, classifier.space.boilerplate), classifier)


def label_shard(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """LABELS for some distinct rows, and each `embedding` that they brought or that was needed."""
    rows = with_evidence(rows, classifier.space.boilerplate).with_row_index("at")
    foreign = pl.repeat(False, len(rows), eager=True)
    if classifier.encoder.english_only:
        foreign = not_english(rows["explanation"])
    labels = _label(rows.filter(~foreign), classifier)
    seconds = _second_categories(rows.join(labels["at", "category"], "at"), classifier)
    unread = rows.filter(foreign).select("at", unassigned_reason=pl.lit("other_language"))
    both = pl.concat([labels.update(seconds, "at"), unread], how="diagonal")
    return both.sort("at").drop("at")


def student_labels(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """LABELS without the encoder, for rows with their evidence."""
    space = classifier.space
    predicted = space.student.predict(stems(rows["evidence"]), len(rows))
    return classify(points_in(space, rows, predicted, classifier.encoder), classifier)


def recalled_embeddings(rows: pl.DataFrame, classifier: Classifier) -> Floats:
    """For stored rows. One that brings no `embedding` was labelled by the student, if any."""
    student = classifier.space.student
    if not np.isfinite(student.least_confidence):
        return _embeddings(rows, classifier.encoder)
    embeddings = student.predict(stems(rows["evidence"]), len(rows))
    if (known := known_embeddings(rows).is_not_null()).any():
        embeddings[known.to_numpy()] = _embeddings(rows.filter(known), classifier.encoder)
    return embeddings


def as_bytes(embeddings: Floats) -> pl.Series:
    """Unlike an array column, this takes no room where it is null."""
    return pl.Series([embedding.tobytes() for embedding in embeddings], dtype=pl.Binary)


def known_embeddings(rows: pl.DataFrame) -> pl.Series:
    unknown = pl.repeat(None, len(rows), dtype=pl.Binary, eager=True)
    return rows.get_column("embedding", default=unknown)


def _label(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """From the student where it is sure, else from the encoder. `at` says which row each is."""
    schema = pl.Schema({**LABELS, "at": pl.UInt32(), "embedding": pl.Binary()})
    parts, least = [pl.DataFrame(schema=schema)], classifier.space.student.least_confidence
    if len(rows) and np.isfinite(least):
        quick = student_labels(rows, classifier)
        sure = quick["confidence"].fill_null(0) >= least
        parts.append(quick.with_columns(rows["at"], embedding=known_embeddings(rows)).filter(sure))
        rows = rows.filter(~sure)
    if len(rows):
        points = _embedded(rows, classifier)
        embeddings = as_bytes(points.embeddings)
        parts.append(classify(points, classifier).with_columns(rows["at"], embedding=embeddings))
    return pl.concat(parts)


def _second_categories(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """`second_category` of each row `at` which one sentence is surely about another fault."""
    sentences = (
        rows.filter(pl.col("sentences").list.len() > 1, pl.col("category").is_not_null())
        .select("family", "praise", row="at", first="category", evidence="sentences")
        .explode("evidence")
        .with_row_index("at")
    )
    if len(sentences) and np.isfinite(classifier.space.student.least_confidence):
        # The encoder would take as long over the sentences as over all the rows.
        labels = student_labels(sentences, classifier).with_columns(sentences["at"])
    else:
        labels = _label(sentences, classifier)
    return (
        labels.join(sentences["at", "row", "first"], "at")
        .filter(pl.col("category") != pl.col("first"), pl.col("confidence") >= SECOND_CONFIDENCE)
        .sort("confidence", "category")
        .unique("row", keep="last")
        .select(at="row", second_category="category")
    )


def _embedded(rows: pl.DataFrame, classifier: Classifier) -> Points:
    embeddings = _embeddings(rows, classifier.encoder)
    return points_in(classifier.space, rows, embeddings, classifier.encoder)


def _embeddings(rows: pl.DataFrame, encoder: Encoder) -> Floats:
    known = known_embeddings(rows)
    if len(gaps := known.is_null().arg_true()):
        found = encoder.embed(rows["evidence"].gather(gaps).to_list())
        known = known.clone().scatter(gaps, as_bytes(found))
    return np.frombuffer(b"".join(known), np.float32).reshape(len(known), -1)
