"""How sure the sketch must be before its guess stands in for the encoder."""

from dataclasses import replace

import numpy as np

from misstep.embeddings.sketch import Sketch, fit_sketch
from misstep.embeddings.terms import stems
from misstep.taxonomy.labeller import Labeller, assign, guess_labels
from misstep.taxonomy.points import Points

LEAST_ROWS = 1_500
HELD_OUT = 0.15
MOST_DISAGREEMENT = 0.04  # with the encoder's category, among the rows that the sketch labels


def with_sketch(labeller: Labeller, points: Points) -> Labeller:
    """Fit a sketch on most of the points, and set its threshold on the rest."""
    if len(points) < LEAST_ROWS:
        return labeller
    is_held = np.arange(len(points)) < HELD_OUT * len(points)
    held, seen = points.take(is_held), points.take(~is_held)
    sketch = fit_sketch(stems(seen.rows["text"]), seen.meanings)

    guessed = guess_labels(held.rows, _with(labeller, sketch))
    wrong = guessed["category"].ne_missing(assign(held, labeller)["category"]).to_numpy()
    confidence = guessed["confidence"].fill_null(0).to_numpy()
    order = np.argsort(-confidence, kind="stable")
    safe = np.cumsum(wrong[order]) <= MOST_DISAGREEMENT * np.arange(1, len(order) + 1)
    sure = confidence[order][safe & (confidence[order] > 0)].min(initial=np.inf)
    return _with(labeller, replace(sketch, sure=float(sure)))


def _with(labeller: Labeller, sketch: Sketch) -> Labeller:
    return replace(labeller, lens=replace(labeller.lens, sketch=sketch))
