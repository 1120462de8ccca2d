"""Each category by model, by dataset and by the user's columns."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from misstep.reports import counts
from misstep.reports.counts import Moments
from misstep.reports.rates import Totals
from misstep.reports.study import Study
from misstep.reports.words import ANY_MISTAKE, NOT_GIVEN


def comparison_table(study: Study, totals: Totals, judged: pl.DataFrame) -> pl.DataFrame:
    """Each value against the column's other values, with one correction over the whole table.

    Where `dataset` is null, the row covers every dataset; `within_datasets` says whether it was
    still tested within each.
    """
    if study.assigned.is_empty():
        return pl.DataFrame()
    parts = [
        part.select(pl.lit(name).alias("by"), pl.lit(measure).alias("measure"), pl.all())
        for name, column in study.groupings.items()
        for measure, ids, tally in _tallies(study, column, totals, judged)
        for part in _compared(study, name, tally, ids, lone_value=measure == "rate")
    ]
    if not parts:
        return pl.DataFrame()
    table = pl.concat(parts).rename({"share": "estimate"})
    adjusted = pl.Series(counts.holm(table["p"].to_numpy()))
    table = table.with_columns(p_adjusted=adjusted).drop("p").fill_nan(None)
    return table.with_columns(mark=counts.verdict("higher", "lower"))


def _tallies(
    study: Study, column: str, totals: Totals, judged: pl.DataFrame
) -> Iterator[tuple[str, list[str], pl.DataFrame]]:
    """The measure, the categories and the tally for the shares, and for any rates."""
    keys = list(dict.fromkeys([study.groupings.get("dataset", column), column]))
    ids = list(study.categories)
    yield "share", ids, counts.tally(study.assigned, keys)
    pooled = pl.when("faulty").then(pl.lit(ANY_MISTAKE))
    for kinds, category in (([ANY_MISTAKE], pooled), (ids, pl.col("category"))):
        if totals.cover(column):
            yield "rate", kinds, totals.tally(study.rows.with_columns(category=category))
        elif _has_rates(judged, column):
            yield "rate", kinds, counts.tally(judged.with_columns(category=category), keys)


def _has_rates(judged: pl.DataFrame, column: str) -> bool:
    """A column that follows from the verdict, such as a severity or the score, has none."""
    kinds = (
        judged.filter(pl.col(column) != NOT_GIVEN).group_by(column).agg(pl.col("faulty").n_unique())
    )
    return (kinds["faulty"] > 1).any()


def _compared(
    study: Study, name: str, tally: pl.DataFrame, ids: list[str], lone_value: bool
) -> Iterator[pl.DataFrame]:
    """A single value has nothing to be compared with, but its rates are still worth showing."""
    column, stratum = study.groupings[name], study.groupings.get("dataset")
    is_stratified = stratum != column and stratum in tally.columns
    tally = tally.with_columns(value=column, dataset=stratum if is_stratified else pl.lit(""))
    present = set(tally["value"])
    values = [value for value in study.rows[column].unique().sort() if value in present]
    if len(values) < 2 and not lone_value:
        return
    datasets = sorted(set(tally["dataset"]))
    cells = counts.moments(tally, dataset=datasets, value=values, category=ids)
    views: dict[str | None, slice] = {None: slice(None)}
    if name == "model" and len(datasets) > 1:
        views |= {dataset: slice(place, place + 1) for place, dataset in enumerate(datasets)}
    for dataset, strata in views.items():
        own = Moments(*(part[strata] for part in cells))
        rest = Moments(*(part.sum(axis=1, keepdims=True) - part for part in own))
        difference, _, p = counts.contrast(own, rest)
        columns = {
            "dataset": pl.Series([dataset] * p.size, dtype=pl.String),
            "value": [value for value in values for _ in ids],
            "category": ids * len(values),
            **counts.estimates(Moments(*(part.sum(axis=0) for part in own))),
            "difference": np.where(np.isnan(p), np.nan, difference).ravel(),
            "within_datasets": [len(datasets) > 1] * p.size,
            "p": p.ravel(),
        }
        yield pl.DataFrame(columns).filter(pl.col("of") > 0)
