"""Which rows use the words of each class that the tuned encoders know.

It is a linear model on English stems, from `python -m training.class_words`.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from misstep.embeddings.terms import TermWeights
from misstep.schema.arrays import Floats

MODEL = Path(__file__).with_name("class_words.parquet")


def class_scores(words: pl.DataFrame, rows: int, classes: Sequence[str]) -> Floats:
    """A column for each of the `classes`. `words` are the rows' stems."""
    table = pl.read_parquet(MODEL.read_bytes())
    weights = TermWeights(table["term"].to_numpy().astype(np.str_), table[classes].to_numpy())
    return weights.project(words, rows)
