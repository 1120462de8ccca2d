"""Tells a list of explanations from a list of paths, since both are strings."""

import os
import re
from pathlib import Path

from misstep.corpus.files import SUFFIXES, format_suffix
from misstep.corpus.tables import listed
from misstep.schema.errors import MisstepError

SENTENCE = re.compile(r"\w\s+\S*\w[.!?][\"'”)]?$|\w[。！？]$")
MANY_WORDS = 6
MANY_PHRASES = 10


def are_explanations(source: object) -> bool:
    """True only if some string is clearly prose, so a mistyped path is reported as a path."""
    if not isinstance(source, list | tuple) or not source:
        return False
    if not all(item is None or isinstance(item, str) for item in source):
        return False
    texts = [text for item in source if item and (text := item.strip())]
    phrases = [text for text in texts if " " in text or SENTENCE.search(text)]
    phrases = [text for text in phrases if not _is_path(text)]
    if len(phrases) < MANY_PHRASES and not any(map(_is_prose, phrases)):
        return False
    if paths := [text for text in texts if _is_path(text)]:
        raise MisstepError(
            f"The list holds explanations, and what looks like a path: {listed(paths, 3)}. "
            "Give paths alone, or put the explanations in a data frame's `explanation` column."
        )
    return True


def _is_prose(text: str) -> bool:
    is_long = len(text.split()) >= MANY_WORDS and not re.search(r"[/\\]|\.\w+$", text)
    return is_long or bool(SENTENCE.search(text))


def _is_path(text: str) -> bool:
    """A long sentence that ends in a file name is not a path, and nor is "." or "..."."""
    if len(text.split()) >= MANY_WORDS or not re.search(r"\w", text):
        return False
    is_rooted = re.match(r"(~|\.\.?|[A-Za-z]:)?[/\\]\w", text)
    exists = os.path.exists(text)  # noqa: PTH110 (never raises)
    return bool(is_rooted) or exists or format_suffix(Path(text)) in SUFFIXES
