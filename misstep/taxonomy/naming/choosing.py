"""Which of the catalogue's kinds name some rows: the narrowest that cover most of them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from misstep.schema.arrays import Bools, Floats
from misstep.taxonomy.naming.catalogue import COMMON, catalogue, containment, fields, lineage
from misstep.taxonomy.naming.matching import Match

BREADTH_COST = 0.1  # a kind's merit is its coverage over this power of the kinds that it holds
VAGUE_MERIT = 0.6  # the share of its merit that a vague kind keeps
# A second kind joins the name if it has this share of the first one's merit, and if the rows'
# words alone give it this coverage.
SECOND_MERIT, SECOND_WORD_COVERAGE = 0.4, 0.05
NARROWER_SHARE = 0.75  # of a kind's rows, that narrower kinds must cover to stand in for it
PATTERN_COVERAGE = 0.6


def best_kinds(match: Match, allowed: Bools | bool = True) -> list[str]:
    """One kind, or two where the rows are divided between them."""
    merits, ids = _merits(match) * allowed, list(catalogue())
    first = int(merits.argmax())
    seconds = _second_merits(match, first) * allowed
    if not seconds.max() >= SECOND_MERIT * merits[first] > 0:
        return [ids[first]]
    pair = [first, int(seconds.argmax())]
    # An encoder's guess that the words do not bear out yields to a kind that they do.
    return [ids[at] for at in pair if match.word_coverage[at] >= SECOND_WORD_COVERAGE / 2]


def narrower_kinds(match: Match, kinds: Collection[str]) -> list[str]:
    """Kinds within these that cover nearly the same rows. There may be none."""
    inside = np.array([not set(kinds).isdisjoint(lineage(id_)[1:]) for id_ in catalogue()])
    found = best_kinds(match, inside) if inside.any() else []
    return found if coverage(match, found) >= NARROWER_SHARE * coverage(match, kinds) else []


def pattern_kind(match: Match, taken: Collection[str]) -> str | None:
    """A kind that covers most of the rows, and that neither is nor holds one that is `taken`."""
    barred = {broader for id_ in taken for broader in lineage(id_)}
    free = np.array([id_ not in barred for id_ in catalogue()])
    merits = _merits(match) * free * ~_vague() * (match.coverage >= PATTERN_COVERAGE)
    return list(catalogue())[merits.argmax()] if merits.any() else None


def coverage(match: Match, kinds: Collection[str]) -> float:
    """Of kinds that do not hold one another."""
    return float(match.coverage[[list(catalogue()).index(id_) for id_ in kinds]].sum())


def _second_merits(match: Match, first: int) -> Floats:
    """Of the kinds that could join this one in a name. Those of a third field count for nothing."""
    near = np.isin(fields(), [fields()[first], COMMON]) | (fields()[first] == COMMON)
    nested = containment()[first] | containment()[:, first]
    confirmed = match.word_coverage >= SECOND_WORD_COVERAGE
    joinable = near & confirmed & ~nested & ~_vague() & ~_vague()[first]
    return np.where(joinable, _merits(replace(match, shares=match.shares * near)), 0)


def _merits(match: Match) -> Floats:
    breadth = containment().sum(axis=0) ** BREADTH_COST
    return np.asarray(match.coverage / breadth * np.where(_vague(), VAGUE_MERIT, 1), np.float32)


def _vague() -> Bools:
    return np.array([kind.vague for kind in catalogue().values()])
