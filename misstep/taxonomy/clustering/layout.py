"""faiss neighbours, then UMAP: the plane in which clusters are found and the map is drawn."""

import sys
import warnings

import numpy as np

from misstep.schema.arrays import Floats, Ints

LAYOUT = "compatibility_layout=False, init=pca"
NEIGHBOURS = 15


def lay_out(vectors: Floats, seed: int, epochs: int | None = None) -> Floats:
    """Two coordinates for each of four or more unit vectors. UMAP's own `epochs` are 500."""
    from misstep.taxonomy.clustering.compiling import watching_compilation

    found, distances = neighbours(vectors)
    with watching_compilation(), warnings.catch_warnings():
        # It warns that given neighbours rule out `transform`, which is never called.
        warnings.simplefilter("ignore")
        from umap import UMAP

        reducer = UMAP(
            n_neighbors=found.shape[1],
            n_epochs=epochs,
            min_dist=0.0,
            init="pca",
            compatibility_layout=False,
            precomputed_knn=(found, distances),
            random_state=seed,
            n_jobs=1,  # threads wait for each other every epoch, which crawls on a busy machine
        )
        # A row with no near neighbour comes back as NaN.
        places: Floats = np.nan_to_num(reducer.fit_transform(vectors))
    return places


def neighbours(vectors: Floats, most: int = NEIGHBOURS) -> tuple[Ints, Floats]:
    """Exact, by cosine distance, with each row first among its own as UMAP requires."""
    count = min(most, max(3, len(vectors) // 6), len(vectors))
    if sys.platform == "darwin":  # there, faiss and torch bring OpenMP runtimes that clash
        from sklearn.neighbors import NearestNeighbors

        lengths, found = NearestNeighbors(n_neighbors=count).fit(vectors).kneighbors(vectors)
        squared = lengths**2
    else:
        import faiss

        threads = faiss.omp_get_max_threads()
        faiss.omp_set_num_threads(1)  # the last bit of a distance depends on their number
        squared, found = faiss.knn(vectors, vectors, count)
        faiss.omp_set_num_threads(threads)
    own = np.arange(len(vectors))[:, None]
    others = np.argsort(found == own, axis=1, kind="stable")[:, : count - 1]  # ties move it
    distances = np.take_along_axis(np.maximum(squared, 0) / 2, others, axis=1)
    return (
        np.hstack([own, np.take_along_axis(found, others, axis=1)]),
        np.pad(distances, ((0, 0), (1, 0))).astype(np.float32),
    )


def beside(places: Floats, old: Floats) -> Floats:
    """Move the layout of some new rows, shrunk, to the right of the map."""
    span = max(float(np.ptp(old, axis=0).max()), 4.0)
    scale = min(1.0, span / 3 / max(float(np.ptp(places, axis=0).max()), 1e-6))
    corner = [old[:, 0].max() + span / 8, old[:, 1].mean()]
    return np.asarray((places - places.min(axis=0)) * scale + corner, np.float32)
