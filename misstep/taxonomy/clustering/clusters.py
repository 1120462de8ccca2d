"""The one clustering function: HDBSCAN's leaves in a UMAP layout, merged until they differ."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from misstep.schema.arrays import Bools, Floats, Ints, group_means, renumbered, unit
from misstep.taxonomy.clustering.discriminants import discriminants
from misstep.taxonomy.clustering.layout import NEIGHBOURS, neighbours
from misstep.taxonomy.clustering.merging import merge
from misstep.taxonomy.points import Points

MOST_CLUSTERS = 25
LEAST_ROWS = 5
MOST_LEAVES = 240  # the number of rows over this is the least size of a leaf
SMOOTHING = 0.6  # the part of a row's features that its neighbours supply
ROUNDS, LAST_ROUNDS = 20, 5  # at most: of k-means, and of the same with discriminants
LINKED_SHARE = 1 / 80  # of the rows are a row's neighbours, so that gaps look alike at any size


def cluster(
    points: Points, places: Floats, wanted: int | None = None, most: int = MOST_CLUSTERS
) -> Ints:
    """Each point's cluster, given its place in a layout: `wanted` clusters, or else up to `most`.

    HDBSCAN's leaves are pure, but many differ only in their writers' phrasing. So they are merged,
    rows move to their nearest cluster, and both are repeated until nothing is left to merge.
    """
    tracks, copies = points.tracks, points.rows["copies"].to_numpy()
    # A stock text is one point here, but its copies would make a leaf by themselves.
    stock = copies >= _least_leaf(copies.sum())
    weights = np.where(stock, copies, 1).astype(np.float32)
    features, leaves = np.empty_like(points.features), np.full(len(points), -1)
    for track in (tracks == name for name in np.unique(tracks)):
        features[track] = _smoothed(points.features[track], stock[track])
        found = _leaves(places[track])
        leaves[track] = np.where(found < 0, -1, found + leaves.max() + 1)
    leaves[stock] = leaves.max() + 1 + np.arange(stock.sum())

    def centroids(clusters: Ints) -> Floats:
        return unit(group_means(features * weights[:, None], clusters))

    smoothed = replace(points, features=features)
    links = neighbours(points.features, max(NEIGHBOURS, int(LINKED_SHARE * len(points))))[0][:, 1:]
    clusters = _reassigned(smoothed, renumbered(leaves), centroids, 1)
    while (
        merged := merge(smoothed, weights, links, clusters, wanted, most)
    ).max() < clusters.max():
        clusters = _reassigned(smoothed, merged, centroids, ROUNDS)
    directions = partial(discriminants, points.features, weights=weights)
    return _reassigned(points, clusters, directions, LAST_ROUNDS)


def _reassigned(
    points: Points, clusters: Ints, directions: Callable[[Ints], Floats], rounds: int
) -> Ints:
    """Each row moves to its track's best cluster, until none moves. One in no cluster has -1."""
    tracks = points.tracks
    for _ in range(rounds):
        homes = tracks[[np.argmax(clusters == number) for number in range(clusters.max() + 1)]]
        scores = points.features @ directions(clusters).T
        moved = renumbered(np.where(tracks[:, None] == homes, scores, -np.inf).argmax(axis=1))
        if np.array_equal(moved, clusters):
            break
        clusters = moved
    return clusters


def _smoothed(features: Floats, exempt: Bools) -> Floats:
    """Centred, and each moved towards its neighbours, which averages out accidents of wording."""
    centred = unit(features - features.mean(axis=0))
    columns = neighbours(centred)[0].T
    around = sum(centred[column] for column in columns) / np.float32(len(columns))
    share = np.where(exempt, 0, SMOOTHING).astype(np.float32)[:, None]
    return unit((1 - share) * centred + share * around)


def _leaves(places: Floats) -> Ints:
    from hdbscan import HDBSCAN

    least = _least_leaf(len(places))
    leaves = np.full(len(places), -1)
    if len(places) > 2 * least:
        clusterer = HDBSCAN(
            least, min(least, LEAST_ROWS), cluster_selection_method="leaf", core_dist_n_jobs=1
        )
        leaves = clusterer.fit_predict(places.astype(np.float64))
    return leaves if leaves.max() >= 0 else np.zeros_like(leaves)


def _least_leaf(rows: int) -> int:
    return max(3 if rows < 100 else LEAST_ROWS, rows // MOST_LEAVES)
