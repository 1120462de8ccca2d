"""The second fault of a row whose evidence has several sentences."""

import polars as pl

from misstep.taxonomy.labelling.classifier import Classifier
from misstep.taxonomy.labelling.routing import encoder_labels, student_labels

# A sentence gives its row a second category only if it is labelled this surely.
SECOND_CONFIDENCE = 0.35


def second_categories(rows: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """`second_category` of each row `at` which one sentence is surely about another fault."""
    sentences = (
        rows.filter(pl.col("sentences").list.len() > 1, pl.col("category").is_not_null())
        .select("family", "praise", row="at", first="category", evidence="sentences")
        .explode("evidence")
        .with_row_index("at")
    )
    if len(sentences) and classifier.space.student.is_fitted:
        # The encoder would take as long over the sentences as over all the rows.
        labels = student_labels(sentences, classifier).with_columns(sentences["at"])
    else:
        labels = encoder_labels(sentences, classifier)
    return (
        labels.join(sentences["at", "row", "first"], "at")
        .filter(pl.col("category") != pl.col("first"), pl.col("confidence") >= SECOND_CONFIDENCE)
        .sort("confidence", "category")
        .unique("row", keep="last")
        .select(at="row", second_category="category")
    )
