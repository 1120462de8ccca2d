"""How far found categories agree with someone's own labels, whatever either side calls them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from misstep.schema.arrays import Ints
from misstep.schema.errors import MisstepError


@dataclass(frozen=True)
class Agreement:
    ami: float  # adjusted mutual information: 0 by chance, 1 for the same grouping
    purity: float  # the share of rows that have their group's commonest gold label
    confusion: dict[str | None, dict[str, int]]  # rows by found category, then by gold label
    rows: int  # how many were scored


def is_scored(gold: str | None) -> bool:
    """Whether there is exactly one gold label. Several are joined by "+"."""
    return gold is not None and "+" not in gold


def agreement(found: Sequence[str | None], gold: Sequence[str | None]) -> Agreement:
    """Rows with no found category form one more group, so leaving rows out gains nothing."""
    pairs = [(f, str(g)) for f, g in zip(found, gold, strict=True) if is_scored(g)]
    if not pairs:
        raise MisstepError("No row has a single gold label, so there is nothing to score.")
    confusion: dict[str | None, dict[str, int]] = {}
    for (group, label), count in Counter(pairs).most_common():
        confusion.setdefault(group, {})[label] = count
    groups, labels = (numbered(side) for side in zip(*pairs, strict=True))
    return Agreement(**coded_agreement(groups, labels), confusion=confusion, rows=len(pairs))


def numbered(labels: Sequence[str | None]) -> Ints:
    return pl.Series(labels, dtype=pl.String).rank("dense").fill_null(0).to_numpy().astype(np.int64)


def coded_agreement(found: Ints, gold: Ints) -> dict[str, float]:
    """AMI and purity, for labels already encoded by `numbered` (as the bootstrap needs)."""
    from sklearn.metrics.cluster import adjusted_mutual_info_score, contingency_matrix

    purity = contingency_matrix(gold, found, sparse=True).max(axis=0).sum() / len(gold)
    return {"ami": float(adjusted_mutual_info_score(gold, found)), "purity": float(purity)}
