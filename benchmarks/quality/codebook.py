"""How well a codebook made from a corpus's gold labels labels its other rows."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import misstep
from benchmarks.quality import corpora as given
from benchmarks.quality.tables import Line, means, show
from misstep.embeddings.encoder import choose_encoder
from misstep.schema.arrays import Floats, unit
from misstep.taxonomy.labelling.texts import points_of

EXAMPLES, LEAST_ROWS = 3, 10


def codebook(
    corpora: given.Folder,
    rows: given.Rows = given.ROWS,
    seeds: given.Seeds = given.SEEDS,
    only: given.Only = None,
) -> None:
    """Macro F1 of a closed codebook, against nearest centroid. Each seed draws other examples."""
    names = given.chosen(only, given.DEVELOPMENT)
    lines = (_line(corpora, name, rows, seeds) for name in names)
    show("Macro F1 from a codebook", lines, mean=True)


def _line(folder: Path, name: str, rows: int, seeds: int) -> Line:
    corpus = given.read(folder, name, rows)
    common = pl.len().over("gold_category") >= LEAST_ROWS
    corpus = corpus.with_columns(pl.when(common).then("gold_category")).with_row_index()
    names = corpus["gold_category"].drop_nulls().unique().sort().to_list()
    plain = choose_encoder("english").untuned.embed
    texts = plain(corpus["explanation"].to_list())
    by_name = _nearest(texts, plain([name.replace("_", " ") for name in names]), names)
    return {
        "Corpus": name,
        "Categories": len(names),
        **means([_from_examples(corpus, names, texts, seed) for seed in range(seeds)]),
        "misstep, names alone": _f1(corpus, _names(_closed(corpus, names))),
        "MiniLM, names alone": _f1(corpus, by_name),
    }


def _from_examples(corpus: pl.DataFrame, names: list[str], plain: Floats, seed: int) -> Line:
    drawn = [corpus.filter(gold_category=name).sample(EXAMPLES, seed=seed) for name in names]
    entries = [
        {"name": name, "examples": rows["explanation"].to_list()}
        for name, rows in zip(names, drawn, strict=True)
    ]
    found, at = _closed(corpus, entries), np.array([rows["index"] for rows in drawn])
    own = points_of(corpus.select("explanation"), found.classifier).features
    unseen = corpus.filter(~pl.col("index").is_in(at.ravel().tolist()))
    return {
        "misstep": _f1(unseen, _names(found)),
        "Nearest centroid, own features": _f1(unseen, _nearest(own, own[at].mean(axis=1), names)),
        "Nearest centroid, MiniLM": _f1(unseen, _nearest(plain, plain[at].mean(axis=1), names)),
    }


def _closed(corpus: pl.DataFrame, entries: list[Any]) -> misstep.Result:
    return misstep.discover(given.hidden(corpus.drop("index")), codebook=entries, closed=True)


def _names(found: misstep.Result) -> pl.Series:
    return found.labels["category"].replace({c.id: c.name for c in found.taxonomy.categories})


def _nearest(vectors: Floats, centroids: Floats, names: list[str]) -> pl.Series:
    return pl.Series(names).gather((vectors @ unit(centroids).T).argmax(axis=1))


def _f1(rows: pl.DataFrame, labels: pl.Series) -> float:
    """A row with no category counts as a miss."""
    from sklearn.metrics import f1_score

    rows = rows.drop_nulls("gold_category")
    gold, found = rows["gold_category"], labels.gather(rows["index"]).fill_null("")
    return float(f1_score(gold, found, labels=gold.unique().sort(), average="macro"))
