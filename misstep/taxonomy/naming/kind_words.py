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
LONGEST_PHRASE = 5  # words


@dataclass(frozen=True)
class _Terms:
    counter: Any  # counts the terms in a text
    idf: Floats
    descriptions: csr_matrix  # each kind's TF-IDF
    phrases: csr_matrix  # which terms are each kind's phrases


def term_counts(texts: pl.Series) -> csr_matrix:
    """Of the words, word pairs and phrases that any kind is described with."""
    return _terms().counter.transform(_stemmed(texts))


def term_weights(counts: csr_matrix) -> csr_matrix:
    """TF-IDF, in which a phrase of more than two words has no weight."""
    damped = counts.copy()
    damped.data = 1 + np.log(damped.data)
    return csr_matrix(damped.multiply(_terms().idf))


def word_cosines(weights: csr_matrix) -> Floats:
    """A row for each row of term weights, and a column for each kind."""
    from sklearn.preprocessing import normalize

    return np.asarray((normalize(weights) @ _terms().descriptions).toarray(), np.float32)


def phrase_hits(counts: csr_matrix) -> Bools:
    """Whether each text has each kind's name or one of its phrases."""
    return np.asarray((counts @ _terms().phrases).toarray() > 0)


def kinds_described_with(word: str) -> Bools:
    return np.asarray(word_cosines(term_weights(term_counts(pl.Series([word]))))[0] > 0)


def fit_terms(texts: Sequence[Sequence[str]]) -> pl.DataFrame:
    """From each kind's texts: a row for each `term` of each `kind`, by its catalogue position."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    tfidf = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True)
    found = tfidf.fit_transform(" ; ".join(_stemmed(own)) for own in texts).tocoo()
    terms = tfidf.get_feature_names_out()[found.col].astype(str)
    weighted = pl.DataFrame(
        {"term": terms, "kind": found.row, "weight": found.data, "idf": tfidf.idf_[found.col]}
    )
    phrases = pl.DataFrame(
        {"term": term, "kind": at, "is_phrase": True}
        for at, kind in enumerate(catalogue().values())
        for term in set(_stemmed([kind.name, *kind.words]))
    )
    return (
        weighted.filter(~pl.col("term").str.contains(";"))
        .join(phrases.cast({"kind": pl.Int32}), ["term", "kind"], "full", coalesce=True)
        .with_columns(
            pl.col("weight", "idf").fill_null(0).round(4).cast(pl.Float32),
            pl.col("is_phrase").fill_null(False),
        )
        .sort("term", "kind")
    )


@cache
def _terms() -> _Terms:
    from sklearn.feature_extraction.text import CountVectorizer

    table = pl.read_parquet(TERMS)
    terms = table.group_by("term", maintain_order=True).agg(pl.max("idf"))
    places = table["term"].rle_id().to_numpy(), table["kind"].to_numpy()
    descriptions, phrases = (
        csr_matrix((table[column].to_numpy(), places), (len(terms), len(catalogue())), np.float32)
        for column in ("weight", "is_phrase")
    )
    counter = CountVectorizer(
        token_pattern=r"\S+",
        ngram_range=(1, LONGEST_PHRASE),
        vocabulary=terms["term"].to_list(),
        dtype=np.float32,
    )
    return _Terms(counter, terms["idf"].to_numpy(), descriptions, phrases)


def _stemmed(texts: Iterable[str]) -> list[str]:
    """Commas are kept, as no phrase runs across one and ", not" marks a correction."""
    from sklearn.feature_extraction.text import strip_accents_unicode

    stemmer = Stemmer.Stemmer("english")
    plain = (re.sub(r"n['’]t\b", " not", strip_accents_unicode(text.lower())) for text in texts)
    return [" ".join(stemmer.stemWords(re.findall(r"[^\W\d_]+|,", text))) for text in plain]
