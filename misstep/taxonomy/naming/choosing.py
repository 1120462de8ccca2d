"""Which of the catalogue's kinds name some rows: the fewest and narrowest that cover most."""

from collections.abc import Collection
from functools import cache
from itertools import combinations

import numpy as np

from misstep.schema.arrays import Floats
from misstep.taxonomy.naming.catalogue import catalogue, containment, held_by, lineage
from misstep.taxonomy.naming.matching import Match

# A name's merit is the share of rows that it covers. Each row counts for less under a broad kind,
# by this power of the number of kinds that it holds.
BREADTH_COST = 0.1
VAGUE_MERIT, JOINED_MERIT = 0.5, 0.7  # the share kept by a vague kind, and by a name of two kinds
RIVAL_MERIT = 0.75  # of the best name's, for a name that may stand in for it
SHORTLIST = 12  # kinds
# Each kind in a name must add LEAST_COVERAGE. The first must cover SURE_COVERAGE, unless all kinds
# together cover KNOWN_COVERAGE: such rows have known faults, but several, or ones only implied.
LEAST_COVERAGE, SURE_COVERAGE, KNOWN_COVERAGE = 0.05, 0.15, 0.4
OFTEN = 0.25  # of a name's coverage, for a kind within it
PATTERN_COVERAGE = 0.5

Kinds = tuple[str, ...]  # the ids of a name's one or two kinds


def best_kinds(match: Match) -> list[Kinds]:
    """The kinds of the best name, then of those that are nearly as good and no broader."""
    if not (merits := _merits(match)):
        return []
    best, *others = sorted(merits, key=lambda kinds: -merits[kinds])
    broader = {id_ for kind in best for id_ in lineage(kind)[1:]}
    rivals = [kinds for kinds in others if merits[kinds] >= RIVAL_MERIT * merits[best]]
    return [best, *(kinds for kinds in rivals if broader.isdisjoint(kinds))]


def pattern_kind(match: Match, taken: Collection[str]) -> str | None:
    """A kind that covers most of the rows, and that neither is nor holds one that is `taken`."""
    barred = {broader for id_ in taken for broader in lineage(id_)}
    covering = (id_ for id_, at in _ranked(match) if match.coverage[at] >= PATTERN_COVERAGE)
    return next((id_ for id_ in covering if id_ not in barred and not catalogue()[id_].vague), None)


def narrower_kinds(match: Match, kinds: Kinds) -> list[str]:
    """Those within `kinds` that many of their rows are of, the best first."""
    often = held_by(kinds) & (match.coverage >= OFTEN * coverage(match, kinds))
    narrower = (id_ for id_, at in _ranked(match) if often[at] and id_ not in kinds)
    return [id_ for id_ in narrower if not catalogue()[id_].vague]


def coverage(match: Match, kinds: Collection[str]) -> float:
    return float(match.share(held_by(kinds)))


def _merits(match: Match) -> dict[Kinds, float]:
    """Of lone kinds, and of pairs. No pair is vague or nested."""
    shortlist = _ranked(match)[:SHORTLIST]
    worth = {id_: held_by([id_]) * _sharpness()[at] for id_, at in shortlist}
    merits: dict[Kinds, float] = {(id_,): float(match.share(worth[id_])) for id_ in worth}
    for one, other in combinations([id_ for id_ in worth if not catalogue()[id_].vague], 2):
        added = float(match.share(np.maximum(worth[other] - worth[one], 0)))
        if added >= LEAST_COVERAGE and one not in lineage(other) and other not in lineage(one):
            merits[one, other] = JOINED_MERIT * (merits[one,] + added)
    least = 0 if coverage(match, catalogue()) >= KNOWN_COVERAGE else SURE_COVERAGE
    return {kinds: merit for kinds, merit in merits.items() if coverage(match, kinds[:1]) >= least}


def _ranked(match: Match) -> list[tuple[str, int]]:
    """The kinds that may be in a name, best first, each with its place in the catalogue."""
    ids = list(catalogue())
    order = np.argsort(-match.coverage * _sharpness(), kind="stable")
    covering = order[match.coverage[order] >= LEAST_COVERAGE]
    confirmed = [(ids[at], at) for at in covering if match.confirms(ids[at])]
    # Where the words refute the likeliest kind, a less likely one would be a worse guess still.
    return confirmed if confirmed and confirmed[0][1] == covering[0] else []


@cache
def _sharpness() -> Floats:
    vague = [VAGUE_MERIT if kind.vague else 1 for kind in catalogue().values()]
    return np.asarray(vague / containment().sum(axis=0) ** BREADTH_COST, np.float32)
