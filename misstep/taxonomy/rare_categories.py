"""Finds the kinds of mistake in a large input that are too rare to form a cluster in the sample."""

from dataclasses import replace

import numpy as np
import polars as pl

from misstep.embeddings.student import regress_on_terms
from misstep.embeddings.terms import stems
from misstep.schema.arrays import Bools, Ints, group_means, renumbered, unit
from misstep.taxonomy.clustering.new_categories import LEAST_ROWS
from misstep.taxonomy.labelling.centroids import Centroids
from misstep.taxonomy.labelling.classifier import Classifier, classify
from misstep.taxonomy.labelling.texts import as_bytes, points_of
from misstep.taxonomy.points import Points

MISFIT_SHARE = 0.15  # of the sample
RARE_CLASS_SHARE = 0.01  # of the sample, at most
# A rare category's rows have a mean cosine to their own centroid that is this much above their
# mean cosine to the nearest category's.
LEAST_MARGIN = 0.3
OWN_SHARE, LEAST_REACH = 0.8, 0.7  # see `with_short_reach`
# The encoder reads this many rows that resemble the misfits, and this many for each rare class.
LIKE_MISFITS, LIKE_CLASS = 250, 30


def rare_candidates(
    sample: Points, others: pl.DataFrame, classifier: Classifier
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sample's unusual rows, and those of the `others` that share their words, embedded.

    The encoder is too slow to read every row. But a rare kind has a few rows in the sample, and a
    regression on their words finds more. `others` have their evidence.
    """
    fit = (sample.embeddings @ classifier.centroids.embeddings.T).max(axis=1)
    misfit = np.maximum(np.quantile(fit, MISFIT_SHARE) - fit, 0)
    targets = np.column_stack([misfit, _in_rare_classes(sample, classifier)]).astype(np.float32)
    model = regress_on_terms(stems(sample.rows["evidence"]), targets)
    scores = model.project(stems(others["evidence"]), len(others))
    ranked = np.argsort(-scores, axis=0, kind="stable")
    found = others[np.union1d(ranked[:LIKE_MISFITS, 0], ranked[:LIKE_CLASS, 1:])]
    unusual = sample.take(np.flatnonzero(targets.any(axis=1)))
    return (
        unusual.rows.with_columns(embedding=as_bytes(unusual.embeddings)),
        found.with_columns(embedding=as_bytes(points_of(found, classifier).embeddings)),
    )


def rare_clusters(pool: Points, clusters: Ints, sample: Points, classifier: Classifier) -> Ints:
    """The pool's clusters that are kinds of their own, numbered afresh, and -1 for the rest."""
    categories = classify(sample, classifier)["category"].rank("dense").fill_null(0).to_numpy()
    known = unit(group_means(sample.embeddings, renumbered(categories.astype(np.int64) - 1)))
    kept = np.full(len(clusters), -1)
    for number in np.argsort(-np.bincount(clusters), kind="stable"):
        own = clusters == number
        mean = pool.embeddings[own].mean(axis=0)
        margin = np.linalg.norm(mean) - (known @ mean).max()
        if own.sum() >= LEAST_ROWS and margin >= LEAST_MARGIN:
            kept[own], known = number, np.vstack([known, unit(mean)])
    return renumbered(kept)


def with_short_reach(centroids: Centroids, own: Points, known: Centroids) -> Centroids:
    """A rare category's centroids, shortened until they win only most of its `own` rows.

    A few rows share a writer's style as well as a fault, and would draw in all rows of that style.
    """
    rivals = (own.features @ known.directions.T).max(axis=1)
    needed = rivals / np.maximum(own.features @ centroids.coarse[0], 1e-6)
    length = np.clip(np.quantile(needed, OWN_SHARE), LEAST_REACH, 1) if len(own) else 1
    return replace(centroids, coarse=centroids.coarse * np.float32(length))


def _in_rare_classes(sample: Points, classifier: Classifier) -> Bools:
    """A column for each of the encoder's classes that only a few rows are nearest to."""
    if not (classes := classifier.encoder.mistake_classes):
        return np.zeros((len(sample), 0), bool)
    nearest = (sample.embeddings @ np.stack(classes).T).argmax(axis=1)
    counts = np.bincount(nearest)
    rare = np.flatnonzero((counts > 1) & (counts <= RARE_CLASS_SHARE * len(sample)))
    return np.asarray(nearest[:, None] == rare)
