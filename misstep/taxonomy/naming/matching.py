"""What share of some rows each of the catalogue's kinds describes.

Each row gets a probability for each kind, from its embeddings and from its words. A kind covers the
rows of the narrower kinds within it too.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from misstep.embeddings.encoder import Encoder
from misstep.schema.arrays import Bools, Floats, Ints, group_means, softmax
from misstep.taxonomy.naming.catalogue import COMMON, catalogue, containment, fields
from misstep.taxonomy.naming.kind_embeddings import kind_cosines
from misstep.taxonomy.naming.kind_words import phrase_hits, term_weights, word_cosines
from misstep.taxonomy.naming.phrases import content_words, own_word
from misstep.taxonomy.points import Points

MOST_ROWS, UNTUNED_ROWS = 300, 32  # that are read of each group, and by the untuned encoder
# These are in log-odds: for a cosine of 1, for one of the kind's phrases, and for a common kind.
TUNED_WEIGHT, UNTUNED_WEIGHT, WORDS_WEIGHT = 15.0, 10.0, 20.0
PHRASE_WEIGHT, COMMON_BONUS = 2.0, 0.5
CORPUS_SHARE = 0.75  # of the say in which field the rows are from. The rest is their own.
GROUP_WEIGHT = 0.25  # of the rows' mean log-odds, which settle each row's close calls
FIELD_KINDS = 3  # a row suits a field as well as it suits this many of its best kinds


@dataclass(frozen=True)
class Match:
    """Of some rows to every kind, in the catalogue's order."""

    shares: Floats  # of the rows, that are estimated to be of just this kind
    word_coverage: Floats  # `coverage` by the rows' words alone
    own_word: str | None = None  # one that most of these rows use, and few others

    @property
    def coverage(self) -> Floats:
        return self.shares @ containment()

    @property
    def grounding(self) -> float:
        """The share of the rows whose kind is in that family."""
        return float(self.shares @ [kind.family == "grounding" for kind in catalogue().values()])


@dataclass(frozen=True)
class Matcher:
    read: Bools  # the rows that the arrays below are of
    embedding_odds: Floats
    phrase_odds: Floats
    field_odds: Floats  # how well the row suits each kind's field
    terms: csr_matrix
    words: pl.DataFrame

    def match(self, rows: Bools) -> Match:
        own = rows[self.read]
        if not own.any():
            nothing = np.zeros(len(catalogue()), np.float32)
            return Match(nothing, nothing)
        words = self.phrase_odds[own] + WORDS_WEIGHT * word_cosines(self._typical_terms(own))
        words += self._priors(own)
        shares = _shares(words + self.embedding_odds[own])
        return Match(shares, _shares(words) @ containment(), own_word(self.words, own))

    def _priors(self, own: Bools) -> Floats:
        """A kind from another field than the rows' is likely to match only by chance."""
        corpus, rows = self.field_odds.mean(axis=0), self.field_odds[own].mean(axis=0)
        suits = CORPUS_SHARE * corpus + (1 - CORPUS_SHARE) * rows
        return np.where(fields() == COMMON, COMMON_BONUS, suits - suits.max())

    def _typical_terms(self, own: Bools) -> csr_matrix:
        """A term counts as far as these rows use it more than others. The rest tell of subjects."""
        used = self.terms > 0
        inside, outside = (used[at].sum(axis=0) / max(at.sum(), 1) for at in (own, ~own))
        lift = np.maximum(np.asarray(inside - outside), 0)
        return csr_matrix(self.terms[own].multiply(np.sqrt(lift)))


def matcher_for(points: Points, groups: Ints, encoder: Encoder) -> Matcher:
    rank = pl.DataFrame({"group": groups}).select(pl.int_range(pl.len()).over("group"))
    ranks = rank.to_series().to_numpy()
    read = ranks < MOST_ROWS
    texts = points.rows["evidence"].filter(read)
    terms, phrases = term_weights(texts), np.float32(PHRASE_WEIGHT) * phrase_hits(texts)
    untuned = _untuned_cosines(texts, groups[read], ranks[read] < UNTUNED_ROWS, encoder.untuned)
    tuned = kind_cosines(points.embeddings[read], encoder)
    embedding = TUNED_WEIGHT * tuned + UNTUNED_WEIGHT * untuned
    suits = _field_odds(embedding + phrases + WORDS_WEIGHT * word_cosines(terms))
    return Matcher(read, embedding, phrases, suits, terms, content_words(texts))


def _untuned_cosines(texts: pl.Series, groups: Ints, sample: Bools, encoder: Encoder) -> Floats:
    """It knows better the kinds that tuning left out. Rows outside the sample get their mean."""
    known = kind_cosines(encoder.embed(texts.filter(sample).to_list()), encoder)
    numbers = np.unique(groups, return_inverse=True)[1]
    cosines = group_means(known, numbers[sample])[numbers]
    cosines[sample] = known
    return cosines


def _shares(odds: Floats) -> Floats:
    return np.asarray(softmax(odds + GROUP_WEIGHT * odds.mean(axis=0)).mean(axis=0), np.float32)


def _field_odds(odds: Floats) -> Floats:
    suits = np.empty_like(odds)
    for field in set(fields()):
        own = fields() == field
        suits[:, own] = np.sort(odds[:, own], axis=1)[:, -FIELD_KINDS:].mean(axis=1, keepdims=True)
    return suits
