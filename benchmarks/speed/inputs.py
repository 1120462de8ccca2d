"""Inputs of any size, from a folder of real corpora."""

from pathlib import Path
from random import Random

import numpy as np
import polars as pl

SENTENCES = Path(__file__).parents[2] / "training/sentences"
CRITIQUE_WORDS = 300


def real_rows(corpora: Path) -> pl.DataFrame:
    """Every distinct explanation, and every rewording of one, in a fixed shuffle."""
    parts = []
    for path in sorted(corpora.glob("*.jsonl")):
        corpus = pl.read_ndjson(path, infer_schema_length=None)
        kept = pl.col("step", "model", "dataset", "gold_category").cast(pl.String)
        parts.append(corpus.select("explanation", kept))
        if "other_explanations" in corpus:
            reworded = corpus.explode("other_explanations")
            parts.append(reworded.select(pl.col("other_explanations").alias("explanation"), kept))
    rows = pl.concat(parts).drop_nulls("explanation").unique("explanation", maintain_order=True)
    return rows.sample(fraction=1, shuffle=True, seed=0)


def of_size(rows: pl.DataFrame, size: int, seed: int = 0) -> pl.DataFrame:
    """Distinct rows. Past the real ones, one row's first half is joined to a like row's second."""
    rng, parts = np.random.default_rng(seed), [] if seed else [rows]
    words = pl.col("explanation").str.split(" ")
    middle = words.list.len() // 2
    halves = rows.with_columns(
        head=words.list.head(middle).list.join(" "), tail=words.list.slice(middle).list.join(" ")
    )
    while (
        len(made := pl.concat([rows.clear(), *parts]).unique("explanation", maintain_order=True))
        < size
    ):
        for _ in range((size - len(made)) // len(rows) + 1):
            tail = pl.col("tail").shuffle(int(rng.integers(2**31))).over("dataset", "gold_category")
            parts.append(halves.with_columns(explanation=pl.col("head") + " " + tail)[rows.columns])
    return made.head(size)


def long_critiques(rows: pl.DataFrame, size: int) -> pl.DataFrame:
    """Each real explanation somewhere among model-written praise and retelling."""
    written = pl.read_ndjson(sorted(SENTENCES.glob("*.jsonl")))
    padding = written.filter(pl.col("role").is_in(["praise", "neutral"]))["text"].to_list()
    rng, rows, texts = Random(0), of_size(rows, size), []
    for explanation in rows["explanation"]:
        parts = [explanation.rstrip(". ") + "."]
        while sum(part.count(" ") + 1 for part in parts) < CRITIQUE_WORDS:
            parts.insert(rng.randint(0, len(parts)), rng.choice(padding))
        texts.append(" ".join(parts))
    return rows.with_columns(explanation=pl.Series(texts))
