"""faiss neighbours, then UMAP: the plane in which patterns are found and the map is drawn."""

import logging
import sys
import warnings

import numpy as np

from misstep.schema.arrays import Floats, Ints

log = logging.getLogger(__name__)

LAYOUT = "compatibility_layout=False, init=pca"
NEIGHBOURS = 15


def lay_out(vectors: Floats, seed: int) -> Floats:
    """Two coordinates for each of four or more unit vectors."""
    from misstep.taxonomy.compiling import watching_compilation

    log.info("Laying out %s rows", f"{len(vectors):,}")
    count = min(NEIGHBOURS, max(3, len(vectors) // 6))
    with watching_compilation(), warnings.catch_warnings():
        # It warns that given neighbours rule out `transform`, which is never called.
        warnings.simplefilter("ignore")
        from umap import UMAP

        reducer = UMAP(
            n_neighbors=count,
            min_dist=0.0,
            init="pca",
            compatibility_layout=False,
            precomputed_knn=neighbours(vectors, count),
            random_state=seed,
        )
        # A row with no near neighbour comes back as NaN.
        places: Floats = np.nan_to_num(reducer.fit_transform(vectors))
    return places


def neighbours(vectors: Floats, count: int) -> tuple[Ints, Floats]:
    """Exact, by cosine distance, with each row first among its own as UMAP requires."""
    if sys.platform == "darwin":  # there, faiss and torch bring OpenMP runtimes that clash
        from sklearn.neighbors import NearestNeighbors

        lengths, found = NearestNeighbors(n_neighbors=count).fit(vectors).kneighbors(vectors)
        squared = lengths**2
    else:
        import faiss

        squared, found = faiss.knn(vectors, vectors, count)
    own = np.arange(len(vectors))[:, None]
    others = np.argsort(found == own, axis=1, kind="stable")[:, : count - 1]  # ties move it
    distances = np.take_along_axis(np.maximum(squared, 0) / 2, others, axis=1)
    return (
        np.hstack([own, np.take_along_axis(found, others, axis=1)]),
        np.pad(distances, ((0, 0), (1, 0))).astype(np.float32),
    )
