"""The phrases that set one group of explanations apart from the others."""

import runpy
from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from misstep.embeddings.terms import UNSPACED
from misstep.schema.arrays import Bools, Ints

LONGEST, LONGEST_UNSPACED = 3, 4  # words; characters
PARTICLES = list("的了是在这个一和与就都也所以のはをにがでと")
OTHER_LATIN = (
    "der das und nicht ist wird ein eine den dem dass zu mit von sich auf aber im "  # German
    "el los las que una del por para pero se es en la lo al "  # Spanish
    "le les des est pas une du dans qui alors il et au sur ne "  # French
    "não uma da os em com foi é che non della di è gli nel "  # Portuguese, Italian
    "het een niet van dat zijn och att inte är det ikke og "  # Dutch, Nordic
    "nie się jest że na je bir bu için değil yang dan tidak ini không của là"
)
TAIL_CHARS = 600
# Punctuation and numbers are tokens too, so that no phrase runs across them.
TOKEN = rf"[{UNSPACED}]|[\p{{L}}\p{{M}}'’_--[{UNSPACED}]]+|\S"
# Stop words to a search engine, but the heart of many a diagnosis.
TELLING = {
    "not",
    "no",
    "never",
    "without",
    "cannot",
    "only",
    "nowhere",
    "does",
    "did",
    "nicht",
    "pas",
}


def phrases_in(texts: pl.Series) -> pl.DataFrame:
    """Each `row`'s distinct `phrase`s that could stand alone, and that another row has too."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stop = [*ENGLISH_STOP_WORDS, *OTHER_LATIN.split(), "does", "did", "die"]
    tokens = texts.str.tail(TAIL_CHARS).str.to_lowercase().str.extract_all(TOKEN)
    word = pl.col("word")
    words = (
        pl.DataFrame({"word": tokens})
        .with_row_index("row")
        .explode("word")
        .with_columns(
            unspaced=word.str.contains(f"[{UNSPACED}]"),
            word=pl.when(word.str.contains(r"^\p{L}")).then(word),
        )
        .with_columns(
            ends=pl.col("unspaced") & ~word.is_in(PARTICLES)
            | ~word.is_in(stop) & word.str.contains(r"^[^'’]{3,}$")
        )
    )
    ends, row = pl.col("ends"), pl.col("row")
    found = [words.filter(ends & ~pl.col("unspaced")).select(row, phrase=word)]
    phrase, closes = word, (ends & ~word.str.ends_with("ly")) | (word == "up")
    for step in range(1, LONGEST_UNSPACED):
        gap = pl.when(pl.col("unspaced").shift(-step)).then(pl.lit("")).otherwise(pl.lit(" "))
        phrase = phrase + gap + word.shift(-step)
        whole = (
            (ends | word.is_in(TELLING) | word.str.contains("n['’]t$"))
            & closes.shift(-step)
            & (row == row.shift(-step))
        )
        whole &= pl.col("unspaced") | (step < LONGEST)
        found.append(words.select(row, phrase=pl.when(whole).then(phrase)).drop_nulls())
    return pl.concat(found).unique().filter(pl.len().over("phrase") > 1)


def topic_words(
    phrases: pl.DataFrame, groups: Ints, weights: dict[str, float], count: int
) -> list[dict[str, float]]:
    """Each group's best phrases by BERTopic's class-based TF-IDF, with their scores."""
    size = int(groups.max()) + 1
    inside = phrases.with_columns(group=pl.Series(groups).gather(phrases["row"])).filter(
        pl.col("group") >= 0
    )
    if inside["phrase"].n_unique() < 2:  # BERTopic fails on a single one
        return [{} for _ in range(size)]
    vocabulary = inside["phrase"].unique().sort()
    cells = inside["group"], inside["phrase"].rank("dense") - 1
    counts = csr_matrix((np.ones(len(inside)), cells), shape=(size, len(vocabulary)))
    # A phrase of one row in the group is an accident, and a longer one says more.
    worth = [weights[phrase] * len(_parts(phrase)) ** 0.5 for phrase in vocabulary]
    repeated = (counts > 1).multiply(np.array(worth))
    scores = _class_tfidf()().fit_transform(counts).multiply(repeated).toarray()
    best = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    return [
        {vocabulary[at]: float(own[at]) for at in order.tolist() if own[at] > 0}
        for own, order in zip(scores, best, strict=True)
    ]


def lifts(phrases: pl.DataFrame, inside: Bools, candidates: list[str]) -> dict[str, float]:
    """For each candidate, the share of the rows inside that have it, less that of the others."""
    chosen = phrases.filter(pl.col("phrase").is_in(candidates))
    weights = np.where(inside, 1 / inside.sum(), -1 / max((~inside).sum(), 1))
    weighed = chosen.with_columns(lift=pl.Series(weights).gather(chosen["row"]))
    found = dict(weighed.group_by("phrase").agg(pl.sum("lift").round(6)).rows())
    return {phrase: found[phrase] for phrase in candidates}


def varied(scored: dict[str, float], count: int) -> list[str]:
    """The best phrases, less any that repeats most of a better one."""
    kept: list[str] = []
    for phrase in sorted(scored, key=lambda phrase: -scored[phrase]):
        if len(kept) < count and not any(_overlap(phrase, other) for other in kept):
            kept.append(phrase)
    return kept


def _overlap(one: str, other: str) -> bool:
    first, second = _parts(one), _parts(other)
    return one in other or other in one or 2 * len(first & second) > min(len(first), len(second))


def _parts(phrase: str) -> set[str]:
    """Its words' stems, or its characters in a script that has no spaces."""
    return set(phrase) if phrase[0] >= "\u3000" else {word[:5] for word in phrase.split()}


@cache
def _class_tfidf() -> Any:
    """Run from its own file: `import bertopic` loads torch, and mutes warnings everywhere."""
    path = distribution("bertopic").locate_file("bertopic/vectorizers/_ctfidf.py")
    return runpy.run_path(str(path))["ClassTfidfTransformer"]
