"""The rows' own word for their fault and, in English, short phrases for it and its subject."""

import re
from collections import Counter

import polars as pl

from misstep.embeddings.lexicon import QUOTED
from misstep.embeddings.terms import STEM_LETTERS, tokens
from misstep.schema.arrays import Bools

# Words that make a fault of the noun after them.
FAULT_WORDS = (
    "abrupt absent ambiguous awkward bad broken careless confusing duplicate empty excessive extra "
    "false faulty flat harsh high improper inaccurate inadequate inappropriate incomplete "
    "inconsistent incorrect insufficient invalid irrelevant late low misleading missing needless "
    "noisy outdated poor premature redundant slow stale unclear uneven unnatural unnecessary "
    "unrealistic unsafe unstable vague weak wrong"
)
OWN_LIFT = 0.6  # the share of a group's rows with its own word, less the share of other rows
LEAST_ROWS, LEAST_SHARE = 2, 0.1  # that use a phrase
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
# A noun phrase ends before a preposition, a form of "be" or a stop. Its last word is no verb.
THING = (
    rf"\bthe ((?:{_WORD} )?{_WORD})(?<!s)(?<!ed)"
    r"(?= (?:is|are|was|were|of|in|on|for|at|to|with)\b|[.,;])"
)
THING_SHARE, THING_LIFT = 0.5, 0.3  # of a group's rows, and above the share of other rows


def content_words(texts: pl.Series) -> pl.DataFrame:
    """Each `row`'s distinct `stem`s, each with a `word`."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    plain = texts.str.replace_all(QUOTED, " ").str.replace_all(NO_FAULT, " ").str.to_lowercase()
    word = pl.col("word")
    return (
        tokens(plain)
        .rename({"term": "word"})
        .filter(~word.is_in(list(ENGLISH_STOP_WORDS)), ~word.str.contains(r"^(\d+|[a-z]{1,2})$"))
        .with_columns(stem=word.str.head(STEM_LETTERS))
        .unique(["row", "stem"], keep="first", maintain_order=True)
    )


def own_word(words: pl.DataFrame, inside: Bools) -> str | None:
    """The word that best sets the rows `inside` apart, if it does so clearly."""
    if inside.all():
        return None
    shares = inside / inside.sum() - ~inside / (~inside).sum()
    lifts = (
        words.with_columns(lift=shares[words["row"].to_numpy()])
        .group_by("stem")
        .agg(pl.first("word"), pl.sum("lift").round(6))
        .filter(pl.col("lift") >= OWN_LIFT)
        .sort("lift", "stem", descending=True)
    )
    return next(iter(lifts["word"]), None)


def fault_phrases(texts: pl.Series) -> list[str]:
    """Phrases such as "abrupt ending" and "delay too long", the most used first."""
    plain = texts.str.replace_all(QUOTED, ";").str.to_lowercase()
    counts = Counter(phrase for text in plain for phrase in _phrases_in(text))
    least = max(LEAST_ROWS, LEAST_SHARE * len(texts))
    return [phrase for phrase, rows in counts.most_common() if rows >= least]


def own_things(texts: pl.Series, others: pl.Series) -> list[str]:
    """Noun phrases such as "delivery date" that most texts have and few `others`, best first."""
    own, rest = texts.str.to_lowercase(), others.str.to_lowercase()
    counts = Counter(thing for text in own for thing in re.findall(THING, text))
    lifts = {}
    for thing in {end for one, _ in counts.most_common(20) for end in (one, one.split()[-1])}:
        inside, outside = (
            part.str.contains(rf"\b{thing}").sum() / max(len(part), 1) for part in (own, rest)
        )
        if inside >= THING_SHARE and inside - outside >= THING_LIFT:
            lifts[thing] = inside - outside
    return sorted(lifts, key=lambda thing: (-lifts[thing], -len(thing), thing))


def _phrases_in(text: str) -> list[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    found = set()
    for match in (m for form in FORMS for m in re.finditer(rf"\b{form}\b", text)):
        fault, noun = match["fault"], match["noun"]
        if noun not in ENGLISH_STOP_WORDS:
            trails = fault.startswith("too ") and match.start("noun") < match.start("fault")
            found.add(f"{noun} {fault}" if trails else f"{fault} {noun}")
    return sorted(found)
