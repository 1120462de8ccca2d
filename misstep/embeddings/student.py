"""A linear model that predicts embeddings from words and word pairs, 50 times as fast."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from misstep.embeddings.terms import TermWeights, rows_per_term, term_matrix, with_pairs
from misstep.schema.arrays import Floats, principal_axes

DIMENSIONS = 48
MOST_TERMS = 30_000
RIDGE = 1.0
STEPS = 30


@dataclass(frozen=True)
class Student:
    terms: TermWeights
    axes: Floats
    mean: Floats
    least_confidence: float = np.inf  # a label with less is left to the encoder

    def predict(self, words: pl.DataFrame, rows: int) -> Floats:
        """A text of unknown words gets the mean, which is near no category."""
        scores = self.terms.project(with_pairs(words), rows).astype(np.float64)
        predicted: Floats = (scores @ self.axes.T + self.mean).astype(np.float32)
        return predicted


def no_student(width: int) -> Student:
    nothing = TermWeights(np.array([], np.str_), np.zeros((0, 0), np.float32))
    return Student(nothing, np.zeros((width, 0), np.float32), np.zeros(width, np.float32))


def fit_student(words: pl.DataFrame, embeddings: Floats) -> Student:
    """Ridge regression. scikit-learn's solves for one axis at a time, ten times more slowly."""
    from scipy.sparse.linalg import LinearOperator, cg

    terms = with_pairs(words)
    common = rows_per_term(terms).filter(pl.col("len") > 1).head(MOST_TERMS)
    vocabulary = common["term"].to_numpy().astype(np.str_)
    counts = term_matrix(terms, vocabulary, len(embeddings))
    mean = embeddings.mean(axis=0)
    axes = principal_axes(embeddings - mean, DIMENSIONS)
    targets = (embeddings - mean) @ axes

    def apply(flat: Floats) -> Floats:
        dual = flat.reshape(targets.shape)
        applied: Floats = counts @ (counts.T @ dual) + RIDGE * dual
        return applied.ravel()

    system = LinearOperator((targets.size, targets.size), apply, dtype=np.float32)
    dual = cg(system, targets.ravel(), maxiter=STEPS)[0].reshape(targets.shape)
    return Student(TermWeights(vocabulary, counts.T @ dual), axes, mean)
