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
# words alone give both this coverage.
SECOND_MERIT, CONFIRMING_COVERAGE = 0.4, 0.05
# Narrower kinds stand in for a kind if they cover this share of its rows, or of a vague kind's.
NARROWER_SHARE, SHARPER_SHARE = 0.9, 0.5
PATTERN_COVERAGE = 0.6


def best_kinds(match: Match, allowed: Bools | bool = True) -> list[str]:
    """One kind, or two where the rows are divided between them."""
    merits, ids = _merits(match) * allowed, list(catalogue())
    first = int(merits.argmax())
    seconds = _second_merits(match, first) * allowed
    if not seconds.max() >= SECOND_MERIT * merits[first] > 0:
        return [ids[first]]
    if match.word_coverage[first] < CONFIRMING_COVERAGE:
        # The words bear out another kind and not this one, which is only the encoders' guess.
        return best_kinds(match, allowed & ~containment()[:, first])
    return [ids[first], ids[seconds.argmax()]]


def narrower_kinds(match: Match, kinds: Collection[str]) -> list[str]:
    """Kinds that say more than these, of much the same rows. There may be none."""
    if any(catalogue()[id_].vague for id_ in kinds):
        allowed, least = ~_vague(), SHARPER_SHARE
    else:
        allowed = np.array([not set(kinds).isdisjoint(lineage(id_)[1:]) for id_ in catalogue()])
        least = NARROWER_SHARE
    found = best_kinds(match, allowed) if allowed.any() else []
    return found if coverage(match, found) >= least * coverage(match, kinds) else []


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
    confirmed = match.word_coverage >= CONFIRMING_COVERAGE
    joinable = near & confirmed & ~nested & ~_vague() & ~_vague()[first]
    return np.where(joinable, _merits(replace(match, shares=match.shares * near)), 0)


def _merits(match: Match) -> Floats:
    breadth = containment().sum(axis=0) ** BREADTH_COST
    return np.asarray(match.coverage / breadth * np.where(_vague(), VAGUE_MERIT, 1), np.float32)


def _vague() -> Bools:
    return np.array([kind.vague for kind in catalogue().values()])
