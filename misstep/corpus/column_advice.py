"""Suggest where the explanations are, when no column has a usual name."""

import re
from collections import Counter
from collections.abc import Iterable

from misstep.corpus.paths import texts_in
from misstep.corpus.tables import listed
from misstep.schema.traces import Record

SAMPLE_ROWS = 200
MOST_SHOWN = 4
# Substrings of a column's name that suggest explanations, strongest first.
HINTS = (
    re.compile(r"(?i)explan|critiq|reason|rationale|justif|feedback|comment|why|diagnos"),
    re.compile(r"(?i)eval|judg|grad|review|assess|analy|error|mistake|issue|note|remark"),
)


def explanation_advice(records: Iterable[Record]) -> str:
    hinted, prose = likely_paths(records)
    if hinted:
        return f"Name it with --explanation-column. Likely: {listed(hinted[:MOST_SHOWN], cut=200)}."
    where = f" There is text in {listed(prose, MOST_SHOWN, cut=200)}." if prose else ""
    return (
        f"Name it with --explanation-column.{where} If nothing says what went wrong, "
        "`misstep critique` has an LLM write that."
    )


def likely_paths(records: Iterable[Record]) -> tuple[list[str], list[str]]:
    """The paths that hold sentences: those with a suggestive name (best first), and all."""
    texts: Counter[str] = Counter()
    sentences: Counter[str] = Counter()
    for record in records:
        for name, cell in record.items():
            for path, text in texts_in(cell, name):
                texts[path] += bool(text)
                sentences[path] += text.count(" ") >= 2
    prose = [path for path, count in texts.items() if sentences[path] > count / 4]
    return sorted(filter(_name_rank, prose), key=_name_rank, reverse=True), prose


def _name_rank(path: str) -> int:
    key = path.rpartition(".")[2]
    return next((len(HINTS) - rank for rank, hint in enumerate(HINTS) if hint.search(key)), 0)
