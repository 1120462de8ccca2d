"""misstep, less the stages that no figure here depends on, and its peers."""

from collections import defaultdict
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import polars as pl

import misstep
from benchmarks.quality.corpora import hidden
from misstep.embeddings.encoder import choose_encoder
from misstep.schema.arrays import Floats, Ints, unit
from misstep.taxonomy.labelling.texts import points_of

CLUSTERS = 10
SVD_DIMENSIONS = 64

Peer = Callable[[list[str], int], Ints]  # texts and a seed in; clusters out, with -1 for none


def discover(corpus: pl.DataFrame, seed: int) -> misstep.Result:
    """With real names, families and second categories, but no stabilities."""
    with patch("misstep.taxonomy.discovery.stabilities", lambda _, groups, *__: _ones(groups)):
        return misstep.discover(hidden(corpus), seed=seed)


def group(corpus: pl.DataFrame, seed: int) -> misstep.Result:
    """The same rows together as from `discover`, with no keywords and no second categories."""
    keywords: defaultdict[int, dict[str, float]] = defaultdict(dict)
    seconds = pl.DataFrame(schema={"at": pl.UInt32, "second_category": pl.String})
    with (
        patch("misstep.taxonomy.categories.topic_words", return_value=(keywords, keywords)),
        patch("misstep.taxonomy.labelling.shards.second_categories", return_value=seconds),
    ):
        return discover(corpus, seed)


def own_features(corpus: pl.DataFrame, found: misstep.Result, seed: int) -> Ints:
    return _k_means(points_of(corpus.select("explanation"), found.classifier).features, seed)


def tf_idf(texts: list[str], seed: int) -> Ints:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(texts)
    svd = TruncatedSVD(min(SVD_DIMENSIONS, words.shape[1] - 1), random_state=seed)
    return _k_means(unit(svd.fit_transform(words)), seed)


def minilm(texts: list[str], seed: int) -> Ints:
    return _k_means(_plain(texts), seed)


def evoc(texts: list[str], seed: int) -> Ints:
    from evoc import EVoC

    layers: list[Ints] = EVoC(random_state=seed).fit(_plain(texts)).cluster_layers_
    return min(layers, key=lambda layer: abs(int(layer.max()) + 1 - CLUSTERS))


def stock_bertopic(texts: list[str], seed: int) -> Ints:
    """Its defaults, but for a seed. Its default encoder is the same MiniLM."""
    from bertopic import BERTopic

    model = BERTopic()
    model.umap_model.random_state = seed
    return np.array(model.fit_transform(texts, _plain(texts))[0])


PEERS: dict[str, Peer] = {
    "TF-IDF, k-means": tf_idf,
    "MiniLM, k-means": minilm,
    "MiniLM, EVoC": evoc,
    "Stock BERTopic": stock_bertopic,
}


def as_categories(clusters: Ints) -> pl.Series:
    return pl.Series(clusters).cast(pl.String).replace("-1", None)


def _plain(texts: list[str]) -> Floats:
    return choose_encoder("english").untuned.embed(texts)


def _k_means(vectors: Floats, seed: int) -> Ints:
    from sklearn.cluster import KMeans

    return np.asarray(KMeans(CLUSTERS, n_init=10, random_state=seed).fit_predict(vectors))


def _ones(groups: Ints) -> Floats:
    return np.ones(groups.max() + 1, np.float32)
