"""The rows that stand for a cluster."""

from textwrap import shorten

import numpy as np
import polars as pl

from misstep.embeddings.evidence import role_chances
from misstep.schema.arrays import Floats
from misstep.taxonomy.naming.keywords import Keywords
from misstep.taxonomy.points import Points

READABLE_CHARS = (30, 400)
LEAST_QUOTE_CHARS = 12
PLAIN = r'^\p{L}[^"“”`:]*$'  # it starts with a letter, and has no quotation or label


def typical(points: Points, count: int) -> list[str]:
    """The explanations nearest their mean, those with evidence of a readable length first."""
    readable = points.rows["evidence"].str.len_chars().is_between(*READABLE_CHARS).to_numpy()
    order = np.argsort(-(_centrality(points) + readable), kind="stable")
    return points.rows["explanation"].gather(order).unique(maintain_order=True)[:count].to_list()


def typical_sentences(points: Points, keywords: Keywords, most_chars: int) -> list[str]:
    """Best first: short, plain sentences of central rows, that state a fault in their words."""
    sentences = points.rows.select("sentences", central=_centrality(points)).explode("sentences")
    texts = sentences["sentences"]
    lifts = (
        texts.str.to_lowercase().str.contains(k, literal=True) * n for k, n in keywords.items()
    )
    score = (
        sum(lifts, sentences["central"])
        + pl.Series(role_chances(texts)[:, 0]) / 2
        + texts.str.len_chars().is_between(LEAST_QUOTE_CHARS, most_chars)
        + texts.str.contains(PLAIN) / 2
        - texts.str.len_chars().clip(upper_bound=most_chars) / most_chars / 2
    )
    ranked = texts.gather(score.arg_sort(descending=True)).unique(maintain_order=True)
    return [_shortened(text, most_chars) for text in ranked.head(10)]


def _shortened(text: str, most: int) -> str:
    line = "".join(c for c in " ".join(text.split()) if c.isprintable()).rstrip(".。")
    short = shorten(line, most, placeholder="…")
    return short if short != "…" else f"{line[: most - 1]}…"  # it has no space to cut at


def _centrality(points: Points) -> Floats:
    return np.asarray(points.features @ points.features.mean(axis=0), np.float32)
