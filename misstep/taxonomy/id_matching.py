"""Which old category each of a new clustering's clusters continues."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from misstep.schema.arrays import Ints, jaccard
from misstep.schema.taxonomy import Category

SAME_ROWS = 0.25  # the Jaccard overlap that makes two categories one


def continued(
    rows: pl.DataFrame, old: Sequence[Category], new: Sequence[Category]
) -> dict[str, str]:
    """For each new cluster that continues an old category, that category's id.

    `rows` has each distinct row's `old` category and its new `category` and `cluster`. What is
    mostly the rows of an edited category stays with it. The rest are paired off by overlap.
    """
    edited = [category.id for category in old if category.edited]
    by_cluster, by_category = (_mostly(rows, key, edited) for key in ("cluster", "category"))
    clusters = [(id_, category.id) for category in new for id_ in category.clusters]
    homes = {id_: by_cluster.get(id_) or by_category.get(owner) for id_, owner in clusters}
    free = {id_: owner for id_, owner in clusters if not homes[id_]}
    pairs = _paired(
        rows.with_columns(pl.when(pl.col("cluster").is_in(list(free))).then("category")),
        old,
        [category for category in new if category.id in free.values()],
    )
    homes |= {id_: pairs.get(owner) for id_, owner in free.items()}
    return {id_: home for id_, home in homes.items() if home}


def _mostly(rows: pl.DataFrame, key: str, among: Sequence[str]) -> dict[str, str]:
    sizes = rows.group_by(key, "old").len()
    most = sizes.filter(2 * pl.col("len") > pl.col("len").sum().over(key))
    return dict(most.filter(pl.col("old").is_in(among)).select(key, "old").rows())


def _paired(rows: pl.DataFrame, old: Sequence[Category], new: Sequence[Category]) -> dict[str, str]:
    from scipy.optimize import linear_sum_assignment

    if not new or not old:
        return {}
    shared = {(one, other): n for one, other, n in rows.group_by("category", "old").len().rows()}
    both = np.array([[shared.get((one.id, other.id), 0) for other in old] for one in new])
    overlaps = jaccard(both, _sizes(rows["category"], new), _sizes(rows["old"], old))
    kinds = np.array([[_same_kind(one, other) for other in old] for one in new])
    scores = overlaps + SAME_ROWS * (kinds & (both > 0))
    scores[scores < SAME_ROWS] = 0
    best = zip(*linear_sum_assignment(scores, maximize=True), strict=True)
    return {new[one].id: old[other].id for one, other in best if scores[one, other]}


def _sizes(labels: pl.Series, categories: Sequence[Category]) -> Ints:
    counts = dict(labels.value_counts().rows())
    return np.array([counts.get(category.id, 0) for category in categories])


def _same_kind(one: Category, other: Category) -> bool:
    return one.catalogue_kind is not None and one.catalogue_kind == other.catalogue_kind
