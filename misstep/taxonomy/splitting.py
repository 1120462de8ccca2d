"""A kind can settle inside a core whose words it shares. Meanings alone part them again."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from misstep.schema.arrays import Bools, Floats, Ints, group_means, renumbered, unit
from misstep.taxonomy.catalogue import KindVectors
from misstep.taxonomy.matching import broadest, match_kind
from misstep.taxonomy.points import Points

LEAST_ROWS = 8
LEAST_SHARE = 0.015
CLEAR_SHARE = 0.65
DEPTH = 3


def split_mixed(meanings: Floats, cores: Ints, kinds: KindVectors) -> Ints:
    """Halve each core a few times. A part that is clearly of another kind becomes a core."""
    least, split = max(LEAST_ROWS, LEAST_SHARE * len(cores)), cores.copy()

    def strays(rows: Ints, kind: str | None, depth: int) -> Iterator[Ints]:
        if not depth or len(rows) < 2 * least:
            return
        side = _halves(meanings[rows])
        for half in (half for half in (rows[side], rows[~side]) if len(half) >= least):
            match = match_kind(meanings[half], kinds)
            if match.sure_cause and match.share >= CLEAR_SHARE and broadest(match.kind) != kind:
                yield half
            else:
                yield from strays(half, kind, depth - 1)

    for core in range(cores.max() + 1):
        rows = np.flatnonzero(cores == core)
        match = match_kind(meanings[rows], kinds)
        for part in strays(rows, broadest(match.kind) if match.strong else None, DEPTH):
            split[part] = split.max() + 1
    return renumbered(split)


def by_meaning(points: Points, cores: Ints, kinds: KindVectors) -> Ints:
    """Opposites share their words. So between two cores of sure kinds, meaning alone decides."""
    matches = [match_kind(points.meanings[cores == core], kinds) for core in np.unique(cores)]
    sure = np.array([match.sure_cause for match in matches])
    centres = unit(group_means(points.meanings, cores))
    used, at = replace(points, vectors=points.meanings).nearest(centres, points.tracks_of(cores))
    return np.where(sure[cores] & sure[used[at]], used[at], cores)


def _halves(meanings: Floats) -> Bools:
    """Two means, started along the main axis."""
    centred = meanings - meanings.mean(axis=0)
    axis = centred[0]
    for _ in range(10):
        axis = unit(centred.T @ (centred @ axis))
    side: Bools = centred @ axis > 0
    for _ in range(5):
        side = (meanings @ unit(group_means(meanings, side.astype(np.int64))).T).argmax(1) == 1
    return side
