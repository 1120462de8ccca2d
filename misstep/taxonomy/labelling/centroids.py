"""What the classifier learns from rows that have a category: where each cluster of them lies."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from misstep.schema.arrays import Bools, Floats, Ints, Words, dot_products, group_means, unit
from misstep.taxonomy.points import Points

FINE_WEIGHT = 0.01  # enough to choose among a category's clusters, too little to change category
MAP_RIDGE = 0.3
MAP_ROWS = 200  # of one cluster


@dataclass(frozen=True)
class Centroids:
    """One row for each cluster. taxonomy.json alone says which category a cluster is in.

    So merging or moving categories changes nothing here, and a new category only adds rows.
    """

    ids: Words
    tracks: Words  # the family that the input gave their rows, or ""
    coarse: Floats  # the direction of the whole category, as it was found
    fine: Floats  # the cluster's own
    embeddings: Floats
    places: Floats  # on the map
    slopes: Floats  # how a row's place follows its offset from `fine`
    handicaps: Floats  # taken off a row's score; 0 but for a rare category

    def scores(self, features: Floats) -> NDArray[np.float64]:
        """A row belongs to the cluster for which it scores highest."""
        directions = self.coarse + np.float32(FINE_WEIGHT) * self.fine
        return dot_products(features, directions) - self.handicaps

    def directed(self, direction: Floats) -> "Centroids":
        """One category's clusters, with this as its direction."""
        return replace(self, coarse=np.tile(direction, (len(self.ids), 1)))

    def take(self, which: Ints | Bools) -> "Centroids":
        return Centroids(**{name: array[which] for name, array in vars(self).items()})

    def of(self, ids: Sequence[str]) -> "Centroids":
        return self.take(np.array([self.ids.tolist().index(id_) for id_ in ids], np.int64))


def joined(parts: Sequence[Centroids]) -> Centroids:
    names = [field.name for field in fields(Centroids)]
    return Centroids(**{n: np.concatenate([getattr(part, n) for part in parts]) for n in names})


def fit_centroids(points: Points, clusters: Ints, places: Floats) -> Centroids:
    """For the rows of one category, given each one's cluster and place. Ids are left blank."""
    from sklearn.linear_model import Ridge

    fine, middles = unit(group_means(points.features, clusters)), group_means(places, clusters)
    members = [np.flatnonzero(clusters == number)[:MAP_ROWS] for number in range(len(fine))]
    copies = points.rows["copies"].to_numpy().astype(np.float32)
    ridge = Ridge(MAP_RIDGE, fit_intercept=False)
    slopes = [
        ridge.fit(points.features[rows] - centroid, places[rows] - middle).coef_.T
        for rows, centroid, middle in zip(members, fine, middles, strict=True)
    ]
    return Centroids(
        ids=np.full(len(fine), ""),
        tracks=points.tracks[[rows[0] for rows in members]],
        coarse=np.tile(unit(copies @ points.features), (len(fine), 1)),
        fine=fine,
        embeddings=unit(group_means(points.embeddings, clusters)),
        places=middles,
        slopes=np.stack(slopes).astype(np.float32),
        handicaps=np.zeros(len(fine), np.float32),
    )


def centroid_of(points: Points, id_: str, known: Centroids) -> Centroids:
    """One more cluster. On the map, its rows stay where the `known` clusters put them."""
    alone = np.zeros(len(points), np.int64)
    centroid = fit_centroids(points, alone, places_of(points.features, known))
    return replace(centroid, ids=np.array([id_]))


def places_of(features: Floats, centroids: Centroids, clusters: Ints | None = None) -> Floats:
    """UMAP cannot place new rows once given its neighbours, and would be slow if it could."""
    if clusters is None:
        clusters = centroids.scores(features).argmax(axis=1)
    places = centroids.places[clusters]
    for number in np.unique(clusters):
        offsets = features[clusters == number] - centroids.fine[number]
        places[clusters == number] += offsets.astype(np.float64) @ centroids.slopes[number]
    return places
