"""The phrases that set one group of explanations apart from the others."""

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from misstep.embeddings.lexicon import QUOTED, echoed_terms
from misstep.embeddings.terms import UNSPACED, stems, tokens
from misstep.schema.arrays import Floats, Ints
from misstep.taxonomy.naming.light_bertopic import class_tfidf_type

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
# Any critique may have these, whatever its fault.
FILLERS = (
    "does did die really just like quite think feel feels felt seems actually way thing things "
    "incorrect incorrectly correct correctly wrong error errors answer response model text"
)
MOST_CHARS = 600
CANDIDATES, KEYWORDS = 30, 8
SUBJECT_WEIGHT = 0.15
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

# The best phrase first. Each has its lift: the share of the group's rows with it, less the others'.
Keywords = dict[str, float]


def _phrases_in(texts: pl.Series) -> pl.DataFrame:
    """Each `row`'s distinct `phrase`s that could stand alone, and that another row has too."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    stop = [*ENGLISH_STOP_WORDS, *OTHER_LATIN.split(), *FILLERS.split()]
    word = pl.col("word")
    words = (
        tokens(texts.str.head(MOST_CHARS).str.to_lowercase(), TOKEN)
        .rename({"term": "word"})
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


def topic_words(rows: pl.DataFrame, *groupings: Ints) -> list[list[Keywords]]:
    """For each grouping of the rows, each group's best phrases by BERTopic's class-based TF-IDF."""
    phrases = _phrases_in(rows["evidence"].str.replace_all(QUOTED, ";"))
    echoes = echoed_terms(stems(rows["evidence"]), rows["step"])["term"]
    vocabulary = phrases["phrase"].unique().sort()
    # A longer phrase says more, and one with a word from the steps tells of the subject.
    worth = np.array([len(_parts(phrase)) ** 0.5 for phrase in vocabulary])
    echoing = stems(vocabulary).filter(pl.col("term").is_in(echoes.implode()))["row"]
    worth[echoing.to_numpy()] *= SUBJECT_WEIGHT
    cells = phrases["row"], phrases["phrase"].rank("dense") - 1
    has = csr_matrix((np.ones(len(phrases)), cells), shape=(len(rows), len(vocabulary)))
    return [_best_phrases(has, groups, vocabulary.to_list(), worth) for groups in groupings]


def _best_phrases(
    has: csr_matrix, groups: Ints, vocabulary: list[str], worth: Floats
) -> list[Keywords]:
    if len(vocabulary) < 2:  # BERTopic fails on a single one
        return [{} for _ in range(groups.max() + 1)]
    members = groups + 1 == np.arange(groups.max() + 2)[:, None]  # the rows of no group come first
    counts = csr_matrix(members, dtype=float) @ has
    sizes, totals = members.sum(axis=1), np.asarray(counts.sum(axis=0))[0]
    # A phrase of one row in the group is an accident.
    scores = class_tfidf_type()().fit_transform(counts.copy()).multiply(counts > 1).tocsr()
    found = []
    for number in range(1, len(members)):
        own, inside = scores[number].toarray()[0] * worth, counts[number].toarray()[0]
        lifts = inside / sizes[number] - (totals - inside) / max(len(groups) - sizes[number], 1)
        kept: Keywords = {}
        for at in np.argsort(-own, kind="stable")[:CANDIDATES]:
            repeats = any(_overlap(vocabulary[at], other) for other in kept)
            if own[at] > 0 and len(kept) < KEYWORDS and not repeats:
                kept[vocabulary[at]] = float(lifts[at])
        found.append(kept)
    return found


def _overlap(one: str, other: str) -> bool:
    first, second = _parts(one), _parts(other)
    return one in other or other in one or 2 * len(first & second) > min(len(first), len(second))


def _parts(phrase: str) -> set[str]:
    """Its words' stems, or its characters in a script that has no spaces."""
    return set(phrase) if phrase[0] >= "\u3000" else {word[:5] for word in phrase.split()}
