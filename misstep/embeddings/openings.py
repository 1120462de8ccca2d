"""Words that open nearly every explanation, and so say nothing about any."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

SHARE = 0.9
MOST_ROWS = 500
# A shared "The summary" starts each row's own sentence. A longer run is a formula.
LONG_RUN = 6
WORD = re.compile(r"\d+|[\u3000-\u9fff]|[^\W\d\u3000-\u9fff]+|\S")


def find_opening(texts: pl.Series) -> list[str]:
    """The opening's words, with 0 for any number. Give distinct texts."""
    texts = texts.head(MOST_ROWS)
    rows = [[_plain(word) for word in WORD.findall(text[:4000])] for text in texts]
    opening: list[str] = []
    while rows := [row for row in rows if len(row) > len(opening)]:
        word, count = Counter(row[len(opening)] for row in rows).most_common(1)[0]
        if count < SHARE * len(texts):
            break
        rows = [row for row in rows if row[len(opening)] == word]
        opening.append(word)
    clause = max((at for at, word in enumerate(opening, 1) if not word.isalnum()), default=0)
    return opening if len(opening) - clause >= LONG_RUN else opening[:clause]


def strip_opening(texts: pl.Series, opening: Sequence[str]) -> pl.Series:
    if not opening:
        return texts
    words = (r"\d+" if word == "0" else pl.escape_regex(word) for word in opening)
    return texts.str.replace(r"(?i)^" + r"\s*".join(words) + r"\s*", "")


def _plain(word: str) -> str:
    return "0" if word.isdecimal() else word.lower()
