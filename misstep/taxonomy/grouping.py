"""From points to cores and categories. No seed has a say in either."""

from dataclasses import dataclass

import numpy as np

from misstep.schema.arrays import Floats, Ints, group_means, renumbered, unit
from misstep.taxonomy.catalogue import KindVectors
from misstep.taxonomy.merging import merge_cores
from misstep.taxonomy.points import Points
from misstep.taxonomy.settling import condensed
from misstep.taxonomy.splitting import by_meaning, split_mixed
from misstep.taxonomy.vocabulary import fault_matrix
from misstep.taxonomy.voting import voted_cores

# Each finds more cores than the one before. The last two serve only a number that is asked for.
SHARPNESSES = (16.0, 20.0, 32.0, 128.0)
FEW_CATEGORIES = 5
SIZE_POWER = 0.15
REPEATED_SHARE = 0.05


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
    used, nearest = points.nearest(directions, points.tracks_of(cores))
    return directions[used], nearest
