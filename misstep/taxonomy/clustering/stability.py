"""How far a user can trust each cluster, with no gold labels."""

import numpy as np
import polars as pl

from misstep.schema.arrays import Bools, Floats, Ints, jaccard
from misstep.taxonomy.clustering.clusters import cluster
from misstep.taxonomy.clustering.layout import lay_out
from misstep.taxonomy.points import Points

RESAMPLES = 3
RESAMPLED_SHARE = 0.8
MOST_ROWS = 1_500
EPOCHS = 100  # of each layout. More would move the scores less than another seed does.


def stabilities(points: Points, clusters: Ints, seed: int, wanted: int | None = None) -> Floats:
    """Cluster random parts of the rows afresh, and take each cluster's best Jaccard overlap.

    `clusters` may go on past the points, to rows that were assigned and not clustered.
    """
    rng, count = np.random.default_rng(seed), clusters.max() + 1
    size = min(MOST_ROWS, int(RESAMPLED_SHARE * len(points)))
    overlaps, present = np.zeros(count), np.zeros(count)
    for _ in range(RESAMPLES):
        rows = rng.choice(len(points), size, replace=False)
        part = points.take(rows)
        again = cluster(part, lay_out(part.features, seed, EPOCHS), wanted)
        ours = clusters[rows] == np.arange(count)[:, None]
        theirs = again[:, None] == np.unique(again)
        shared = ours.astype(np.int64) @ theirs
        overlaps += jaccard(shared, ours.sum(axis=1), theirs.sum(axis=0)).max(axis=1)
        present += ours.any(axis=1)
    return np.asarray(overlaps / np.maximum(present, 1), np.float32)


def dataset_tie(datasets: pl.Series, inside: Bools) -> float | None:
    """How far a cluster's most over-represented dataset has gone towards holding all of it."""
    if datasets.drop_nulls().n_unique() < 2:
        return None
    codes = datasets.fill_null("").rank("dense").to_numpy() - 1
    overall = np.bincount(codes) / len(codes)
    own = np.bincount(codes[inside], minlength=len(overall)) / inside.sum()
    return round(float(((own - overall) / (1 - overall)).max()), 2)
