"""The one clustering function: HDBSCAN's leaves in a UMAP layout, merged until they differ."""

import numpy as np

from misstep.schema.arrays import Bools, Floats, Ints, Words, group_means, renumbered, unit
from misstep.taxonomy.clustering.layout import neighbours
from misstep.taxonomy.clustering.merging import merge
from misstep.taxonomy.points import Points

MOST_CLUSTERS = 25
LEAST_ROWS = 5
MOST_LEAVES = 130  # the number of rows over this is the least size of a leaf
SMOOTHING = 0.6  # the part of a row's features that its neighbours supply
ROUNDS = 5
REPEATED_SHARE = 0.05


def cluster(
    points: Points, places: Floats, wanted: int | None = None, most: int = MOST_CLUSTERS
) -> Ints:
    """Each point's cluster, given its place in a layout: `wanted` clusters, or else up to `most`.

    HDBSCAN's leaves are pure, but many differ only in their writers' phrasing. So they are merged,
    rows move to their nearest cluster, and both are repeated until nothing is left to merge.
    """
    tracks, repeated = points.tracks, _often_repeated(points)
    features, leaves = np.empty_like(points.features), np.full(len(points), -1)
    for track in (tracks == name for name in np.unique(tracks)):
        features[track] = _smoothed(points.features[track], repeated[track])
        found = _leaves(places[track])
        leaves[track] = np.where(found < 0, -1, found + leaves.max() + 1)
    leaves[repeated] = leaves.max() + 1 + np.arange(repeated.sum())

    clusters = nearest_clusters(features, renumbered(leaves), tracks)
    while (merged := merge(points, features, clusters, wanted, most)).max() < clusters.max():
        clusters = merged
        for _ in range(ROUNDS):
            clusters = nearest_clusters(features, clusters, tracks)
    return clusters


def nearest_clusters(features: Floats, clusters: Ints, tracks: Words) -> Ints:
    """One round of spherical k-means, within tracks. A row that starts in no cluster has -1."""
    homes = tracks[[np.argmax(clusters == number) for number in range(clusters.max() + 1)]]
    cosines = features @ unit(group_means(features, clusters)).T
    return renumbered(np.where(tracks[:, None] == homes, cosines, -np.inf).argmax(axis=1))


def _smoothed(features: Floats, exempt: Bools) -> Floats:
    """Centred, and each moved towards its neighbours, which averages out accidents of wording."""
    centred = unit(features - features.mean(axis=0))
    columns = neighbours(centred)[0].T
    around = sum(centred[column] for column in columns) / np.float32(len(columns))
    share = np.where(exempt, 0, SMOOTHING).astype(np.float32)[:, None]
    return unit((1 - share) * centred + share * around)


def _leaves(places: Floats) -> Ints:
    from hdbscan import HDBSCAN

    least = max(3 if len(places) < 100 else LEAST_ROWS, len(places) // MOST_LEAVES)
    leaves = np.full(len(places), -1)
    if len(places) > 2 * least:
        clusterer = HDBSCAN(
            least, min(least, LEAST_ROWS), cluster_selection_method="leaf", core_dist_n_jobs=1
        )
        leaves = clusterer.fit_predict(places.astype(np.float64))
    return leaves if leaves.max() >= 0 else np.zeros_like(leaves)


def _often_repeated(points: Points) -> Bools:
    """A text that makes up much of the input is one point here, but a dense spot of the data."""
    copies = points.rows["copies"].to_numpy()
    return np.asarray(copies >= max(2 * LEAST_ROWS, REPEATED_SHARE * copies.sum()))
