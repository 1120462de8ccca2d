"""Kinds of mistake that a taxonomy lacks, among the rows that it fits badly."""

import numpy as np
import polars as pl

from misstep.schema.arrays import Bools, Ints, renumbered, unit
from misstep.taxonomy.labelling.centroids import Centroids, centroid_of, joined
from misstep.taxonomy.points import Points

POOL_ROWS = 2_000
POOR_FIT = 0.9
LEAST_ROWS = 15
COHERENT = 0.55  # the rows' mean cosine to their own mean embedding
# A cluster's cosines to the nearest known one. Under FAR, its embedding shows a new kind by itself.
FAR, APART, FEATURES_APART = 0.5, 0.75, 0.4
RISE = 3  # times as common as in the rows that the categories were found in
CHANCE = 1e-4  # of such a rise. It is so low because the cluster was fitted to the new rows.


def worst_fitting(rows: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """The rows to look at again, in their given order. `labels` lines up with `rows`."""
    poor = labels.with_row_index().filter(
        pl.col("evidence").is_not_null(), pl.col("fit") < POOR_FIT
    )
    return rows[poor.sort("fit", "index").head(POOL_ROWS)["index"].sort()]


def new_clusters(pool: Points, clusters: Ints, known: Centroids, founding: Points | None) -> Ints:
    """The pool's clusters that are new kinds, numbered afresh, and -1 for the rest.

    Rows that came in batches are compared with `founding`, a fair sample of the rows at discovery.
    """
    kept = np.full(len(clusters), -1)
    for number in np.argsort(-np.bincount(clusters), kind="stable"):
        own = pool.take(clusters == number)
        if len(own) >= LEAST_ROWS and _is_new(own, known, founding):
            kept[clusters == number] = number
            known = joined([known, centroid_of(own, "", known)])
    return renumbered(kept)


def _is_new(own: Points, known: Centroids, founding: Points | None) -> bool:
    embedding, features = own.embeddings.mean(axis=0), unit(own.features.mean(axis=0))
    if np.linalg.norm(embedding) < COHERENT:
        return False
    nearness = (known.embeddings @ unit(embedding)).max()
    if founding is None:
        return bool(nearness < FAR)
    # An old mistake on a new subject also rises, and has words of its own.
    subjects = founding.rows["dataset"].implode()
    same_subject = 2 * own.rows["dataset"].is_in(subjects).fill_null(True).sum() > len(own)
    apart = nearness < APART or known.scores(features).max() < FEATURES_APART
    return (nearness < FAR or (same_subject and apart)) and _has_risen(own, founding, known)


def _has_risen(own: Points, founding: Points, known: Centroids) -> bool:
    """Whether the cluster is commoner than in `founding`, over any run of the latest batches.

    A row's `among` is the number of rows that have arrived from its batch on.
    """
    from scipy.special import bdtr

    def won(points: Points) -> Bools:
        to_new = points.features @ unit(own.features.mean(axis=0))
        return np.asarray(to_new > known.scores(points.features).max(axis=1))

    before, sampled = int(won(founding).sum()), len(founding)
    spans = own.rows["among"].filter(won(own)).sort().to_numpy()[LEAST_ROWS - 1 :]
    counts = LEAST_ROWS + np.arange(len(spans))
    unlikely = bdtr(before, before + counts, sampled / (sampled + spans)) < CHANCE
    return bool((unlikely & (counts / spans >= RISE * before / sampled)).any())
