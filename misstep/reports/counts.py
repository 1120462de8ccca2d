"""Intervals and tests for counts of rows that are not independent.

The steps of one trace or the verdicts on one case form a cluster, as do the copies of one text.
A tally keeps the sums that a two-way cluster-robust variance needs. Tallies add up, so no test has
to see rows again.

Wilson's interval and Holm's correction are written out here because every `label` runs them.
Importing statsmodels for them takes 0.9 s of processor time, and scipy.stats 0.8 s, where labelling
one row takes 1.5 s in all. The tests check the intervals against SciPy's.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

ALPHA = 0.05
Z_95 = NormalDist().inv_cdf(1 - ALPHA / 2)
# Over the clusters, with y rows of the category among n: the sums of y, y² and y·n. Then the
# number of different texts.
SUMS = ("count", "squares", "products", "texts")


class Moments(NamedTuple):
    """A tally as arrays of one shape, with the categories on the last axis."""

    hits: Numbers
    squares: Numbers
    products: Numbers
    size: Numbers
    size_squares: Numbers
    texts: Numbers  # how many of `size` are no copy of another

    @property
    def share(self) -> Numbers:
        return ratio(self.hits, self.size)

    def spread(self, share: Numbers) -> Numbers:
        """The variance of `hits`, if `share` is the true share."""
        return self.squares - 2 * share * self.products + share**2 * self.size_squares


class Contrast(NamedTuple):
    difference: Numbers  # in share, averaged over the strata with Mantel-Haenszel weights
    error: Numbers  # its standard error
    p: Numbers  # two-sided; NaN where there is nothing to compare


def ratio(above: Numbers, below: Numbers) -> Numbers:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)


def cluster_ids() -> list[pl.Expr]:
    """The `text` and `trace` columns that `tally` needs. A row without one stands alone."""
    alone = pl.int_range(pl.len(), dtype=pl.UInt64)
    text, trace = pl.col("explanation"), pl.col("trace")
    # Faithful steps often share a stock remark, and are no copies of each other for that.
    is_critique = text.is_not_null() & pl.col("faithful").ne_missing(True)
    return [
        pl.when(is_critique).then(text.hash()).otherwise(alone).alias("text"),
        pl.when(trace.is_not_null()).then(trace.hash()).otherwise(alone).alias("trace"),
    ]


def tally(rows: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """`SUMS` for each group and category. Rows with a null category only add to a group's size."""
    cells = rows.select(*keys, "category")
    cells = cells.with_columns(cell=cells.hash_rows())
    names = cells.unique("cell")
    units = rows.select("text", "trace", cell=cells["cell"], group=pl.struct(*keys, 0).hash())

    def sums(*cluster: str) -> pl.DataFrame:
        # Each of a cluster's y rows adds y to the squares, and n to the products.
        size = pl.col("size")
        texts = (1 / size).sum().round() if cluster == ("text",) else pl.lit(0)
        hits, sizes = (_sized(units, key, *cluster).group_by("cell") for key in ("cell", "group"))
        return (
            hits.agg(count=pl.len(), squares=size.sum(), texts=texts)
            .join(sizes.agg(products=size.sum()), "cell")
            .select("cell", pl.col(SUMS).cast(pl.Int64))
        )

    parts = [sums("text")]
    if units["trace"].n_unique() < len(units):
        # Pairs of rows that share both a trace and a text would be counted twice.
        parts += [sums("trace"), sums("trace", "text").with_columns(-pl.col(SUMS))]
    return add_up([names.join(pl.concat(parts), on="cell")], keys)


def _sized(units: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Each row's `cell`, and how many rows share its `keys`. Grouping takes 300 bytes a row."""
    unit = pl.col("unit")
    size = unit.search_sorted(unit, "right") - unit.search_sorted(unit, "left")
    ordered = units.select("cell", unit=units.select(keys).hash_rows()).sort("unit")
    return ordered.select("cell", size=size.cast(pl.Int64))


def add_up(tallies: Sequence[pl.DataFrame], keys: Sequence[str]) -> pl.DataFrame:
    """One tally from several, keeping only the groups in `keys`."""
    return pl.concat(tallies).group_by(*keys, "category").agg(pl.col(SUMS).sum())


def moments(counts: pl.DataFrame, **axes: Sequence[object]) -> Moments:
    """Lay a tally out along the named columns' values. The last axis holds the categories."""
    places = []
    for column, values in axes.items():
        place_of = {value: place for place, value in enumerate(values)}
        places.append([place_of.get(value, len(values)) for value in counts[column].to_list()])
    # An extra last column collects the unlisted categories, which still count in the size.
    shape = [len(values) for values in axes.values()]
    sums = np.zeros((*shape[:-1], shape[-1] + 1, len(SUMS)))
    np.add.at(sums, tuple(np.array(places, dtype=np.int64)), counts.select(SUMS).to_numpy())
    listed = sums[..., :-1, :]
    whole = np.broadcast_to(sums.sum(axis=-2, keepdims=True), listed.shape)
    return Moments(*(listed[..., n] for n in (0, 1, 2)), *(whole[..., n] for n in (0, 2, 3)))


def estimates(counts: Moments) -> dict[str, NDArray[np.generic]]:
    """Flat columns: each share, with a 95% Wilson interval at its effective sample size."""
    share = counts.share
    binomial = counts.size * share * (1 - share)
    # The design effect is at least rows per distinct text. At a share of 0 or 1 the variance is
    # zero and says nothing about clustering, so that floor is the whole estimate there.
    inflation = np.maximum(ratio(counts.spread(share), binomial), ratio(counts.size, counts.texts))
    slack = Z_95**2 * np.maximum(inflation, 1) / np.maximum(counts.size, 1e-9)
    reach = np.sqrt(slack * share * (1 - share) + slack**2 / 4)
    low, high = ((share + slack / 2 + side * reach) / (1 + slack) for side in (-1, 1))
    return {
        "count": counts.hits.astype(np.int64).ravel(),
        "of": counts.size.astype(np.int64).ravel(),
        "share": share.ravel(),
        "low": np.clip(low, 0, share).ravel(),
        "high": np.clip(high, share, 1).ravel(),
    }


def contrast(one: Moments, other: Moments) -> Contrast:
    """Compare two sides within the strata on the first axis: a cluster-robust Cochran test."""
    size = one.size + other.size
    share = ratio(one.hits + other.hits, size)
    per_row = np.maximum(share * (1 - share), ratio(one.spread(share) + other.spread(share), size))

    def variance(side: Moments) -> Numbers:
        # A side with few hits understates its own variance, so the pooled one is its floor.
        return ratio(np.maximum(side.spread(share), side.size * per_row), side.size**2)

    weights = ratio(one.size * other.size, size)
    weight = weights.sum(axis=0)
    difference = ratio((weights * (one.share - other.share)).sum(axis=0), weight)
    error = ratio(np.sqrt((weights**2 * (variance(one) + variance(other))).sum(axis=0)), weight)
    tails = np.vectorize(math.erfc, otypes=[float])(ratio(np.abs(difference), error) / math.sqrt(2))
    return Contrast(difference, error, np.where(error > 1e-12, tails, np.nan))


def holm(p: Numbers) -> Numbers:
    """Holm's adjusted p-values, which control the family-wise error rate."""
    order = np.argsort(p)  # NaN sorts last, and is no test
    remaining = np.isfinite(p).sum() - np.arange(len(p))
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * remaining), 1)
    return adjusted


def verdict(up: str, down: str) -> pl.Expr:
    """The direction of a `difference` whose `p_adjusted` is small enough, and otherwise null."""
    direction = pl.when(pl.col("difference") > 0).then(pl.lit(up)).otherwise(pl.lit(down))
    return pl.when(pl.col("p_adjusted") < ALPHA).then(direction)
