"""`python -m training.class_words` rebuilds the word model that the search for rare kinds uses."""

import numpy as np
import polars as pl

from misstep.embeddings.class_words import MODEL
from misstep.embeddings.student import regress_on_terms
from misstep.embeddings.terms import stems
from training.examples import read_labelled


def main() -> None:
    kinds, texts = zip(
        *read_labelled("critiques/*.jsonl"), *read_labelled("names.jsonl"), strict=True
    )
    classes = sorted(set(kinds))
    targets = (np.array(kinds)[:, None] == classes).astype(np.float32)
    model = regress_on_terms(stems(pl.Series(texts)), targets)
    table = pl.DataFrame(model.weights.round(2), classes, orient="row")
    table.with_columns(term=pl.Series(model.vocabulary)).write_parquet(MODEL)


if __name__ == "__main__":
    main()
