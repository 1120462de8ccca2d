"""Merges clusters that differ only in their wording."""

from dataclasses import dataclass

import numpy as np

from misstep.schema.arrays import Bools, Floats, Ints, renumbered, unit
from misstep.taxonomy.points import Points

# Features are centred, so unrelated clusters have a cosine near 0.
SIMILAR_FEATURES = 0.3
# Among many kinds, related ones are similar too. What tells them from two parts of one kind is the
# gap between them: less than this share of the smaller one's neighbour links cross it.
LEAST_LINKS = 0.08
# Opposite faults share their words. Large clusters whose embeddings differ this much stay apart.
DISTINCT_EMBEDDING, LARGE_SHARE, LARGE_ROWS = 0.7, 0.05, 15
# One fault in two phrasings may share few words. But its embeddings are this alike, even without
# the corpus's mean, which holds what all faults of one field have in common.
ALIKE_EMBEDDING = 0.45
# Centring would divide even a corpus of one kind. Embeddings are not centred, so they show that it
# is one. Small clusters fit their noise, so the bar is lower by NOISE_ROWS over the number of rows.
SAME_EMBEDDING, NOISE_ROWS = 0.88, 4
LEAST_ROWS = 3
LEFT_SHARE = 0.75


@dataclass(frozen=True)
class Totals:
    """Weighted sums over each cluster's points. Merging two clusters adds them up."""

    sizes: Floats
    has_stock: Bools  # a point that stands for many copies
    features: Floats
    embeddings: Floats
    links: Floats  # to each other cluster, where a point has one link in all


def merge(
    points: Points, weights: Floats, neighbours: Ints, clusters: Ints, wanted: int | None, most: int
) -> Ints:
    """Join the two most similar clusters until `wanted` are left, or else until all differ.

    It also stops once a quarter are gone. If rows can move in between, the seed matters less.
    """
    first = _totals(points, weights, neighbours, clusters)
    tracks = points.tracks[np.unique(clusters, return_index=True)[1]]
    homes = np.arange(len(tracks))
    while len(alive := np.unique(homes)) > max(wanted or 1, int(LEFT_SHARE * len(tracks))):
        totals = _summed(first, alive[:, None] == homes)
        similarity = unit(totals.features) @ unit(totals.features).T
        allowed = (tracks[alive] == tracks[alive, None]) & ~np.eye(len(alive), dtype=bool)
        alike = allowed & (_same_kind(totals, similarity, points) | (totals.sizes < LEAST_ROWS))
        if alike.any() or len(alive) <= (wanted or most):
            allowed = alike
        if not allowed.any():
            break
        best = np.where(allowed, similarity, -np.inf).argmax()
        one, other = alive[list(np.unravel_index(best, allowed.shape))]
        homes[homes == other] = one
    return renumbered(homes[clusters])


def _totals(points: Points, weights: Floats, neighbours: Ints, clusters: Ints) -> Totals:
    members = (np.arange(clusters.max() + 1)[:, None] == clusters) * weights
    links = np.zeros((len(members), len(members)), np.float32)
    np.add.at(links, (clusters[:, None], clusters[neighbours]), 1 / neighbours.shape[1])
    sums = (members @ points.features, members @ points.embeddings)
    return Totals(members.sum(axis=1), members.max(axis=1) > 1, *sums, (links + links.T) / 2)


def _summed(totals: Totals, members: Bools) -> Totals:
    """`members` has a row for each merged cluster, which marks the clusters in it."""
    summed = {name: members @ array for name, array in vars(totals).items()}
    return Totals(**summed | {"links": summed["links"] @ members.T})


def _same_kind(totals: Totals, similarity: Floats, points: Points) -> Bools:
    """Whether each pair of clusters describes one kind of mistake."""
    sizes = totals.sizes
    meaning = _mean_cosines(totals.embeddings, sizes)
    linked = totals.links >= LEAST_LINKS * np.minimum.outer(sizes, sizes)
    large = totals.has_stock | (sizes >= max(LARGE_ROWS, LARGE_SHARE * len(points)))
    opposites = (meaning < DISTINCT_EMBEDDING) & large & large[:, None]
    adjacent = (similarity >= SIMILAR_FEATURES) & linked & ~opposites
    if not points.tuned:  # some untuned encoders give any two texts a cosine near 1
        return np.asarray(adjacent)

    offsets = unit(totals.embeddings / sizes[:, None] - totals.embeddings.sum(axis=0) / sizes.sum())
    rephrased = (offsets @ offsets.T >= ALIKE_EMBEDDING) & (meaning >= DISTINCT_EMBEDDING)
    same = meaning >= max(DISTINCT_EMBEDDING, SAME_EMBEDDING - NOISE_ROWS / len(points))
    return np.asarray(adjacent | rephrased | same)


def _mean_cosines(sums: Floats, sizes: Floats) -> Floats:
    """Between the true means of groups of unit vectors, given each group's sum and size.

    Noise makes the mean of a few vectors longer than the true one. The mean product of two
    different members estimates the squared length without that bias.
    """
    pairs = sizes * (sizes - 1)
    squares = np.where(pairs > 0, ((sums**2).sum(axis=1) - sizes) / np.maximum(pairs, 1), 1)
    means = sums / (sizes * np.sqrt(np.maximum(squares, 0.1)))[:, None]
    return np.asarray(means @ means.T, np.float32)
