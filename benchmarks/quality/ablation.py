"""What each rule of discovery adds, on the development corpora alone."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from statistics import fmean
from typing import Annotated
from unittest.mock import patch

import polars as pl
import typer

from benchmarks.quality import corpora as given
from benchmarks.quality.measures import ami
from benchmarks.quality.systems import group
from benchmarks.quality.tables import Line, show

NOISE, MEAN_NOISE = 0.01, 0.003  # in one corpus's AMI, and in a mean
NO_LIMIT = 10**9

# What to put in place of misstep's constants and functions to turn each rule off.
RULES: dict[str, dict[str, object]] = {
    "Neighbour smoothing": {"taxonomy.clustering.clusters.SMOOTHING": 0.0},
    "k-means rounds after merging": {"taxonomy.clustering.clusters.ROUNDS": 0},
    "Merging in stages": {"taxonomy.clustering.merging.LEFT_SHARE": 0.0},
    "Discriminants": {"taxonomy.clustering.discriminants.HALVING_VARIANCE": inf},
    "Weighing words against chance": {"embeddings.lexicon.FULL_EXCESS": 1e-9},
    "Lexical features": {"embeddings.lexicon.MOST_TERMS": 0},
    "Embeddings among the features": {"embeddings.features.EMBEDDING_WEIGHT": 0.0},
    "Position weights": {"embeddings.lexicon.HALF_WEIGHT_WORDS": inf},
    "Dropping quotations": {"embeddings.lexicon.QUOTED": r"\b\B"},  # which matches nowhere
    "Dropping echoed words": {"embeddings.lexicon.MOST_ECHO": inf},
    "Dropping lead-ins": {"embeddings.evidence.without_lead_in": lambda sentence: sentence},
    "Picking evidence": {
        "embeddings.evidence.PADDING": NO_LIMIT,
        "embeddings.evidence.MOST_SENTENCES": NO_LIMIT,
    },
    "Merging like embeddings": {"taxonomy.clustering.merging.SAME_EMBEDDING": inf},
    "Keeping unlike embeddings apart": {"taxonomy.clustering.merging.DISTINCT_EMBEDDING": -inf},
    "Merging rephrasings": {"taxonomy.clustering.merging.ALIKE_EMBEDDING": inf},
    "Keeping clusters apart at a gap": {"taxonomy.clustering.merging.LEAST_LINKS": 0.0},
    "The merge threshold, against 0.2": {"taxonomy.clustering.merging.SIMILAR_FEATURES": 0.2},
    "The merge threshold, against 0.4": {"taxonomy.clustering.merging.SIMILAR_FEATURES": 0.4},
}


def ablation(
    corpora: given.Folder,
    rows: given.Rows = given.ROWS,
    seeds: given.Seeds = given.SEEDS,
    only: given.Only = None,
    rule: Annotated[str, typer.Option(help="Only the rules with this in their name.")] = "",
) -> None:
    """AMI with each rule turned off in turn. A gain is the AMI with it less the AMI without."""
    read = {n: given.read(corpora, n, rows) for n in given.chosen(only, given.DEVELOPMENT)}
    if not (rules := [name for name in RULES if rule.lower() in name.lower()]):
        raise typer.BadParameter(f"The rules are: {'; '.join(RULES)}.", param_hint="--rule")
    scores: dict[str | None, dict[str, float]] = {}

    def scored(off: str | None) -> Line:
        with without(off):
            scores[off] = own = {name: _ami(corpus, seeds) for name, corpus in read.items()}
        return {"Turned off": off or "Nothing", **own, "Mean": fmean(own.values())}

    show("AMI", map(scored, [None, *rules]))
    gains = {off: {n: scores[None][n] - scores[off][n] for n in read} for off in rules}
    show("What each rule adds", ({"Rule": off, **summary(gains[off])} for off in rules))


@contextmanager
def without(rule: str | None) -> Iterator[None]:
    with ExitStack() as stack:
        for target, value in (RULES[rule] if rule else {}).items():
            stack.enter_context(patch(f"misstep.{target}", value))
        yield


def summary(gains: dict[str, float]) -> Line:
    rests = [[gain for name, gain in gains.items() if name != left] for left in gains]
    helped = sum(fmean(rest) > MEAN_NOISE for rest in rests if rest)
    return {
        "Mean gain": fmean(gains.values()),
        f"Helps by over {NOISE}": ", ".join(n for n in gains if gains[n] > NOISE) or "none",
        f"Hurts by over {NOISE}": ", ".join(n for n in gains if gains[n] < -NOISE) or "none",
        f"Leave-one-out means that gain over {MEAN_NOISE}": f"{helped} of {len(gains)}",
    }


def _ami(corpus: pl.DataFrame, seeds: int) -> float:
    return fmean(ami(group(corpus, seed).labels["category"], corpus) for seed in range(seeds))
