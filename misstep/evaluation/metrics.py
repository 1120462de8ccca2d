"""The metrics. NaN means undefined."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from misstep.evaluation.results import Score
from misstep.schema.arrays import Bools, Ints

Numbers = NDArray[np.float64]


def share(marks: NDArray[Any]) -> float:
    return float(marks.mean()) if len(marks) else math.nan


def class_scores(confusions: Ints) -> tuple[Numbers, Numbers, Numbers]:
    """Each class's precision, recall and F1, for a stack of gold-by-predicted matrices.

    Each matrix's classes are offset, so that one scikit-learn call scores the whole bootstrap.
    """
    from sklearn.metrics import precision_recall_fscore_support

    count, classes, _ = confusions.shape
    matrix, gold, predicted = cells = np.nonzero(confusions)
    if not len(matrix):
        precision, recall, f1 = np.full((3, count, classes), math.nan)
        return precision, recall, f1
    *found, _ = precision_recall_fscore_support(
        matrix * classes + gold,
        matrix * classes + predicted,
        labels=np.arange(count * classes),
        sample_weight=confusions[cells],
        zero_division=np.nan,
    )
    precision, recall, f1 = np.reshape(found, (3, count, classes))
    return precision, recall, f1


def auroc(positive: Bools, scores: Numbers) -> Score:
    """AUROC with DeLong's 95% interval. The interval needs two rows of each class."""
    from scipy.stats import norm, rankdata
    from sklearn.metrics import roc_auc_score

    sizes = int(positive.sum()), int((~positive).sum())
    if not all(sizes):
        return Score(None)
    ranks = rankdata(scores)  # scikit-learn rejects infinite scores
    value = float(roc_auc_score(positive, ranks))
    if min(sizes) < 2:
        return Score(value)
    variance = 0.0
    for side, others in ((positive, sizes[1]), (~positive, sizes[0])):
        beaten = (ranks[side] - rankdata(scores[side])) / others  # DeLong's placement values
        variance += beaten.var(ddof=1) / len(beaten)
    margin = float(norm.ppf(0.975)) * math.sqrt(variance)
    return Score(value, (max(value - margin, 0.0), min(value + margin, 1.0)))
