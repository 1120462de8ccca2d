"""The sentences of an explanation that state its fault.

A grader's critique is mostly praise and retelling. A linear model on words and word pairs, trained
by `python -m training.evidence`, gives each sentence a role. Where much of a text states no
fault, the encoder chooses among its likeliest sentences.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.openings import find_opening, strip_opening
from misstep.embeddings.terms import TermWeights, stems, with_pairs
from misstep.schema.arrays import Floats, Words, softmax
from misstep.schema.rows import NO_MISTAKE

MODEL = Path(__file__).with_name("evidence.parquet")
ROLES = ("fault", "neutral", "praise", "verdict")
BIAS = ""  # the term whose weights are the model's intercepts
SENTENCE_END = r"""([.!?]["”’')*]*)\s+([^\s\p{Ll}])|([。！？])()"""
SURE = 0.8  # of a sentence's role
# A critique is padded if this many of its sentences, and this share, surely state no fault.
PADDING, PADDING_SHARE = 3, 0.4
MOST_SENTENCES, MOST_PADDED = 8, 3  # that are kept
# Of a padded critique, the encoder reads this many sentences, and adds to their log odds.
CANDIDATES, ENCODER_WEIGHT = 6, 7
NEAR_BEST, SURE_ODDS = 1.0, 4.5  # log odds at which a sentence is kept beside the best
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


def find_evidence(texts: pl.Series, boilerplate: Boilerplate, encoder: Encoder) -> pl.DataFrame:
    """For each text, its `evidence`, those `sentences` as a list, and its `praise`."""
    fault, odds = pl.col("fault"), pl.col("odds")
    rank, idle = fault.rank("ordinal", descending=True), fault < 1 - SURE
    padded = (idle.sum() >= PADDING) & (idle.mean() >= PADDING_SHARE)
    sentences = _with_roles(texts, boilerplate).with_columns(
        padded=padded.over("row"),
        candidate=(padded & (rank <= CANDIDATES) & (fault >= fault.max() / 5)).over("row"),
    )
    asked = sentences.select(pl.col("candidate") & (pl.sum("candidate").over("row") > 1))
    opinions = _encoder_odds(sentences["sentence"], asked.to_series(), encoder)
    sentences = sentences.with_columns(
        odds=pl.when("candidate").then((fault / (1 - fault).clip(1e-6)).log() + opinions)
    )
    best = (odds >= pl.min_horizontal(odds.max() - NEAR_BEST, SURE_ODDS)) & (
        odds.rank("ordinal", descending=True) <= MOST_PADDED
    )
    # Around a plain statement of a fault, even neutral sentences tell what kind it is.
    kept = pl.when("padded").then(best).otherwise(rank <= MOST_SENTENCES)
    return (
        sentences.group_by("row", maintain_order=True)
        .agg(sentences=pl.col("sentence").filter(kept), praise=_praise())
        .select("sentences", "praise", evidence=pl.col("sentences").list.join(" "))
    )


def count_praise(texts: pl.Series) -> pl.Series:
    """The sentences of praise in each text that states no fault, and 0 for the other texts."""
    sentences = _with_roles(texts, find_boilerplate(texts))
    return sentences.group_by("row", maintain_order=True).agg(praise=_praise())["praise"]


def _praise() -> pl.Expr:
    return (pl.col("praise") >= SURE).sum() * (pl.max("unweighed") <= 1 - SURE)


def _with_roles(texts: pl.Series, boilerplate: Boilerplate) -> pl.DataFrame:
    sentences = split_sentences(strip_opening(texts, boilerplate.opening.tolist()))
    chances = pl.DataFrame(role_chances(sentences["sentence"]), ROLES, orient="row")
    fault, stock = pl.col("fault"), pl.col("sentence").is_in(boilerplate.sentences.tolist())
    return sentences.hstack(chances).with_columns(
        unweighed=fault, fault=pl.when(stock).then(fault * (1 - SURE)).otherwise(fault)
    )


def _encoder_odds(sentences: pl.Series, asked: pl.Series, encoder: Encoder) -> pl.Series:
    """How much nearer each asked sentence is to some kind of mistake than to praise."""
    odds = np.zeros(len(sentences))
    if asked.any() and (classes := encoder.classes):
        embeddings = encoder.embed(sentences.filter(asked).to_list()).astype(np.float64)
        mistakes = np.stack([vector for name, vector in classes.items() if name not in NO_MISTAKE])
        nearer = (embeddings @ mistakes.T).max(axis=1) - embeddings @ classes["no_error"]
        odds[asked.to_numpy()] = ENCODER_WEIGHT * nearer
    return pl.Series(odds)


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
