"""The sentences of an explanation that state its fault.

A grader's critique is mostly praise and retelling. A linear model on words and word pairs, trained
by `python -m training.evidence`, gives each sentence a role.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from misstep.embeddings.openings import find_opening, strip_opening
from misstep.embeddings.terms import TermWeights, stems, with_pairs
from misstep.schema.arrays import Floats, Words, softmax

MODEL = Path(__file__).with_name("evidence.parquet")
ROLES = ("fault", "neutral", "praise", "verdict")
BIAS = ""  # the term whose weights are the model's intercepts
SENTENCE_END = r"""([.!?]["”’')*]*)\s+([^\s\p{Ll}])|([。！？])()"""
SURE = 0.8  # of a sentence's role
# A critique is padded if this many of its sentences, and this share, surely state no fault.
PADDING, PADDING_SHARE = 3, 0.4
MOST_SENTENCES, MOST_PADDED = 8, 3  # that are kept
STOCK_SHARE, STOCK_ROWS = 0.02, 10


@dataclass(frozen=True)
class Boilerplate:
    """What a corpus's explanations repeat word for word, whatever their fault."""

    opening: Words
    sentences: Words


def find_boilerplate(texts: pl.Series) -> Boilerplate:
    """Give distinct texts. A sentence that is common, but surely a fault, is no boilerplate."""
    opening = find_opening(texts)
    counts = split_sentences(strip_opening(texts, opening)).unique()["sentence"].value_counts()
    common = counts.filter(pl.col("count") >= max(STOCK_ROWS, STOCK_SHARE * len(texts)))["sentence"]
    stock = common.filter(role_chances(common)[:, 0] < SURE).sort()
    return Boilerplate(np.array(opening, np.str_), stock.to_numpy().astype(np.str_))


def find_evidence(texts: pl.Series, boilerplate: Boilerplate) -> pl.DataFrame:
    """For each text, its `evidence`, and those `sentences` as a list.

    `praise` counts the sentences of praise in a text that states no fault, and is otherwise 0.
    """
    sentences = split_sentences(strip_opening(texts, boilerplate.opening.tolist()))
    chances = pl.DataFrame(role_chances(sentences["sentence"]), ROLES, orient="row")
    fault, stock = pl.col("fault"), pl.col("sentence").is_in(boilerplate.sentences.tolist())
    score = pl.when(stock).then(fault * (1 - SURE)).otherwise(fault)
    rank = score.rank("ordinal", descending=True)
    idle = score < 1 - SURE
    # Around a plain statement of a fault, even neutral sentences tell what kind it is.
    kept = (
        pl.when((idle.sum() >= PADDING) & (idle.mean() >= PADDING_SHARE))
        .then((score >= score.max() / 2) & (rank <= MOST_PADDED))
        .otherwise(rank <= MOST_SENTENCES)
    )
    return (
        sentences.hstack(chances)
        .group_by("row", maintain_order=True)
        .agg(
            sentences=pl.col("sentence").filter(kept),
            praise=(pl.col("praise") >= SURE).sum() * (fault.max() <= 1 - SURE),
        )
        .select("sentences", "praise", evidence=pl.col("sentences").list.join(" "))
    )


def split_sentences(texts: pl.Series) -> pl.DataFrame:
    """Each text's `row` and `sentence`s, in order. A text with no words is one sentence."""
    lines = texts.str.replace_all(SENTENCE_END, "${1}${3}\n${2}").str.split("\n")
    sentence = pl.col("sentence")
    worded = sentence.str.contains(r"\p{L}{2}")
    return (
        pl.DataFrame({"sentence": lines})
        .with_row_index("row")
        .explode("sentence")
        .with_columns(sentence.str.strip_chars())
        .filter(worded | ~worded.any().over("row"))
    )


def role_chances(sentences: pl.Series) -> Floats:
    """A column for each of ROLES. A sentence of unknown words gets the intercepts alone."""
    terms, bias = _model()
    return softmax(terms.project(with_pairs(stems(sentences)), len(sentences)) + bias)


@cache
def _model() -> tuple[TermWeights, Floats]:
    table = pl.read_parquet(MODEL.read_bytes())
    terms, bias = (table.filter((pl.col("term") == BIAS) == own) for own in (False, True))
    vocabulary = terms["term"].to_numpy().astype(np.str_)
    return TermWeights(vocabulary, terms[ROLES].to_numpy()), bias[ROLES].to_numpy()
