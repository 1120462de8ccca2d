"""A row's features: the embedding of its evidence, beside the corpus's own words."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from misstep.embeddings.evidence import Boilerplate
from misstep.embeddings.lexicon import fit_lexicon, weighted_words
from misstep.embeddings.student import Student, no_student
from misstep.embeddings.terms import TermWeights
from misstep.schema.arrays import Floats, unit

EMBEDDING_WEIGHT = 1.0  # as much as the words, at their fullest


@dataclass(frozen=True)
class FeatureSpace:
    """Frozen at discovery, so a row's features depend on that row alone."""

    boilerplate: Boilerplate
    lexicon: TermWeights
    embedding_weight: float
    word_weight: float
    mean: Floats
    student: Student

    def features(self, embeddings: Floats, evidence: pl.Series) -> Floats:
        words = self.lexicon.project(weighted_words(evidence), len(evidence))
        return unit(_joined(embeddings, words, self.embedding_weight, self.word_weight) - self.mean)


def fit_space(
    rows: pl.DataFrame, embeddings: Floats, boilerplate: Boilerplate, multilingual: bool
) -> FeatureSpace:
    """`rows` have `evidence` and `step`."""
    words = weighted_words(rows["evidence"])
    # Where there are several languages, words would only tell the languages apart.
    lexicon, word_weight = fit_lexicon(words.clear() if multilingual else words, rows["step"])
    weights = EMBEDDING_WEIGHT, word_weight
    mean = _joined(embeddings, lexicon.project(words, len(rows)), *weights).mean(axis=0)
    return FeatureSpace(boilerplate, lexicon, *weights, mean, no_student(embeddings.shape[1]))


def _joined(embeddings: Floats, words: Floats, weight: float, word_weight: float) -> Floats:
    return np.hstack([weight * embeddings, word_weight * unit(words)])
