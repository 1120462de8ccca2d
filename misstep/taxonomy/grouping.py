"""From points to cores and categories. No seed has a say in either."""

from dataclasses import dataclass

import numpy as np

from misstep.schema.arrays import Floats, Ints, Words, group_means, renumbered, unit
from misstep.taxonomy.catalogue import KindVectors
from misstep.taxonomy.merging import merge_cores
from misstep.taxonomy.points import Points
from misstep.taxonomy.settling import condensed, least_share
from misstep.taxonomy.splitting import by_meaning, split_mixed
from misstep.taxonomy.vocabulary import fault_matrix
from misstep.taxonomy.voting import voted_cores

# Each finds more cores than the one before. The last two serve only a number that is asked for.
SHARPNESSES = (16.0, 20.0, 32.0, 128.0)
FEW_CATEGORIES = 5
SIZE_POWER = 0.15
REPEATED_SHARE = 0.05
LEAST_ROWS = 3


@dataclass(frozen=True)
class Grouping:
    directions: Floats  # of each core
    cores: Ints  # each point's: the one whose direction is nearest, within its track
    categories: Ints  # of each core


def group(points: Points, kinds: KindVectors, wanted: int | None) -> Grouping:
    vectors, faults = condensed(points.vectors), fault_matrix(points.rows["text"])
    for sharpness in SHARPNESSES if wanted else SHARPNESSES[:2]:
        directions, cores = _cores(points, vectors, kinds, sharpness)
        categories = merge_cores(points, faults, cores, kinds, wanted)
        if categories.max() + 1 >= (wanted or FEW_CATEGORIES):
            break
    return Grouping(directions, cores, categories)


def _cores(
    points: Points, vectors: Floats, kinds: KindVectors, sharpness: float
) -> tuple[Floats, Ints]:
    cores = np.full(len(points), -1)
    for track in points.tracks():
        cores[track] = voted_cores(vectors[track], sharpness) + cores.max() + 1
    cores = by_meaning(points, split_mixed(points.meanings, cores, kinds), kinds)
    # One text that makes up a good part of the input is a core by itself.
    copies = points.rows["copies"].to_numpy()
    repeated = copies >= max(10, REPEATED_SHARE * copies.sum())
    cores[repeated] = cores.max() + 1 + np.arange(repeated.sum())
    cores = renumbered(cores)
    directions = unit(group_means(points.vectors, cores))
    # A small core's direction is shortened, or it would take the outskirts of the large ones.
    directions *= ((np.bincount(cores) / np.bincount(cores).max()) ** SIZE_POWER)[:, None]
    return _without_remnants(points, directions, points.tracks_of(cores))


def _without_remnants(points: Points, directions: Floats, tracks: Words) -> tuple[Floats, Ints]:
    """A core that wins only a row or two is dropped, unless it is the largest of its track."""
    used, nearest = points.nearest(directions, tracks)
    sizes = np.bincount(nearest, points.rows["copies"].to_numpy())
    largest = np.where(tracks[used] == tracks[used, None], sizes, 0).max(axis=1)
    least = min(LEAST_ROWS, least_share(len(points)) * len(points))
    kept = used[sizes >= np.minimum(least, largest)]
    used, nearest = points.nearest(directions[kept], tracks[kept])
    return directions[kept[used]], nearest
