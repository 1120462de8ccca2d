"""The sentences of an explanation that state its fault.

A grader's critique is mostly praise and retelling. A linear model on words and word pairs, trained
by `python -m training.evidence`, gives each sentence a role. Where much of a text states no
fault, only the run of sentences around its likeliest fault is kept. The encoder helps where
the likely faults are scattered.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.lead_ins import without_lead_in
from misstep.embeddings.openings import find_opening, strip_opening
from misstep.embeddings.terms import MOST_CHARS, STEM_LETTERS, TermWeights, tokens, with_pairs
from misstep.schema.arrays import Floats, Words, softmax

MODEL = Path(__file__).with_name("evidence.parquet")
ROLES = ("fault", "neutral", "praise", "verdict")
BIAS = ""  # the term whose weights are the model's intercepts
SENTENCE_END = r"""([.!?]["”’')*]*)\s+([^\s\p{Ll}])|([。！？])()"""
SPELLINGS = {"n't": " not", "n’t": " not", "“": '"', "”": '"', "*": ""}
TOKEN = r"""^\^|\p{L}+|[0"?]|:$"""
SURE_ROLE = 0.8  # of a sentence's role
# A text is padded if this many of its sentences, and this share, seem to state no fault.
PADDING, PADDING_SHARE = 3, 0.4
# The log odds of a fault above which a sentence extends the run, and is kept even outside it.
RUN_LOG_ODDS, SURE_LOG_ODDS = 0.5, 2.0
# The encoder is asked about padded texts of this many sentences. Its margin for a fault, less that
# of a usual sentence, is weighed and added to the log odds.
LONG_TEXT, USUAL_MARGIN, ENCODER_WEIGHT = 6, 0.4, 8
MOST_SENTENCES = 8  # that are kept
# A sentence of one or two words may be a label, such as "Tone.", whatever role it seems to have.
NO_LABEL = pl.col("sentence").str.contains(" .+ ")
STOCK_SHARE, STOCK_ROWS = 0.02, 10


@dataclass(frozen=True)
class Boilerplate:
    """What a corpus's explanations repeat word for word."""

    opening: Words
    sentences: Words


def find_boilerplate(texts: pl.Series) -> Boilerplate:
    """The opening and the sentences that many texts share. `texts` must have no duplicates."""
    opening = find_opening(texts)
    counts = split_sentences(strip_opening(texts, opening)).unique()["sentence"].value_counts()
    stock = counts.filter(pl.col("count") >= max(STOCK_ROWS, STOCK_SHARE * len(texts)))["sentence"]
    return Boilerplate(np.array(opening, np.str_), stock.sort().to_numpy().astype(np.str_))


def find_evidence(texts: pl.Series, boilerplate: Boilerplate, encoder: Encoder) -> pl.DataFrame:
    """For each text, its `evidence`, those `sentences` as a list, and its `praise`."""
    log_odds = pl.col("log_odds")
    sentences = _with_roles(texts, boilerplate)
    # In a plain statement of a fault even neutral sentences tell what kind it is, so they are kept.
    # That holds too for what is left of a padded text once its stock sentences are gone.
    own = sentences.filter(~_stock_padding())
    padded = _with_second_opinion(own.filter(_padded(log_odds < 0)), encoder).filter(
        ~_padded(log_odds < 0) | _best_run(log_odds - RUN_LOG_ODDS) | (log_odds > SURE_LOG_ODDS)
    )
    kept = (
        pl.concat([own.filter(~_padded(log_odds < 0), ~_praise_beside_fault()), padded])
        .sort("row", maintain_order=True)
        .filter(log_odds.rank("ordinal", descending=True).over("row") <= MOST_SENTENCES)
        .group_by("row", maintain_order=True)
        .agg(sentences=without_lead_in(pl.col("sentence")))
    )
    return kept.select(
        "sentences", praise=_praise(sentences), evidence=pl.col("sentences").list.join(" ")
    )


def count_praise(texts: pl.Series) -> pl.Series:
    """The sentences of praise in each text that states no fault, and 0 for the other texts."""
    return _praise(_with_roles(texts, find_boilerplate(texts)))


def _praise(sentences: pl.DataFrame) -> pl.Series:
    count = (pl.col("praise") >= SURE_ROLE).sum() * (pl.max("fault") <= 1 - SURE_ROLE)
    return sentences.group_by("row", maintain_order=True).agg(count)["praise"]


def _praise_beside_fault() -> pl.Expr:
    return (pl.col("praise") >= SURE_ROLE) & NO_LABEL & (pl.max("log_odds").over("row") > 0)


def _stock_padding() -> pl.Expr:
    """The stock sentences to drop from a text that has a sentence of its own.

    A padded text keeps only a fault that is far surer than its own. Any other text loses only
    those that clearly state none.
    """
    log_odds, stock = pl.col("log_odds"), pl.col("stock")
    own_best = pl.when(~stock).then(log_odds).max().over("row")
    padded = _padded((stock & (log_odds <= SURE_LOG_ODDS)) | (log_odds < 0))
    idle = (pl.col("fault") <= 1 - SURE_ROLE) & NO_LABEL
    weak = (log_odds - own_best.clip(0) <= SURE_LOG_ODDS).fill_null(False)
    return (padded | idle) & stock & weak


def _with_second_opinion(sentences: pl.DataFrame, encoder: Encoder) -> pl.DataFrame:
    """In a padded text, scattered faults may be praise in unfamiliar words. The encoder knows."""
    log_odds = pl.col("log_odds")
    likely = log_odds > RUN_LOG_ODDS
    scattered = ((likely & ~likely.shift(fill_value=False)).sum() > 1) & (pl.len() >= LONG_TEXT)
    asked = sentences.select(scattered.over("row") & (log_odds > 0)).to_series()
    if not asked.any() or not (classes := encoder.classes):
        return sentences
    texts = sentences["sentence"].filter(asked)  # graders repeat themselves
    embeddings = encoder.embed(texts.unique().sort().to_list()).astype(np.float64)
    mistakes = np.stack(encoder.mistake_classes)
    margins = (embeddings @ mistakes.T).max(axis=1) - embeddings @ classes["no_error"]
    change = np.zeros(len(sentences), np.float32)
    change[asked.to_numpy()] = ENCODER_WEIGHT * (margins[texts.rank("dense") - 1] - USUAL_MARGIN)
    return sentences.with_columns(log_odds + pl.Series(change))


def _padded(idle: pl.Expr) -> pl.Expr:
    return ((idle.sum() >= PADDING) & (idle.mean() >= PADDING_SHARE)).over("row")


def _best_run(gain: pl.Expr) -> pl.Expr:
    """The adjoining sentences with the greatest total gain that include the text's best one."""
    at, best, total = pl.int_range(pl.len()), gain.arg_max(), gain.cum_sum()
    first = pl.when(at <= best).then(total - gain).arg_min()
    last = pl.when(at >= best).then(total).arg_max()
    return at.is_between(first, last).over("row")


def _with_roles(texts: pl.Series, boilerplate: Boilerplate) -> pl.DataFrame:
    sentences = split_sentences(strip_opening(texts, boilerplate.opening.tolist()))
    chances = pl.DataFrame(role_chances(sentences["sentence"]), ROLES, orient="row")
    # A bare verdict gets even odds, so it neither starts a run nor breaks one.
    fault = (pl.col("fault") + pl.col("verdict") / 2).clip(1e-6, 1 - 1e-6)
    return sentences.hstack(chances).with_columns(
        log_odds=(fault / (1 - fault)).log(),
        stock=pl.col("sentence").is_in(boilerplate.sentences.tolist()),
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
    """A column for each of ROLES."""
    terms, bias = _model()
    return softmax(terms.project(role_terms(sentences), len(sentences)) + bias)


def role_terms(sentences: pl.Series) -> pl.DataFrame:
    """Each sentence's `row` and `term`s: stems, their pairs, and the long words whole.

    Endings matter here, as "correctly" is praise and "corrected" is not. So do a sentence's first
    word, its quotation marks, and the colon that ends a heading.
    """
    plain = ("^" + sentences.str.head(MOST_CHARS).str.to_lowercase()).str.replace_many(SPELLINGS)
    words = tokens(plain.str.replace_all(r"\d[\d.,]*", "0"), TOKEN)
    term = pl.col("term")
    stems = words.with_columns(term.str.head(STEM_LETTERS))
    return pl.concat([with_pairs(stems), words.filter(term.str.len_chars() > STEM_LETTERS)])


@cache
def _model() -> tuple[TermWeights, Floats]:
    table = pl.read_parquet(MODEL.read_bytes())
    terms, bias = (table.filter((pl.col("term") == BIAS) == own) for own in (False, True))
    vocabulary = terms["term"].to_numpy().astype(np.str_)
    return TermWeights(vocabulary, terms[ROLES].to_numpy()), bias[ROLES].to_numpy()
