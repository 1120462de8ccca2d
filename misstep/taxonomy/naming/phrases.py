"""The words that set some rows apart and, in English, short phrases for their fault."""

import re
from collections import Counter

import polars as pl

from misstep.embeddings.lexicon import QUOTED
from misstep.embeddings.terms import STEM_LETTERS, tokens
from misstep.schema.arrays import Bools
from misstep.taxonomy.naming.keywords import OTHER_LATIN

# Words that make a fault of the noun after them.
FAULT_WORDS = (
    "abrupt absent ambiguous awkward bad broken careless confusing duplicate empty excessive extra "
    "false faulty flat harsh high improper inaccurate inadequate inappropriate incomplete "
    "inconsistent incorrect insufficient invalid irrelevant late low misleading missing needless "
    "noisy outdated poor premature redundant slow stale unclear uneven unnatural unnecessary "
    "unrealistic unsafe unstable vague weak wrong"
)
TYPICAL_LIFT = 0.15
LEAST_ROWS, LEAST_SHARE = 2, 0.1  # that use a word or a phrase
# A form's labels ("Source:"), negated verbs, identifiers, and names within a sentence.
NO_FAULT = r"\w+(:|n['’]t)|\w+[A-Z_]\w*|( [A-Z]\w*)+"
_FAULT = f"(?:{'|'.join(FAULT_WORDS.split())})"
_WORD = r"[^\W\d_]{3,}(?:-[^\W\d_]+)?"
_IS = r"(?:is|are|was|were|feels?|felt|seems?)(?: far| much| very| quite| a bit)?"
FORMS = (
    rf"(?P<fault>{_FAULT}|too (?:much|many|few|little)|lack of) (?P<noun>{_WORD})",
    rf"(?P<noun>{_WORD}) (?:{_IS} )?(?P<fault>too (?!much|many|few|little){_WORD})",
    rf"(?P<noun>{_WORD}) {_IS} (?P<fault>{_FAULT})",
    # A participle is taken only before its noun, as in "a cracked rim".
    rf"(?:an?|the|some) (?P<fault>{_WORD}ed) (?P<noun>{_WORD})",
)


def content_words(texts: pl.Series) -> pl.DataFrame:
    """Each `row`'s distinct `stem`s, each with a `word`."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    plain = texts.str.replace_all(QUOTED, " ").str.replace_all(NO_FAULT, " ").str.to_lowercase()
    word, stop = pl.col("word"), [*ENGLISH_STOP_WORDS, *OTHER_LATIN.split()]
    return (
        tokens(plain)
        .rename({"term": "word"})
        .filter(~word.is_in(stop), ~word.str.contains(r"^(\d+|[a-z]{1,2})$"))
        .with_columns(stem=word.str.head(STEM_LETTERS))
        .unique(["row", "stem"], keep="first", maintain_order=True)
    )


def typical_words(words: pl.DataFrame, inside: Bools) -> dict[str, float]:
    """Best first, each with its lift: the share of rows `inside` that have it, less the others'."""
    if inside.all():
        return {}
    shares = inside / inside.sum() - ~inside / (~inside).sum()
    lifts = (
        words.with_columns(lift=shares[words["row"].to_numpy()])
        .filter((pl.col("lift") > 0).sum().over("stem") >= LEAST_ROWS)
        .group_by("stem")
        .agg(pl.col("word").filter(pl.col("lift") > 0).mode().min(), pl.sum("lift").round(6))
        .filter(pl.col("lift") >= TYPICAL_LIFT)
        .sort("lift", "stem", descending=True)
    )
    return dict(lifts.select("word", "lift").rows())


def fault_phrases(texts: pl.Series) -> list[str]:
    """Phrases such as "abrupt ending" and "delay too long", the most used first."""
    plain = texts.str.replace_all(QUOTED, ";").str.to_lowercase()
    counts = Counter(phrase for text in plain for phrase in _phrases_in(text))
    least = max(LEAST_ROWS, LEAST_SHARE * len(texts))
    return [phrase for phrase, rows in counts.most_common() if rows >= least]


def _phrases_in(text: str) -> list[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    found = set()
    for match in (m for form in FORMS for m in re.finditer(rf"\b{form}\b", text)):
        fault, noun = match["fault"], match["noun"]
        if noun not in ENGLISH_STOP_WORDS:
            trails = fault.startswith("too ") and match.start("noun") < match.start("fault")
            found.add(f"{noun} {fault}" if trails else f"{fault} {noun}")
    return sorted(found)
