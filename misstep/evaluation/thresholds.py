"""Turn step scores into verdicts. A score at or above the threshold is faithful."""

from collections.abc import Sequence

import numpy as np

from misstep.corpus.traces.labels import CLEAN
from misstep.schema.errors import MisstepError

MIDPOINT = 0.5
FOLDS = 5

Scored = tuple[Sequence[float], int]  # a trace's step scores, and its gold first error


def are_probabilities(scores: Sequence[float]) -> bool:
    return all(0 <= score <= 1 for score in scores)


def first_below(scores: Sequence[float], threshold: float) -> int:
    return next((i for i, score in enumerate(scores) if score < threshold), CLEAN)


def best_threshold(traces: Sequence[Scored]) -> float:
    """The threshold with the highest F1, by ReTraceQA's definition."""
    # A trace is right for just those thresholds in (low, high].
    spans = np.array(
        [
            (-np.inf, min(scores))
            if first == CLEAN
            else (min(scores[first : first + 1], default=np.inf), min([np.inf, *scores[:first]]))
            for scores, first in traces
        ]
    )
    clean = np.array([first == CLEAN for _, first in traces])
    candidates = np.unique(np.concatenate([scores for scores, _ in traces]))
    accuracies = []
    for group in (spans[clean], spans[~clean]):
        low, high = np.sort(group[group[:, 0] < group[:, 1]], axis=0).T
        right = low.searchsorted(candidates) - high.searchsorted(candidates)
        accuracies.append(right / max(len(group), 1))
    f1 = 2 * np.prod(accuracies, axis=0) / np.sum(accuracies, axis=0).clip(1e-12)
    # Any threshold down to the next lower score ties. The midpoint leaves the widest margin.
    return float(candidates[max(f1.argmax() - 1, 0) : f1.argmax() + 1].mean())


def held_out_thresholds(traces: Sequence[Scored], questions: Sequence[str]) -> list[float]:
    """For each trace, the best threshold on other folds. A question's traces share a fold."""
    from sklearn.model_selection import GroupKFold

    if (count := len(set(questions))) < 2:
        raise MisstepError("One question is too few to tune a threshold on. Give --threshold.")
    found = np.zeros(len(traces))
    for tuning, held in GroupKFold(min(FOLDS, count)).split(found, groups=questions):
        found[held] = best_threshold([traces[i] for i in tuning])
    return list(found.tolist())
