"""Clusters that differ only in their wording become one."""

import numpy as np

from misstep.schema.arrays import Bools, Floats, Ints, group_means, renumbered, unit
from misstep.taxonomy.points import Points

# Features are centred, so unrelated clusters have a cosine near 0.
SIMILAR_FEATURES = 0.25
# Centring would part even a corpus of one kind. Embeddings are not centred, and show that it is.
# Clusters of few rows fit their noise, so the bar is lower by this many over the number of rows.
SAME_EMBEDDING, NOISE_ROWS = 0.97, 12
# Opposites share their words. Two large clusters whose embeddings differ this much stay apart.
DISTINCT_EMBEDDING, LARGE_SHARE, LARGE_ROWS = 0.7, 0.05, 15
# Two phrasings of one fault may share few words, but to a sure encoder they are this alike.
ALIKE_EMBEDDING = 0.8
LEAST_ROWS = 3


def merge(points: Points, features: Floats, clusters: Ints, wanted: int | None, most: int) -> Ints:
    """Join the two most similar clusters until `wanted` are left, or else until all differ."""
    sizes = np.bincount(clusters).astype(np.float32)
    copies = np.bincount(clusters, points.rows["copies"].to_numpy())
    sums, embeddings = (
        group_means(vectors, clusters) * sizes[:, None] for vectors in (features, points.embeddings)
    )
    tracks = points.tracks[np.unique(clusters, return_index=True)[1]]
    homes = np.arange(len(sizes))
    while len(alive := np.unique(homes)) > (wanted or 1):
        similarity = unit(sums[alive]) @ unit(sums[alive]).T
        allowed = (tracks[alive] == tracks[alive, None]) & ~np.eye(len(alive), dtype=bool)
        if not wanted and len(alive) <= most:
            same = _same_kind(similarity, embeddings[alive], sizes[alive], points.certainty)
            allowed &= same | (copies[alive] < LEAST_ROWS)
        if not allowed.any():
            break
        best = np.where(allowed, similarity, -np.inf).argmax()
        one, other = alive[list(np.unravel_index(best, allowed.shape))]
        homes[homes == other] = one
        for totals in (sums, embeddings, sizes, copies):
            totals[one] += totals[other]
    return renumbered(homes[clusters])


def _same_kind(similarity: Floats, embeddings: Floats, sizes: Floats, certainty: float) -> Bools:
    """For each pair of clusters, given their features' cosine and their embeddings' sums."""
    meaning = _mean_cosines(embeddings, sizes)
    large = sizes >= max(LARGE_ROWS, LARGE_SHARE * sizes.sum())
    opposites = (meaning < DISTINCT_EMBEDDING) & large & large[:, None]
    rephrased = (similarity > 0) & (certainty * meaning >= ALIKE_EMBEDDING)
    lowered = max(DISTINCT_EMBEDDING, SAME_EMBEDDING - NOISE_ROWS / sizes.sum())
    # Some untuned encoders give any two texts a cosine near 1.
    same = (certainty * meaning >= lowered) | (meaning >= SAME_EMBEDDING) & (certainty > 0)
    return np.asarray((similarity >= SIMILAR_FEATURES) & ~opposites | rephrased | same)


def _mean_cosines(sums: Floats, sizes: Floats) -> Floats:
    """Between the true means of groups of unit vectors, given each group's sum and size.

    Noise makes the mean of a few vectors longer than the true one. The mean product of two
    different members estimates the squared length without that bias.
    """
    pairs = sizes * (sizes - 1)
    squares = np.where(pairs > 0, ((sums**2).sum(axis=1) - sizes) / np.maximum(pairs, 1), 1)
    means = sums / (sizes * np.sqrt(np.maximum(squares, 0.1)))[:, None]
    return np.asarray(means @ means.T, np.float32)
