"""How well each of the catalogue's kinds describes some rows.

The tuned encoder puts any text near one of the kinds that it was trained on, so its opinion is
only one of four. The others are the untuned encoder's, the rows' words, and the kind's own phrases.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import polars as pl
import Stemmer
from joblib import Memory
from platformdirs import user_cache_path

from misstep.embeddings.encoder import Encoder
from misstep.schema.arrays import Bools, Floats, Ints, Words, group_means, softmax, unit
from misstep.taxonomy.naming.catalogue import COMMON, Kind, catalogue
from misstep.taxonomy.points import Points

UNTUNED_ROWS = 12  # of each cluster, that the untuned encoder reads
UNTUNED_WEIGHT, WORDS_WEIGHT, PHRASES_WEIGHT = 0.5, 3.0, 0.6
GENERAL_BONUS = 0.05  # for a common kind, and again for a broad one
FIELD_KINDS = 3  # a row suits a field as well as it suits this many of its best kinds
FAMILY_SHARPNESS = 20
LONGEST_PHRASE = 5  # words


@dataclass(frozen=True)
class Match:
    """Of some rows to every kind, in the catalogue's order."""

    scores: Floats
    words: Floats  # the part of the score that is the likeness of the words
    phrases: Floats  # the share of the rows that have one of the kind's phrases
    grounding: float  # the share of the rows that sound like a kind in that family


@dataclass(frozen=True)
class Matcher:
    """A row for each row, and a column for each kind."""

    scores: Floats
    words: Floats
    phrases: Bools
    grounding: Floats

    def match(self, rows: Bools) -> Match:
        words, phrases = self.words[rows].mean(axis=0), self.phrases[rows].mean(axis=0)
        scores = self.scores[rows].mean(axis=0) + PHRASES_WEIGHT * np.sqrt(phrases)
        return Match(scores, words, phrases, float(self.grounding[rows].mean()))


def matcher_for(points: Points, clusters: Ints, encoder: Encoder) -> Matcher:
    texts = points.rows["evidence"]
    tuned = _cosines(points.embeddings, encoder)
    rank = pl.DataFrame({"cluster": clusters}).select(pl.int_range(pl.len()).over("cluster"))
    read = rank.to_series().to_numpy() < UNTUNED_ROWS
    plain = encoder.untuned.embed(texts.filter(read).to_list())
    means = group_means(plain, clusters[read] + 1)[clusters + 1]
    # What all the rows have in common is mostly their subject, and counts for half.
    middle, kinds = _kind_embeddings(encoder.untuned)
    untuned = (means - (means.mean(axis=0) + middle) / 2) @ kinds.T
    tfidf, descriptions, finder, owners = _lexical_models()
    words = (tfidf.transform(texts) @ descriptions.T).toarray().astype(np.float32)
    others = UNTUNED_WEIGHT * untuned + WORDS_WEIGHT * words
    return Matcher(
        _with_narrower(tuned) + others + _priors(tuned + others),
        words,
        (finder.transform(texts) @ owners.T).toarray() > 0,
        _grounding(tuned),
    )


def kinds_with(phrase: str) -> Bools:
    """Which kinds are described with any word of the phrase."""
    tfidf, descriptions, _, _ = _lexical_models()
    return np.asarray((tfidf.transform([phrase]) @ descriptions.T).toarray()[0] > 0)


def nearest_families(embeddings: Floats, encoder: Encoder) -> Words:
    return np.where(_grounding(_cosines(embeddings, encoder)) > 0.5, "grounding", "inference")


def _cosines(embeddings: Floats, encoder: Encoder) -> Floats:
    middle, kinds = _kind_embeddings(encoder)
    return np.asarray(unit(embeddings - middle) @ kinds.T, np.float32)


def _with_narrower(cosines: Floats) -> Floats:
    """A row near a narrow kind is as near the common kind that holds it.

    One field's broad kinds, such as weak storytelling, are too vague to be helped so.
    """
    ids, widened = list(catalogue()), cosines.copy()
    for own, kind in enumerate(catalogue().values()):
        if kind.within and catalogue()[kind.within].field == COMMON:
            broad = ids.index(kind.within)
            widened[:, broad] = np.maximum(widened[:, broad], cosines[:, own])
    return widened


def _priors(scores: Floats) -> Floats:
    """Narrow kinds match by chance more often, and most of all those of another field."""
    fields = np.array([kind.field for kind in catalogue().values()])
    suits = {
        field: np.sort(scores[:, fields == field], axis=1)[:, -FIELD_KINDS:].mean()
        for field in set(fields)
    }
    best = max(suits.values())
    suits[COMMON] += GENERAL_BONUS
    priors = [suits[k.field] - best + GENERAL_BONUS * (not k.within) for k in catalogue().values()]
    return np.array(priors, np.float32)


def _grounding(cosines: Floats) -> Floats:
    is_grounding = np.array([kind.family == "grounding" for kind in catalogue().values()])
    return np.asarray(softmax(FAMILY_SHARPNESS * cosines) @ is_grounding, np.float32)


def _texts(kind: Kind) -> list[str]:
    return [kind.name, kind.definition, *kind.cues]


def _kind_embeddings(encoder: Encoder) -> tuple[Floats, Floats]:
    """Their mean, and each kind's direction from it. That takes seconds, so it is kept on disk."""
    embed = _embed_kinds
    with suppress(OSError):  # with no folder to write in, it is done each time
        embed = Memory(user_cache_path("misstep"), verbose=0).cache(embed, ignore=["encoder"])
    # The embedding of a text tells encoders apart, even two that were saved under one name.
    fingerprint = encoder.embed(["The answer is wrong."]).round(3)
    return embed(encoder, fingerprint, [_texts(kind) for kind in catalogue().values()])


def _embed_kinds(
    encoder: Encoder, fingerprint: Floats, texts: list[list[str]]
) -> tuple[Floats, Floats]:
    embeddings = encoder.embed([text for own in texts for text in own])
    owners = np.repeat(np.arange(len(texts)), [len(own) for own in texts])
    middle = embeddings.mean(axis=0)
    return middle, unit(group_means(embeddings - middle, owners))


@cache
def _lexical_models() -> tuple[Any, Any, Any, Any]:
    """TF-IDF with each kind's vector, and a finder of phrases with each kind's own."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
    from sklearn.preprocessing import MultiLabelBinarizer

    kinds = catalogue().values()
    options = {"tokenizer": _stems, "token_pattern": None, "strip_accents": "unicode"}
    tfidf = TfidfVectorizer(**options, ngram_range=(1, 2), sublinear_tf=True)
    descriptions = tfidf.fit_transform(" . ".join([*_texts(k), *k.words]) for k in kinds)
    plain = tfidf.build_preprocessor()
    phrases = [{" ".join(_stems(plain(text))) for text in (k.name, *k.words)} for k in kinds]
    binarizer = MultiLabelBinarizer(sparse_output=True)
    owners = binarizer.fit_transform(phrases)
    finder = CountVectorizer(
        **options, ngram_range=(1, LONGEST_PHRASE), vocabulary=binarizer.classes_
    )
    return tfidf, descriptions, finder, owners


def _stems(text: str) -> list[str]:
    words = re.findall(r"[^\W\d_]+|,", re.sub(r"n['’]t\b", " not", text))
    stems: list[str] = Stemmer.Stemmer("english", 0).stemWords(words)
    return stems
