"""Which of the catalogue's kinds name some rows: the fewest and narrowest that cover most."""

from collections.abc import Collection, Iterator
from functools import cache
from itertools import combinations

import numpy as np

from misstep.schema.arrays import Floats
from misstep.taxonomy.naming.catalogue import catalogue, containment, held_by, lineage
from misstep.taxonomy.naming.matching import Match

# A name's merit is the share of rows that it covers. Each row counts for less under a broad kind,
# by this power of the number of kinds that it holds.
BREADTH_COST = 0.1
# The share of its merit that is kept by a vague kind, by a name that starts with the same kind as
# another category's, and by a name of one, two or three kinds.
VAGUE_MERIT, REPEATED_MERIT, JOINED_MERITS = 0.5, 0.75, (1, 0.8, 0.65)
SHORTLIST = 12  # kinds
PATTERN_COVERAGE = 0.6


def ranked_kinds(match: Match, leading: Collection[str]) -> list[list[str]]:
    """The kinds of each possible name, best first. Other names start with those `leading`."""
    ids = list(catalogue())

    def merit(kinds: tuple[int, ...]) -> float:
        worth = (containment()[:, kinds] * _sharpness()[list(kinds)]).max(axis=1)
        repeated = REPEATED_MERIT if ids[kinds[0]] in leading else 1
        return float(match.shares @ worth) * JOINED_MERITS[len(kinds) - 1] * repeated

    return [[ids[at] for at in kinds] for kinds in sorted(_options(match), key=merit, reverse=True)]


def pattern_kind(match: Match, taken: Collection[str]) -> str | None:
    """A kind that covers most of the rows, and that neither is nor holds one that is `taken`."""
    barred = {broader for id_ in taken for broader in lineage(id_)}
    free = np.array([id_ not in barred and not kind.vague for id_, kind in catalogue().items()])
    merits = match.coverage * _sharpness() * free * (match.coverage >= PATTERN_COVERAGE)
    return list(catalogue())[merits.argmax()] if merits.any() else None


def coverage(match: Match, kinds: Collection[str]) -> float:
    return float(match.shares @ held_by(kinds))


def _options(match: Match) -> Iterator[tuple[int, ...]]:
    """Lone kinds, and sets in which none is vague or holds another."""
    ranked = np.argsort(-match.coverage * _sharpness(), kind="stable")[:SHORTLIST].tolist()
    yield from combinations(ranked, 1)
    kinds = list(catalogue().values())
    sharp = [at for at in ranked if not kinds[at].vague]
    for size in range(2, len(JOINED_MERITS) + 1):
        for some in combinations(sharp, size):
            if containment()[np.ix_(some, some)].sum() == size:
                yield some


@cache
def _sharpness() -> Floats:
    vague = [VAGUE_MERIT if kind.vague else 1 for kind in catalogue().values()]
    return np.asarray(vague / containment().sum(axis=0) ** BREADTH_COST, np.float32)
