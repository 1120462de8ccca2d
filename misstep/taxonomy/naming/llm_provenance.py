"""Whether an LLM's text holds words of the rows that it read, which `--no-texts` must hide."""

import re
from collections.abc import Sequence
from functools import cache

from misstep.taxonomy.naming.catalogue import catalogue

RUN = 4  # words
# In scripts that have no spaces, each character counts as a word.
WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W_\u0e00-\u0e7f\u3040-\u9fff]+")


def repeats(text: str, shown: Sequence[str]) -> bool:
    """True if it shares a run of words, a proper name or a number with the explanations."""
    if any(_runs(text) & _runs(other) for other in shown):
        return True
    words = set(WORD.findall(" ".join(shown)))
    marked = {word.lower() for word in words if re.search(r"\d", word) or word != word.lower()}
    # A capital may only open a sentence, so words that are also found without one are let pass.
    proper = marked - {word for word in words if word.isalpha()} - _ordinary_words()
    return not proper.isdisjoint(WORD.findall(text.lower()))


def _runs(text: str) -> set[tuple[str, ...]]:
    words = WORD.findall(text.lower())
    return {tuple(words[at : at + RUN]) for at in range(len(words) - RUN + 1)}


@cache
def _ordinary_words() -> set[str]:
    texts = (f"{kind.name} {kind.definition} {kind.question}" for kind in catalogue().values())
    return set(WORD.findall(" ".join(texts).lower()))
