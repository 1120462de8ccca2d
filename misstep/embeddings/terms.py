"""Words and word pairs, counted against a fixed vocabulary."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from misstep.schema.arrays import Floats, Words

# Scripts written without spaces are taken a character at a time.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
WORD = rf"[{UNSPACED}]|[\p{{L}}\p{{M}}--[{UNSPACED}]]+|\d+"
MOST_CHARS = 8_000  # of one text
STEM_LETTERS = 6  # crude, but it joins "redundant" to "redundancy" in any language


@dataclass(frozen=True)
class TermWeights:
    """A vector for each term. A text's vector is the weighted sum of its terms'."""

    vocabulary: Words
    weights: Floats

    def project(self, terms: pl.DataFrame, rows: int) -> Floats:
        projected: Floats = term_matrix(terms, self.vocabulary, rows) @ self.weights
        return projected


def tokens(texts: pl.Series, pattern: str = WORD) -> pl.DataFrame:
    """Each text's `row`, and each match of the pattern as a `term`, in order."""
    found = pl.DataFrame({"term": texts.str.extract_all(pattern)}).with_row_index("row")
    return found.explode("term").drop_nulls()


def stems(texts: pl.Series) -> pl.DataFrame:
    """Each text's `row` and `term`s, in order. Every number becomes 0."""
    plain = texts.str.head(MOST_CHARS).str.to_lowercase().str.replace_all(r"\d[\d.,]*", "0")
    return tokens(plain).with_columns(pl.col("term").str.head(STEM_LETTERS))


def with_pairs(words: pl.DataFrame) -> pl.DataFrame:
    pairs = words.with_columns(pl.col("term") + " " + pl.col("term").shift(-1))
    return pl.concat([words, pairs.filter(pl.col("row") == pl.col("row").shift(-1))])


def rows_per_term(terms: pl.DataFrame) -> pl.DataFrame:
    """`term` and `len`, the commonest first."""
    return terms.unique(["row", "term"]).group_by("term").len().sort("len", "term", descending=True)


def term_matrix(terms: pl.DataFrame, vocabulary: Words, rows: int) -> csr_array:
    """Damped counts, or else each term's `weight` where the terms have one.

    Unknown terms add to a row's length, so a strange text gets a short row.
    """
    row = terms["row"].to_numpy()
    column = terms["term"].cast(pl.Enum(vocabulary.tolist()), strict=False).to_physical()
    known = column.is_not_null().to_numpy()
    ones = np.ones(known.sum(), np.float32)
    values = terms["weight"].to_numpy()[known] if "weight" in terms.columns else ones
    matrix = csr_array((values, (row[known], column.drop_nulls())), shape=(rows, len(vocabulary)))
    lengths = np.sqrt(np.bincount(row, minlength=rows), dtype=np.float32)
    damped = np.minimum(matrix.data, 1) + np.log(np.maximum(matrix.data, 1))
    matrix.data = damped / np.repeat(lengths, np.diff(matrix.indptr))
    return matrix
