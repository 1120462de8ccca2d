"""How like a row's words are to those with which each of the catalogue's kinds is described.

The terms and their weights are shipped. `python -m training.kinds` writes them.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import Stemmer
from scipy.sparse import csr_matrix

from misstep.schema.arrays import Bools, Floats
from misstep.taxonomy.naming.catalogue import catalogue

TERMS = Path(__file__).with_name("terms.parquet")


@dataclass(frozen=True)
class _Terms:
    counter: Any  # counts the terms in a text
    idf: Floats
    descriptions: csr_matrix  # each kind's TF-IDF


def term_weights(texts: pl.Series) -> csr_matrix:
    """TF-IDF of the words and word pairs that any kind is described with."""
    counts = _terms().counter.transform(_stemmed(texts))
    counts.data = 1 + np.log(counts.data)
    return csr_matrix(counts.multiply(_terms().idf))


def word_cosines(weights: csr_matrix) -> Floats:
    """A row for each row of term weights, and a column for each kind."""
    from sklearn.preprocessing import normalize

    return np.asarray((normalize(weights) @ _terms().descriptions).toarray(), np.float32)


def kinds_described_with(word: str) -> Bools:
    return np.asarray(word_cosines(term_weights(pl.Series([word])))[0] > 0)


def fit_terms(texts: Sequence[Sequence[str]]) -> pl.DataFrame:
    """From each kind's texts: a row for each `term` of each `kind`, by its catalogue position."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    tfidf = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True)
    found = tfidf.fit_transform(" ; ".join(_stemmed(own)) for own in texts).tocoo()
    terms = tfidf.get_feature_names_out()[found.col].astype(str)
    weighted = pl.DataFrame(
        {"term": terms, "kind": found.row, "weight": found.data, "idf": tfidf.idf_[found.col]}
    )
    return (
        weighted.filter(~pl.col("term").str.contains(";"))
        .with_columns(pl.col("weight", "idf").round(4).cast(pl.Float32))
        .sort("term", "kind")
    )


@cache
def _terms() -> _Terms:
    from sklearn.feature_extraction.text import CountVectorizer

    table = pl.read_parquet(TERMS)
    terms = table.group_by("term", maintain_order=True).agg(pl.max("idf"))
    places = table["term"].rle_id().to_numpy(), table["kind"].to_numpy()
    shape = len(terms), len(catalogue())
    descriptions = csr_matrix((table["weight"].to_numpy(), places), shape, np.float32)
    counter = CountVectorizer(
        token_pattern=r"\S+",
        ngram_range=(1, 2),
        vocabulary=terms["term"].to_list(),
        dtype=np.float32,
    )
    return _Terms(counter, terms["idf"].to_numpy(), descriptions)


def _stemmed(texts: Iterable[str]) -> list[str]:
    """Commas are kept, as no phrase runs across one and ", not" marks a correction."""
    from sklearn.feature_extraction.text import strip_accents_unicode

    stemmer = Stemmer.Stemmer("english")
    plain = (re.sub(r"n['’]t\b", " not", strip_accents_unicode(text.lower())) for text in texts)
    return [" ".join(stemmer.stemWords(re.findall(r"[^\W\d_]+|,", text))) for text in plain]
