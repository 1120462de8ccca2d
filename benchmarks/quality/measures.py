"""Scores for one system's labels."""

from statistics import fmean

import polars as pl
from sklearn.metrics import adjusted_rand_score

from misstep.evaluation.agreement import agreement, is_scored, numbered


def ami(categories: pl.Series, corpus: pl.DataFrame, against: str = "gold_category") -> float:
    return agreement(categories.to_list(), corpus[against].to_list()).ami


def ari(one: pl.Series, other: pl.Series) -> float:
    return float(adjusted_rand_score(numbered(one.to_list()), numbered(other.to_list())))


def count(categories: pl.Series) -> int:
    return categories.drop_nulls().n_unique()


def share(which: pl.Series) -> float:
    """A null counts as false."""
    return int(which.sum()) / len(which)


def family_accuracy(corpus: pl.DataFrame, labels: pl.DataFrame) -> float:
    """Balanced. An unassigned row counts as wrong."""
    rows = corpus.with_columns(right=labels["family"].eq_missing(corpus["gold_family"]))
    return fmean(
        rows.drop_nulls("gold_family")
        .group_by("gold_family")
        .agg(pl.mean("right"))["right"]
        .to_list()
    )


def homes(corpus: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """For each gold kind, the category with most of it, how much it holds and how pure it is."""
    rows = _scored(corpus, labels).group_by("gold", "category").len()
    return (
        rows.with_columns(
            holds=pl.col("len") / pl.sum("len").over("gold"),
            purity=pl.col("len") / pl.sum("len").over("category"),
        )
        .drop_nulls("category")
        .sort("gold", "len", "category")
        .unique("gold", keep="last", maintain_order=True)
        .with_columns(recovered=(pl.col("holds") > 0.5) & (pl.col("purity") > 0.5))
    )


def rightness(corpus: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """Each row's `confidence`, and whether it has its category's commonest gold label."""
    rows = _scored(corpus, labels).drop_nulls("category")
    usual = pl.col("gold").mode().sort().first().over("category")
    return rows.select("confidence", right=pl.col("gold") == usual)


def _scored(corpus: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    gold = corpus["gold_category"]
    return labels.with_columns(gold=gold).filter(pl.Series([is_scored(label) for label in gold]))
