"""The lexical features: latent semantic analysis of the corpus's own words."""

import numpy as np
import polars as pl

from misstep.embeddings.terms import TermWeights, rows_per_term, stems, term_matrix
from misstep.schema.arrays import Floats, Words

DIMENSIONS = 48
MOST_TERMS = 5_000
LEAST_SHARE = 0.004
# Writers state the fault first and elaborate later, so a word counts half at this position.
HALF_WEIGHT_WORDS = 40
# Links, quotations and formulas tell of the subject, and not of the fault.
QUOTED = (
    r"""(?x)  https?://\S+ | "[^"]{1,200}" | “[^”]{1,200}” | \B'[^']{1,120}'\B | \$[^$]{1,200}\$ """
)
# So does a word that is this often found in its row's own step.
MOST_ECHO = 0.3
# Words count in full once this share of the SVD's variance is more than shuffled words would give.
FULL_EXCESS = 0.08


def weighted_words(texts: pl.Series) -> pl.DataFrame:
    """Each `row`'s distinct `term`s outside quotations, with a `weight` for where they stand."""
    position = pl.int_range(pl.len()).over("row")
    return (
        stems(texts.str.replace_all(QUOTED, " "))
        .with_columns(weight=(1 / (1 + position / HALF_WEIGHT_WORDS)).cast(pl.Float32))
        # Hashes are told apart in a quarter of the time that the pairs themselves take.
        .filter((pl.col("term").hash() ^ pl.col("row").hash()).is_first_distinct())
    )


def fit_lexicon(words: pl.DataFrame, steps: pl.Series) -> tuple[TermWeights, float]:
    """An SVD of TF-IDF, and a weight for it from 0 to 1.

    The steps decide which words count, and are never needed again.
    """
    rows = len(steps)
    terms = (
        rows_per_term(words)
        .filter(pl.col("len") >= max(3, LEAST_SHARE * rows))
        .join(echoed_terms(words, steps), on="term", how="anti", maintain_order="left")
        .head(MOST_TERMS)
    )
    vocabulary = terms["term"].to_numpy().astype(np.str_)
    weights, excess = np.zeros((len(terms), DIMENSIONS), np.float32), 0.0
    if len(terms):
        variances, axes = _svd(words, vocabulary, rows)
        weights[:, : len(axes)] = axes.T
        # Among few and varied rows words meet only by chance, and their SVD is noise.
        known = words.join(terms, "term", "semi", maintain_order="left")
        shuffled = known.with_columns(pl.col("row").shuffle(seed=0)).unique(
            ["row", "term"], keep="first", maintain_order=True
        )
        by_chance, _ = _svd(shuffled, vocabulary, rows)
        excess = np.maximum(variances - by_chance, 0).sum() / max(variances.sum(), 1e-9)
    return TermWeights(vocabulary, weights), min(float(excess) / FULL_EXCESS, 1.0)


def _svd(words: pl.DataFrame, vocabulary: Words, rows: int) -> tuple[Floats, Floats]:
    """The variance on each axis but the first, which is near the mean, and each axis's weights."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.utils.extmath import randomized_svd

    tfidf = TfidfTransformer()
    matrix = tfidf.fit_transform(term_matrix(words, vocabulary, rows))
    count = max(1, min(DIMENSIONS, rows // 2, len(vocabulary)))
    _, lengths, axes = randomized_svd(matrix, count, random_state=0)
    return lengths[1:] ** 2, axes * tfidf.idf_


def echoed_terms(words: pl.DataFrame, steps: pl.Series) -> pl.DataFrame:
    """The terms that explanations tend to repeat from their steps."""
    in_step = stems(steps).unique().with_columns(echo=True)
    comparable = words.select("row", "term").unique().join(in_step, on="row", how="semi")
    marked = comparable.join(in_step, on=["row", "term"], how="left").fill_null(False)
    return marked.group_by("term").agg(pl.mean("echo")).filter(pl.col("echo") > MOST_ECHO)
