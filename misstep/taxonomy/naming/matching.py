"""What share of some rows each of the catalogue's kinds describes.

Each row gets a probability for each kind, from its embeddings and from its words. A kind covers the
rows of the narrower kinds within it too. A row that suits no kind better than it might by chance is
of none, as its fault may be one that the catalogue lacks.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.language import not_english
from misstep.schema.arrays import Bools, Floats, Ints, softmax
from misstep.taxonomy.naming.catalogue import COMMON, catalogue, containment, fields, held_by
from misstep.taxonomy.naming.kind_embeddings import kind_cosines
from misstep.taxonomy.naming.kind_words import term_weights, word_cosines
from misstep.taxonomy.naming.phrases import content_words, typical_words
from misstep.taxonomy.points import Points

MOST_ROWS = 300  # that are read of each group
EMBEDDING_WEIGHT, WORDS_WEIGHT = 15.0, 40.0  # in log-odds, for a cosine of 1
# The log-odds that some kind reaches by chance: from embeddings, and from English words.
CHANCE_EMBEDDING, CHANCE_WORDS = 3.0, 2.5
# Of how well a kind's field suits the rows, and of the log of its share of the whole corpus.
FIELD_WEIGHT, FREQUENCY_WEIGHT = 2.0, 0.5
GROUP_WEIGHT = 0.25  # of the rows' mean log-odds, which settle each row's close calls
FIELD_KINDS = 3  # a row suits a field as well as it suits this many of its best kinds
OWN_LIFT = 0.6
CONFIRMING_COSINE = 0.025  # of the rows' words to a kind's, on average


@dataclass(frozen=True)
class Match:
    """Of some rows to every kind, in the catalogue's order."""

    chances: Floats  # a row for each: that it is of just this kind
    word_cosines: Floats  # 1 for a row in another language, whose words can refute nothing
    typical_words: dict[str, float]  # with their lifts, the greatest first

    @property
    def own_word(self) -> str | None:
        """One that most of these rows use, and few others."""
        return next((word for word, lift in self.typical_words.items() if lift >= OWN_LIFT), None)

    @cached_property
    def coverage(self) -> Floats:
        return self.share(containment())

    @property
    def grounding(self) -> float:
        """Of the rows that have a kind, the share whose kind is in that family."""
        is_grounding = [kind.family == "grounding" for kind in catalogue().values()]
        return float(np.average(is_grounding, weights=self.chances.sum(axis=0) + 1e-9))

    def confirms(self, id_: str) -> bool:
        """Whether the rows' own words, apart from any encoder, speak of this kind or one in it."""
        cosine = np.average(self.word_cosines, weights=self.chances * held_by([id_]))
        return bool(cosine >= CONFIRMING_COSINE)

    def share(self, worth: Floats | Bools) -> Floats:
        """The rows' mean `worth`, by their kinds. The best is left out, as it may be a pun."""
        rows = np.sort(self.chances @ worth, axis=0)
        return np.asarray(rows[: max(len(rows) - 1, 1)].mean(axis=0))


@dataclass(frozen=True)
class Matcher:
    read: Bools  # the rows that the arrays below are of
    odds: Floats  # by the row's embedding, and by how common the kind is in the corpus
    field_odds: Floats  # how well the row suits each kind's field
    english: Bools
    terms: csr_matrix
    words: pl.DataFrame

    def match(self, rows: Bools) -> Match:
        own = rows[self.read]
        if not own.any():
            nothing = np.zeros((1, len(catalogue())), np.float32)
            return Match(nothing, nothing, {})
        corpus, group = self.field_odds.mean(axis=0), self.field_odds[own].mean(axis=0)
        cosines, english = word_cosines(self._typical_terms(own)), self.english[own, None]
        odds = self.odds[own] + WORDS_WEIGHT * cosines + _field_prior((corpus + group) / 2)
        odds = np.hstack([odds, CHANCE_EMBEDDING + CHANCE_WORDS * english])
        chances = softmax(odds + GROUP_WEIGHT * odds.mean(axis=0))[:, :-1]
        return Match(chances, np.where(english, cosines, 1), typical_words(self.words, own))

    def _typical_terms(self, own: Bools) -> csr_matrix:
        """A term counts as far as these rows use it more than others. The rest tell of subjects."""
        used = self.terms > 0
        inside, outside = (used[at].sum(axis=0) / max(at.sum(), 1) for at in (own, ~own))
        lift = np.maximum(np.asarray(inside - outside), 0)
        return csr_matrix(self.terms[own].multiply(np.sqrt(lift)))


def matcher_for(points: Points, groups: Ints, encoder: Encoder) -> Matcher:
    rank = pl.DataFrame({"group": groups}).select(pl.int_range(pl.len()).over("group"))
    read = rank.to_series().to_numpy() < MOST_ROWS
    texts = points.rows["evidence"].filter(read)
    terms = term_weights(texts)
    odds = EMBEDDING_WEIGHT * kind_cosines(points.embeddings[read], encoder)
    with_words = odds + WORDS_WEIGHT * word_cosines(terms)
    suits = _field_odds(with_words)
    frequencies = softmax(with_words + _field_prior(suits.mean(axis=0))).mean(axis=0)
    odds += FREQUENCY_WEIGHT * np.log(frequencies + 1 / len(catalogue()))
    return Matcher(read, odds, suits, ~not_english(texts).to_numpy(), terms, content_words(texts))


def _field_prior(suits: Floats) -> Floats:
    """A kind from another field than the rows' is likely to match only by chance."""
    common = fields() == COMMON
    return np.where(common, 0, FIELD_WEIGHT * (suits - suits[~common].max()))


def _field_odds(odds: Floats) -> Floats:
    suits = np.empty_like(odds)
    for field in set(fields()):
        own = fields() == field
        suits[:, own] = np.sort(odds[:, own], axis=1)[:, -FIELD_KINDS:].mean(axis=1, keepdims=True)
    return suits
