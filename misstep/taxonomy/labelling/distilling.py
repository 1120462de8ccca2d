"""Fitting the student that labels in the encoder's place, and setting its thresholds."""

from dataclasses import replace

import numpy as np
import polars as pl

from misstep.embeddings.student import Student, fit_student
from misstep.embeddings.terms import stems
from misstep.schema.arrays import Floats
from misstep.taxonomy.labelling.classifier import Classifier, classify
from misstep.taxonomy.labelling.routing import student_labels
from misstep.taxonomy.labelling.texts import points_of, with_evidence

LEAST_ROWS = 1_500
HELD_OUT, UNSEEN_ROWS = 0.15, 4_000
# Of rows like the sample's, this share goes to the encoder; the second, once a category is added.
UNFAMILIAR_SHARE, UNSURE_SHARE = 0.01, 0.25
LEAST_TAUGHT = 10  # rows of a category


def with_student(
    classifier: Classifier, sample: pl.DataFrame, more: pl.DataFrame, unseen: pl.DataFrame
) -> Classifier:
    """Fit a student on most of a random sample and on `more` rows.

    The rest of the sample and the first `unseen` rows, which need no embedding, set its thresholds.
    Give rows that state no mistake too, or it would learn to find one in every row.
    """
    if len(sample) < LEAST_ROWS:
        return classifier
    held = int(HELD_OUT * len(sample))
    points = points_of(pl.concat([sample, more], how="diagonal"), classifier)
    student = fit_student(stems(points.rows["evidence"][held:]), points.embeddings[held:])
    categories = classify(points, classifier)["category"]
    unseen = with_evidence(unseen[:UNSEEN_ROWS], classifier.space.boilerplate, classifier.encoder)
    trial = pl.concat([points.rows[:held], unseen], how="diagonal")
    quick = student_labels(trial, _using(classifier, student))
    student = replace(
        student,
        taught=_taught_clusters(categories[held:], classifier),
        least_familiarity=quick["familiarity"].quantile(UNFAMILIAR_SHARE) or 0.0,
        least_confidence=quick["confidence"].quantile(UNSURE_SHARE) or 0.0,
    )
    return _using(classifier, student)


def _taught_clusters(categories: pl.Series, classifier: Classifier) -> Floats:
    sizes, centroids = dict(categories.value_counts().rows()), classifier.centroids
    rows = np.array([sizes.get(classifier.owners[id_].category, 0) for id_ in centroids.ids])
    return np.asarray(centroids.embeddings[rows >= LEAST_TAUGHT])


def _using(classifier: Classifier, student: Student) -> Classifier:
    return replace(classifier, space=replace(classifier.space, student=student))
