"""Kinds of mistake that a taxonomy lacks, among the rows that it fits badly."""

import numpy as np
import polars as pl

from misstep.schema.arrays import Bools, Floats, Ints, renumbered, unit
from misstep.taxonomy.points import Points

POOL_ROWS = 2_000
POOR_FIT = 0.7
LEAST_ROWS = 15
COHERENT = 0.6  # the rows' mean cosine to their own mean embedding
# The cosine of a cluster's mean embedding to the nearest known one, under which it is distinct.
DISTINCT = 0.7
RISE = 5  # times as common as in the rows that the categories were found in
CHANCE = 1e-4  # of such a rise. It is so low because the cluster was fitted to the new rows.


def worst_fitting(rows: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """The rows to look at again, in their given order. `labels` lines up with `rows`."""
    poor = labels.with_row_index().filter(
        pl.col("evidence").is_not_null(), pl.col("fit") < POOR_FIT
    )
    return rows[poor.sort("fit", "index").head(POOL_ROWS)["index"].sort()]


def new_clusters(pool: Points, clusters: Ints, known: Floats, founding: Points | None) -> Ints:
    """The pool's clusters that are new kinds, numbered afresh, and -1 for the rest.

    `known` has the mean embedding of each of the taxonomy's clusters. Rows that came in batches
    must also have become commoner than in `founding`, a fair sample of the rows at discovery.
    """
    kept = np.full(len(clusters), -1)
    for number in np.argsort(-np.bincount(clusters), kind="stable"):
        inside = clusters == number
        mean = pool.embeddings[inside].mean(axis=0)
        if (
            inside.sum() >= LEAST_ROWS
            and np.linalg.norm(mean) >= COHERENT
            and (known @ unit(mean)).max() < DISTINCT
            and (founding is None or _has_risen(pool.take(inside), founding, known))
        ):
            kept[inside] = number
            known = np.vstack([known, unit(mean)])
    return renumbered(kept)


def _has_risen(own: Points, founding: Points, known: Floats) -> bool:
    """In any run of the latest batches. A row's `among` counts the rows that it was one of."""
    from scipy.special import bdtr

    def nearer(points: Points) -> Bools:
        to_new = points.embeddings @ unit(own.embeddings.mean(axis=0))
        return np.asarray(to_new > (points.embeddings @ known.T).max(axis=1))

    before, sampled = int(nearer(founding).sum()), len(founding)
    spans = own.rows["among"].filter(nearer(own)).sort().to_numpy()[LEAST_ROWS - 1 :]
    counts = LEAST_ROWS + np.arange(len(spans))
    unlikely = bdtr(before, before + counts, sampled / (sampled + spans)) < CHANCE
    return bool((unlikely & (counts / spans >= RISE * before / sampled)).any())
