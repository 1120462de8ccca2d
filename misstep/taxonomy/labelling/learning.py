"""Train the classifier on corrections: logistic regression that starts from the centroids.

Ordinary rows serve as weak labels: their targets are the chances that they had before.
Answers to a spot check include the labels that were right, so they need few weak labels. Rows that
a person picked are nearly all errors, and alone would teach that a whole category is wrong. They
are fitted second, with weak labels that outweigh them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from misstep.schema.arrays import Bools, Ints, softmax, unit
from misstep.taxonomy.labelling.classifier import (
    NO_CATEGORY_MARGIN,
    SHARPNESS,
    Classifier,
    clusters_within,
)
from misstep.taxonomy.labelling.corrections import DRAWN, NO_CORRECTIONS, PICKED
from misstep.taxonomy.labelling.lessons import NO_CLUSTER, CorrectionWeights
from misstep.taxonomy.labelling.texts import as_bytes, points_of, recalled_embeddings
from misstep.taxonomy.points import Points, points_in

DRAWN_SHARPNESS = 5  # under SHARPNESS, so that a spot check can overrule the centroids sooner
PRIOR_DEVIATION = 2  # of each weight, in logits. A bias has 1.
WEAK_ROWS = 600
LEAST_ANSWERS = 10  # of each category. Weak labels make up the number.
WEAK_WEIGHT, WEAK_WEIGHT_EACH = 30, 2  # of all weak labels together, and more for each picked row
ITERATIONS = 40


def example_rows(examples: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """What `corrections_for` takes, for the examples that a person gave of each category."""
    rows = [(text, id_, PICKED) for id_, texts in examples.items() for text in texts if text]
    schema = dict.fromkeys(("explanation", "category", "origin"), pl.String)
    return pl.DataFrame(rows, schema, orient="row")


def corrections_for(wanted: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """Corrections that put each `explanation` in its `category`, or in none if that is null."""
    if wanted.is_empty():
        return NO_CORRECTIONS
    points = points_of(wanted.select("explanation"), classifier)
    clusters = pl.Series(clusters_within(points, wanted["category"].to_list(), classifier))
    return wanted.select(
        "explanation",
        cluster=pl.when(pl.col("category").is_not_null()).then(clusters),
        origin=pl.col("origin").cast(pl.String),
        evidence=points.rows["evidence"],
        embedding=as_bytes(points.embeddings),
    )


def trained_on_corrections(
    classifier: Classifier, corrections: pl.DataFrame, ordinary: Points
) -> Classifier:
    """Trained from the start on all corrections, so their order does not matter.

    `ordinary` is a random sample of the rows.
    """
    if (corrections := corrections.drop_nulls("origin")).is_empty():
        return replace(classifier, lessons=None)
    ids = [*classifier.centroids.ids.tolist(), NO_CLUSTER]
    homes = [classifier.owners[id_].category for id_ in ids[:-1]]
    classes = np.append(np.unique(homes, return_inverse=True)[1], len(set(homes)))
    clusters = np.array([ids.index(id_ or NO_CLUSTER) for id_ in corrections["cluster"]])
    points = _points(corrections, classifier)
    weak = ordinary.features[:: -(-len(ordinary) // WEAK_ROWS)]
    features = np.vstack([points.features, weak])

    inputs = np.column_stack([PRIOR_DEVIATION * features, np.ones(len(features))])
    cosines = classifier.centroids.scores(features)
    best = [cosines[:, classes[:-1] == number].max(axis=1) for number in range(classes[-1])]
    scores = np.column_stack([*best, cosines.max(axis=1) - NO_CATEGORY_MARGIN])
    targets = np.eye(scores.shape[1])[np.append(classes[clusters], np.zeros(len(weak), int))]
    origins = np.array([*corrections["origin"], *[""] * len(weak)])
    drawn, picked, is_weak = (origins == origin for origin in (DRAWN, PICKED, ""))

    learnt = np.zeros((inputs.shape[1], scores.shape[1]))
    if drawn.any():
        weights = drawn + _top_up(scores.argmax(axis=1), drawn, is_weak)
        learnt += _fitted(inputs, scores, targets, is_weak, weights, DRAWN_SHARPNESS)
    if picked.any():
        weights = picked + is_weak * (WEAK_WEIGHT + WEAK_WEIGHT_EACH * picked.sum()) / len(weak)
        learnt += _fitted(inputs, scores + inputs @ learnt, targets, is_weak, weights, SHARPNESS)
    by_cluster = learnt.T[classes].astype(np.float32)
    # The rows that the centroids fit worst count most in the new means.
    misfit = 1 - (points.embeddings @ classifier.centroids.embeddings.T).max(axis=1)
    means = unit(((clusters == np.arange(len(ids))[:, None]) * misfit) @ points.embeddings)
    slopes, biases = PRIOR_DEVIATION * by_cluster[:, :-1], by_cluster[:, -1]
    return replace(classifier, lessons=CorrectionWeights(np.array(ids), slopes, biases, means))


def _points(corrections: pl.DataFrame, classifier: Classifier) -> Points:
    if corrections["embedding"].has_nulls():  # from format 1
        return points_of(corrections.select("explanation", "embedding"), classifier)
    embeddings = recalled_embeddings(corrections, classifier)
    return points_in(classifier.space, corrections, embeddings, classifier.encoder)


def _top_up(categories: Ints, drawn: Bools, is_weak: Bools) -> Any:
    """Weak labels' weights, so that a category which was hardly checked does not lose its rows."""
    answers, weak = (np.bincount(categories, chosen) for chosen in (drawn, is_weak))
    missing = np.maximum(np.minimum(LEAST_ANSWERS, weak) - answers, 0)
    return is_weak * (missing / np.maximum(weak, 1))[categories]


def _fitted(
    inputs: Any, scores: Any, targets: Any, is_weak: Bools, weights: Any, sharpness: float
) -> Any:
    """Coefficients whose product with `inputs`, added to `scores`, predicts the `targets`.

    scikit-learn's logistic regression takes neither starting scores nor chances as targets.
    """
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    targets = np.where(is_weak[:, None], softmax(SHARPNESS * scores), targets)
    inputs, scores, targets, weights = (a[weights > 0] for a in (inputs, scores, targets, weights))
    shape, weighted = (inputs.shape[1], scores.shape[1]), weights[:, None] * targets

    def loss_and_gradient(flat: Any) -> tuple[float, Any]:
        logs = log_softmax(sharpness * scores + inputs @ flat.reshape(shape), axis=1)
        gradient = inputs.T @ (weights[:, None] * np.exp(logs) - weighted)
        return flat @ flat / 2 - (weighted * logs).sum(), flat + gradient.ravel()

    start, options = np.zeros(shape).ravel(), {"maxiter": ITERATIONS}
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(shape) / sharpness
