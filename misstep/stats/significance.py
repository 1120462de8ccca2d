"""Exact two-sided tests of whether a kind of failure became more or less common."""

from collections.abc import Mapping
from typing import NamedTuple

from scipy.stats import binomtest, fisher_exact


class Change(NamedTuple):
    difference: float  # its sign is what counts: above 0, there are more failures
    p: float


def paired_change(improved: int, worsened: int) -> Change:
    """The sign test. With one attempt at each case, it is McNemar's exact test."""
    changed = improved + worsened
    return Change(worsened - improved, binomtest(worsened, changed).pvalue if changed else 1.0)


def unpaired_change(before: float, of_before: int, after: float, of_after: int) -> Change:
    """Fisher's exact test.

    A case may count as the share of its attempts that failed. That varies less than a single
    attempt does, so the test then errs on the safe side.
    """
    if not (of_before and of_after):
        return Change(0.0, 1.0)
    table = [[round(n), of - round(n)] for n, of in ((before, of_before), (after, of_after))]
    return Change(after / of_after - before / of_before, fisher_exact(table).pvalue)


def share_changes(
    before: Mapping[str, set[str]], after: Mapping[str, set[str]], alpha: float
) -> dict[str, Change]:
    """Each category's cases against those of the others, where no passes are known.

    A fall in one category raises every other's share. So the clearest change is set aside, and
    the rest are tested again without it.
    """
    changes: dict[str, Change] = {}
    rest = list(before)
    while rest:
        old, new = (len(set().union(*(run[name] for name in rest))) for run in (before, after))
        changes |= {n: unpaired_change(len(before[n]), old, len(after[n]), new) for n in rest}
        # Two categories alone have one p-value. The one whose count moved more is what changed.
        clearest = min(
            rest, key=lambda n: (float(f"{changes[n].p:.6g}"), -abs(len(after[n]) - len(before[n])))
        )
        if changes[clearest].p * len(rest) >= alpha:
            break
        rest.remove(clearest)
    return changes
