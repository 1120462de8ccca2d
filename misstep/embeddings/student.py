"""A linear model that predicts embeddings from words and word pairs, 50 times as fast."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from misstep.embeddings.terms import TermWeights, rows_per_term, term_matrix, with_pairs
from misstep.schema.arrays import Floats, principal_axes

DIMENSIONS = 48
MOST_TERMS = 30_000
RIDGE = 1.0
# Regression shrinks its predictions. Divided by this power of their length, they fit the clusters
# as well on average as true embeddings do.
RESCALING = 0.5


@dataclass(frozen=True)
class Student:
    terms: TermWeights
    axes: Floats
    mean: Floats
    taught: Floats  # the mean embedding of each cluster that it saw enough rows of
    rescaling: float = RESCALING
    # A row that is less familiar than this is left to the encoder.
    least_familiarity: float = 0.0
    # A row that is labelled less surely than this may be of a cluster that it was not taught.
    least_confidence: float = np.inf

    @property
    def is_fitted(self) -> bool:
        return bool(len(self.terms.vocabulary))

    def predict(self, words: pl.DataFrame, rows: int) -> tuple[Floats, Floats]:
        """Each row's embedding, and its distinct known terms as a share of all its terms.

        A text of unknown words gets the mean, which is near no category.
        """
        counts = term_matrix(with_pairs(words), self.terms.vocabulary, rows)
        scores = (counts @ self.terms.weights).astype(np.float64)
        predicted = (scores @ self.axes.T + self.mean).astype(np.float32)
        lengths = np.linalg.norm(predicted, axis=1, keepdims=True).clip(min=1e-6)
        terms = np.maximum(2 * np.bincount(words["row"], minlength=rows) - 1, 1)  # with the pairs
        return predicted / lengths**self.rescaling, np.diff(counts.indptr) / terms


def no_student(width: int) -> Student:
    nothing = TermWeights(np.array([], np.str_), np.zeros((0, 0), np.float32))
    axes = np.zeros((width, 0), np.float32)
    return Student(nothing, axes, np.zeros(width, np.float32), axes.T)


def fit_student(words: pl.DataFrame, embeddings: Floats) -> Student:
    """Ridge regression on the embeddings' principal components."""
    mean = embeddings.mean(axis=0)
    axes = principal_axes(embeddings - mean, DIMENSIONS)
    terms = regress_on_terms(with_pairs(words), (embeddings - mean) @ axes)
    return Student(terms, axes, mean, embeddings[:0])


def regress_on_terms(terms: pl.DataFrame, targets: Floats) -> TermWeights:
    """Weights that predict each row's `targets` from its terms. It needs terms that rows share."""
    from sklearn.linear_model import Ridge

    common = rows_per_term(terms).filter(pl.col("len") > 1).head(MOST_TERMS)
    vocabulary = common["term"].to_numpy().astype(np.str_)
    weights = np.zeros((len(common), targets.shape[1]), np.float32)
    if len(common):
        ridge = Ridge(RIDGE, fit_intercept=False, solver="lsqr")
        ridge.fit(term_matrix(terms, vocabulary, len(targets)), targets)
        weights[:] = ridge.coef_.T.reshape(weights.shape)
    return TermWeights(vocabulary, weights)
