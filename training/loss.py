"""What the encoder is trained to lower: its errors about the kind, and about the class."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from misstep.schema.rows import NO_MISTAKE
from misstep.taxonomy.naming.catalogue import COMMON, catalogue, lineage
from training.examples import Example

KINDS = [*catalogue(), *NO_MISTAKE]
CLASSES = [*(id_ for id_, kind in catalogue().items() if kind.field == COMMON), *NO_MISTAKE]
KIND_SCALE, CLASS_SCALE = 14, 10  # turn cosines into log-odds
CLASS_WEIGHT = 2
SMOOTHING = 0.05
NO_CLASS = -1


def loss(batch: Sequence[Example], to_kinds: Any, to_classes: Any) -> Any:
    """Given each example's cosines to KINDS and to CLASSES. Two kinds of one text count half each.

    The kinds alone would leave the common mistakes of one field too close to cluster apart.
    """
    labels = [
        (row, KINDS.index(id_), 1 / len(example.kinds), example.exact)
        for row, example in enumerate(batch)
        for id_ in example.kinds
    ]
    rows, kinds, weights, exact = map(torch.tensor, zip(*labels, strict=True))
    within, classes = _hierarchy()

    odds = (KIND_SCALE * to_kinds[rows]).log_softmax(1)
    right = torch.where(exact[:, None], torch.arange(len(KINDS)) == kinds[:, None], within[kinds])
    of_kind = -odds.masked_fill(~right, -1e4).logsumexp(1)
    # A softmax lets a text keep its subject and style, as long as its own kind is the nearest.
    distance = exact * (1 - to_kinds[rows, kinds])
    of_class = cross_entropy(
        CLASS_SCALE * to_classes[rows],
        classes[kinds],
        ignore_index=NO_CLASS,
        reduction="none",
        label_smoothing=SMOOTHING,
    )
    return (weights * (of_kind + distance + CLASS_WEIGHT * of_class)).sum() / len(batch)


@cache
def _hierarchy() -> tuple[Any, Any]:
    """For each kind: which kinds lie within it, and the nearest class that holds it."""
    lineages = [[id_] if id_ in NO_MISTAKE else lineage(id_) for id_ in KINDS]
    within = [[id_ in own for own in lineages] for id_ in KINDS]
    classes = [
        next((CLASSES.index(id_) for id_ in own if id_ in CLASSES), NO_CLASS) for own in lineages
    ]
    return torch.tensor(within), torch.tensor(classes)
