"""Labels that people set. They hold for every row with the same words, now or later."""

import polars as pl

from misstep.taxonomy.labelling.classifier import Owners, owner_table

DRAWN, PICKED = "drawn", "picked"  # misstep chose the row for a spot check, or a person did
# A correction names a cluster, so it follows merges and splits. Null means "fits nothing".
NO_CORRECTIONS = pl.DataFrame(
    schema={
        "explanation": pl.String,
        "cluster": pl.String,
        "origin": pl.String,  # DRAWN, PICKED, or null if the classifier is not to learn from it
        "evidence": pl.String,
        "embedding": pl.Binary,
    }
)
# What copies of an explanation share: all but case, spacing and the punctuation after words.
WORDING = (
    pl.col("explanation")
    .str.to_lowercase()
    .str.replace_all(r"[.,;:!?…]+(?:\s|$)|[。，！？]", " ")
    .str.replace_all(r"\s{2,}|[^\S ]", " ")  # matching every single space would be slow
    .str.strip_chars()
)


def standing(corrections: pl.DataFrame, owners: Owners) -> pl.DataFrame:
    """The latest correction of each wording, unless its cluster is gone."""
    latest = corrections.filter(WORDING.is_last_distinct())
    return latest.filter(pl.col("cluster").is_in(list(owners)).fill_null(True)).sort("explanation")


def corrected(
    fields: pl.DataFrame, labels: pl.DataFrame, corrections: pl.DataFrame, owners: Owners
) -> pl.DataFrame:
    if corrections.is_empty():
        return labels
    assigned = pl.col("cluster").is_not_null()
    distinct = corrections.select(WORDING, "cluster").unique("explanation", keep="last")
    given = distinct.join(owner_table(owners), "cluster", "left").with_columns(
        confidence=pl.when(assigned).then(1.0),
        runner_up=pl.lit(None, pl.String),
        second_category=pl.lit(None, pl.String),
        unassigned_reason=pl.when(~assigned).then(pl.lit("fits_nothing")),
        is_set=True,
    )
    found = fields.select(WORDING).join(given, "explanation", "left", maintain_order="left")
    is_set = found["is_set"].fill_null(False) & fields["left_out"].is_null()
    changed = found.drop("explanation", "is_set")
    return labels.with_columns(column.zip_with(is_set, labels[column.name]) for column in changed)
