"""How well a codebook made from a corpus's gold labels labels its other rows."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import yaml

import misstep
from benchmarks.quality import corpora as given
from benchmarks.quality.tables import Line, means, show
from misstep.embeddings.encoder import choose_encoder
from misstep.schema.arrays import Floats, unit
from misstep.taxonomy.labelling.texts import points_of

EXAMPLES, LEAST_ROWS = 3, 10
DEFINITIONS = Path(__file__).with_name("definitions.yaml")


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


def with_common_labels(corpus: pl.DataFrame) -> pl.DataFrame:
    """A gold label that is rare, or is several joined, becomes null."""
    gold = pl.col("gold_category")
    common = (pl.len().over(gold) >= LEAST_ROWS) & ~gold.str.contains("+", literal=True)
    return corpus.with_columns(pl.when(common).then(gold))


def defined(name: str, corpus: pl.DataFrame) -> list[dict[str, Any]]:
    """A codebook of the corpus's gold labels, with their model-written definitions."""
    definitions = yaml.safe_load(DEFINITIONS.read_bytes())[name]
    labels = corpus["gold_category"].drop_nulls().unique().sort()
    return [{"name": label, "definition": definitions[label]} for label in labels]


def closed(corpus: pl.DataFrame, entries: list[Any], seed: int = 0) -> misstep.Result:
    rows = given.hidden(corpus.drop("index", strict=False))
    return misstep.discover(rows, codebook=entries, closed=True, seed=seed)


def _line(folder: Path, name: str, rows: int, seeds: int) -> Line:
    corpus = with_common_labels(given.read(folder, name, rows)).with_row_index()
    entries = defined(name, corpus)
    names = [entry["name"] for entry in entries]
    plain = choose_encoder("english").untuned.embed
    texts = plain(corpus["explanation"].to_list())
    wordings = plain([f"{e['name'].replace('_', ' ')}: {e['definition']}" for e in entries])
    return {
        "Corpus": name,
        "Categories": len(names),
        **means([_from_examples(corpus, entries, texts, seed) for seed in range(seeds)]),
        "misstep, no examples": _f1(corpus, _names(closed(corpus, entries))),
        "MiniLM, no examples": _f1(corpus, _nearest(texts, wordings, names)),
    }


def _from_examples(
    corpus: pl.DataFrame, entries: list[dict[str, Any]], plain: Floats, seed: int
) -> Line:
    names = [entry["name"] for entry in entries]
    drawn = [corpus.filter(gold_category=name).sample(EXAMPLES, seed=seed) for name in names]
    entries = [
        entry | {"examples": rows["explanation"].to_list()}
        for entry, rows in zip(entries, drawn, strict=True)
    ]
    found, at = closed(corpus, entries), np.array([rows["index"] for rows in drawn])
    own = points_of(corpus.select("explanation"), found.classifier).features
    unseen = corpus.filter(~pl.col("index").is_in(at.ravel().tolist()))
    return {
        "misstep": _f1(unseen, _names(found)),
        "Nearest centroid, own features": _f1(unseen, _nearest(own, own[at].mean(axis=1), names)),
        "Nearest centroid, MiniLM": _f1(unseen, _nearest(plain, plain[at].mean(axis=1), names)),
    }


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
