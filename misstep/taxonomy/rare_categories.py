"""Finds the kinds of mistake in a large input that are too rare to form a cluster in the sample."""

from dataclasses import replace

import numpy as np
import polars as pl

from misstep.embeddings.class_words import class_scores
from misstep.embeddings.language import not_english
from misstep.embeddings.student import regress_on_terms
from misstep.embeddings.terms import stems
from misstep.schema.arrays import Floats, Ints, renumbered, unit
from misstep.taxonomy.clustering.discriminants import discriminants
from misstep.taxonomy.clustering.new_categories import LEAST_ROWS
from misstep.taxonomy.labelling.centroids import Centroids
from misstep.taxonomy.labelling.classifier import Classifier, no_mistake
from misstep.taxonomy.labelling.texts import as_bytes, points_of
from misstep.taxonomy.points import Points

RARE_SHARE = 0.015  # of the sample, at most
# The encoder reads this many rows that resemble the sample's misfits, and this many for each rare
# class. It stops after the first few unless half of them are of that class.
LIKE_MISFITS, LIKE_CLASS, TRIAL_ROWS = 150, 30, 4
# A rare category's typical row is this much nearer to its centroid than all but a few other rows.
LEAST_GAP = 0.15
# It takes the rows that score this share of what its clearest rows score.
LEAST_SCORE = 0.6
STEEPNESS = 4  # of its score, so that the common categories' scores hardly move that bar


def rare_candidates(
    sample: Points, others: pl.DataFrame, classifier: Classifier
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The sample's misfits, and those of the `others` that may be of a rare kind, embedded.

    The encoder is too slow to read every row, so words pick the rows for it: those that the
    misfits use, and those of each of its classes that is rare here. `others` have their evidence.
    """
    fit = (sample.embeddings @ classifier.centroids.embeddings.T).max(axis=1)
    misfit = np.maximum(np.quantile(fit, RARE_SHARE) - fit, 0)
    words = stems(others["evidence"])
    model = regress_on_terms(stems(sample.rows["evidence"]), misfit[:, None])
    chosen = [_highest(model.project(words, len(others)), LIKE_MISFITS)[:, 0]]
    if classifier.encoder.classes:
        chosen.append(_like_rare_classes(sample, others, words, classifier))
    found = points_of(others[np.unique(np.concatenate(chosen))], classifier)
    usable = no_mistake(found.rows, found.embeddings, classifier.encoder) == ""
    if classifier.encoder.english_only:
        usable &= ~not_english(found.rows["explanation"]).to_numpy()
    return _with_embeddings(sample.take(misfit > 0)), _with_embeddings(found.take(usable))


def rare_clusters(pool: Points, clusters: Ints, sample: Points) -> Ints:
    """The pool's clusters that are kinds of their own, numbered afresh, and -1 for the rest.

    The pool's rows were picked for being alike, so any corner of a common kind forms a cluster
    there. But only a rare kind has a gap around it in the sample, in meaning and in wording.
    """
    kept = np.full(len(clusters), -1)
    for number in np.argsort(-np.bincount(clusters), kind="stable"):
        own, taken = clusters == number, kept >= 0
        gaps = (
            _gap(pool.embeddings[own], np.vstack([sample.embeddings, pool.embeddings[taken]])),
            _gap(pool.features[own], np.vstack([sample.features, pool.features[taken]])),
        )
        if own.sum() >= LEAST_ROWS and min(gaps) >= LEAST_GAP:
            kept[own] = number
    return renumbered(kept)


def handicapped(centroids: Centroids, pool: Points, sample: Points, known: Centroids) -> Centroids:
    """A rare category's centroids, which tell it from the whole sample and take only clear rows.

    On equal terms with the `known` ones, it would draw in rows that fit nothing, and lose its own
    to the common category of their writers' style.
    """
    features = np.vstack([sample.features, centroids.fine])
    groups = (np.arange(len(features)) >= len(sample)).astype(np.int64)
    direction = STEEPNESS * discriminants(features, groups, np.ones(len(groups), np.float32))[1]
    bar = LEAST_SCORE * np.median(np.sort(pool.features @ direction)[-LEAST_ROWS:])
    usual = np.median(known.scores(sample.features).max(axis=1))
    handicaps = np.full_like(centroids.handicaps, bar - usual)
    return replace(centroids.directed(direction), handicaps=handicaps)


def _like_rare_classes(
    sample: Points, others: pl.DataFrame, words: pl.DataFrame, classifier: Classifier
) -> Ints:
    names, vectors = zip(*classifier.encoder.classes.items(), strict=True)

    def nearest(points: Points) -> Ints:
        return np.asarray((points.embeddings @ np.stack(vectors).T).argmax(axis=1))

    counts = np.bincount(nearest(sample), minlength=len(names))
    rare = np.flatnonzero(counts <= RARE_SHARE * len(sample))
    if not len(rare):
        return rare
    ranked = _highest(class_scores(words, len(others), [names[at] for at in rare]), LIKE_CLASS)
    trial = ranked[:TRIAL_ROWS]
    read = nearest(points_of(others[trial.ravel()], classifier)).reshape(trial.shape)
    return ranked[:, (read == rare).mean(axis=0) >= 0.5].ravel()


def _gap(own: Floats, others: Floats) -> float:
    centroid = unit(own.mean(axis=0))
    return float(np.median(own @ centroid) - np.quantile(others @ centroid, 1 - RARE_SHARE))


def _highest(scores: Floats, count: int) -> Ints:
    return np.argsort(-scores, axis=0, kind="stable")[:count]


def _with_embeddings(points: Points) -> pl.DataFrame:
    return points.rows.with_columns(embedding=as_bytes(points.embeddings))
