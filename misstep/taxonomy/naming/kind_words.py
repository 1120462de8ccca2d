"""How like a row's words are to those with which the catalogue describes each kind."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import Stemmer
from scipy.sparse import csr_matrix

from misstep.schema.arrays import Bools, Floats
from misstep.taxonomy.naming.catalogue import catalogue

LONGEST_PHRASE = 5  # words


@dataclass(frozen=True)
class _Models:
    tfidf: Any
    descriptions: csr_matrix  # each kind's TF-IDF
    finder: Any  # counts the kinds' phrases in a text
    owners: csr_matrix  # which phrases each kind has


def term_weights(texts: pl.Series) -> csr_matrix:
    """TF-IDF, over the catalogue's words and word pairs."""
    return _models().tfidf.transform(_stemmed(texts.to_list()))


def word_cosines(weights: csr_matrix) -> Floats:
    """A row for each row of term weights, and a column for each kind."""
    from sklearn.preprocessing import normalize

    return np.asarray((normalize(weights) @ _models().descriptions.T).toarray(), np.float32)


def phrase_hits(texts: pl.Series) -> Bools:
    """Whether each text has each kind's name or one of its phrases."""
    found = _models().finder.transform(_stemmed(texts.to_list()))
    return np.asarray((found @ _models().owners.T).toarray() > 0)


@cache
def _models() -> _Models:
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
    from sklearn.preprocessing import MultiLabelBinarizer

    kinds = catalogue().values()
    tfidf = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True)
    descriptions = tfidf.fit_transform(_stemmed([" ".join(k.texts + k.words) for k in kinds]))
    binarizer = MultiLabelBinarizer(sparse_output=True)
    owners = binarizer.fit_transform(set(_stemmed([k.name, *k.words])) for k in kinds)
    finder = CountVectorizer(
        token_pattern=r"\S+", ngram_range=(1, LONGEST_PHRASE), vocabulary=binarizer.classes_
    )
    return _Models(tfidf, descriptions, finder, owners)


def _stemmed(texts: list[str]) -> list[str]:
    """Commas are kept, as no phrase runs across one and ", not" marks a correction."""
    from sklearn.feature_extraction.text import strip_accents_unicode

    stemmer = Stemmer.Stemmer("english")
    plain = (re.sub(r"n['’]t\b", " not", strip_accents_unicode(text.lower())) for text in texts)
    return [" ".join(stemmer.stemWords(re.findall(r"[^\W\d_]+|,", text))) for text in plain]
