"""The lexical features: latent semantic analysis of the corpus's own words."""

import numpy as np
import polars as pl

from misstep.embeddings.terms import TermWeights, rows_per_term, stems, term_matrix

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


def weighted_words(texts: pl.Series) -> pl.DataFrame:
    """Each `row`'s distinct `term`s outside quotations, with a `weight` for where they stand."""
    position = pl.int_range(pl.len()).over("row")
    return (
        stems(texts.str.replace_all(QUOTED, " "))
        .with_columns(weight=(1 / (1 + position / HALF_WEIGHT_WORDS)).cast(pl.Float32))
        .unique(["row", "term"], keep="first", maintain_order=True)
    )


def fit_lexicon(words: pl.DataFrame, steps: pl.Series) -> TermWeights:
    """An SVD of TF-IDF. The steps decide which words count, and are never needed again."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.utils.extmath import randomized_svd

    rows = len(steps)
    terms = (
        rows_per_term(words)
        .filter(pl.col("len") >= max(3, LEAST_SHARE * rows))
        .join(echoed_terms(words, steps), on="term", how="anti", maintain_order="left")
        .head(MOST_TERMS)
    )
    vocabulary = terms["term"].to_numpy().astype(np.str_)
    weights = np.zeros((len(terms), DIMENSIONS), np.float32)
    if len(terms):
        tfidf = TfidfTransformer()
        matrix = tfidf.fit_transform(term_matrix(words, vocabulary, rows))
        count = max(1, min(DIMENSIONS, rows // 2, len(terms)))
        weights[:, :count] = (randomized_svd(matrix, count, random_state=0)[2] * tfidf.idf_).T
    return TermWeights(vocabulary, weights)


def echoed_terms(words: pl.DataFrame, steps: pl.Series) -> pl.DataFrame:
    """The terms that explanations tend to repeat from their steps."""
    in_step = stems(steps).unique().with_columns(echo=True)
    comparable = words.select("row", "term").unique().join(in_step, on="row", how="semi")
    marked = comparable.join(in_step, on=["row", "term"], how="left").fill_null(False)
    return marked.group_by("term").agg(pl.mean("echo")).filter(pl.col("echo") > MOST_ECHO)
