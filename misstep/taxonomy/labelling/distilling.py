"""A student that stands in for the encoder, on the rows where it is sure."""

from dataclasses import replace

import numpy as np

from misstep.embeddings.student import Student, fit_student
from misstep.embeddings.terms import stems
from misstep.taxonomy.labelling.classifier import Classifier, classify
from misstep.taxonomy.labelling.texts import student_labels
from misstep.taxonomy.points import Points

LEAST_ROWS = 1_500
HELD_OUT = 0.15
MOST_DISAGREEMENT = 0.04  # with the encoder's category, among the rows that the student labels


def with_student(classifier: Classifier, points: Points) -> Classifier:
    """Fit a student on most of the points, and set its threshold on the rest."""
    if len(points) < LEAST_ROWS:
        return classifier
    is_held = np.arange(len(points)) < HELD_OUT * len(points)
    held, seen = points.take(is_held), points.take(~is_held)
    student = fit_student(stems(seen.rows["evidence"]), seen.embeddings)

    quick = student_labels(held.rows, _using(classifier, student))
    wrong = quick["category"].ne_missing(classify(held, classifier)["category"]).to_numpy()
    confidence = quick["confidence"].fill_null(0).to_numpy()
    order = np.argsort(-confidence, kind="stable")
    safe = np.cumsum(wrong[order]) <= MOST_DISAGREEMENT * np.arange(1, len(order) + 1)
    least = confidence[order][safe & (confidence[order] > 0)].min(initial=np.inf)
    return _using(classifier, replace(student, least_confidence=float(least)))


def _using(classifier: Classifier, student: Student) -> Classifier:
    return replace(classifier, space=replace(classifier.space, student=student))
