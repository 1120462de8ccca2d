"""Known kinds, families, languages and confidence."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Annotated

import polars as pl
import typer

from benchmarks.quality import corpora as given
from benchmarks.quality.measures import ami, family_accuracy, homes, rightness
from benchmarks.quality.systems import discover, group
from benchmarks.quality.tables import Line, Share, show
from misstep.embeddings import encoder

BANDS = 5


def kinds(
    corpora: given.Folder,
    rows: given.Rows = given.ROWS,
    seeds: given.Seeds = given.SEEDS,
    only: given.Only = None,
    adapters: Annotated[
        Path | None, typer.Option("--adapters", "--tunings", help="What `training --out` wrote.")
    ] = None,
    own_only: Annotated[bool, typer.Option(help="Score misstep's own critiques only.")] = False,
) -> None:
    """GRACE's eight kinds, families, mixed languages, and the confidence curve."""
    encoder.ADAPTERS = adapters or encoder.ADAPTERS
    names = [] if own_only else given.chosen(only, given.DEVELOPMENT)
    read = [given.read(corpora, name, rows) for name in names]
    grace, unknown, mixed = (
        given.read(given.OWN, name) for name in ("grace_kinds", "unknown_kinds", "languages")
    )

    runs = _runs(grace, seeds)
    show("GRACE's eight kinds, model-written (first seed)", _homes(grace, runs[0]))
    both = pl.concat([grace, unknown])
    added = set(unknown["gold_category"])
    lines = (line for line in _homes(both, _runs(both, 1)[0]) if line["Kind"] in added)
    show("Two kinds from another field, added to them (first seed)", lines)

    recovered = [homes(grace, run).filter("recovered") for run in runs]
    named = [found.filter(pl.col("gold") == pl.col("category")) for found in recovered]
    languages = [run["category"] for run in _runs(mixed, seeds)]
    figures: dict[str, object] = {
        "GRACE's kinds recovered, by seed": ", ".join(str(len(found)) for found in recovered),
        "Of those, under their own ids": ", ".join(str(len(found)) for found in named),
        "Balanced family accuracy on them": fmean(family_accuracy(grace, run) for run in runs),
        "Mixed languages, AMI with the kind": fmean(ami(run, mixed) for run in languages),
        "AMI with the language": fmean(ami(run, mixed, "dataset") for run in languages),
    }
    if filed := [corpus for corpus in read if corpus["gold_family"].count()]:
        pooled = given.sampled(pl.concat(filed), rows)
        title = f"Balanced family accuracy, {len(pooled):,} rows of {len(filed)} corpora pooled"
        figures[title] = fmean(family_accuracy(pooled, run) for run in _runs(pooled, seeds))
    show("Kinds and families", ({"Measure": k, "misstep": v} for k, v in figures.items()))
    if read:
        show("Rows with their category's commonest gold label (first seed)", _confidence(read))


def _runs(corpus: pl.DataFrame, seeds: int) -> list[pl.DataFrame]:
    return [discover(corpus, seed).labels for seed in range(seeds)]


def _homes(corpus: pl.DataFrame, labels: pl.DataFrame) -> Iterator[Line]:
    for home in homes(corpus, labels).iter_rows(named=True):
        yield {
            "Kind": home["gold"],
            "Category": home["category"],
            "Holds": Share(home["holds"]),
            "Purity": Share(home["purity"]),
            "Recovered": home["recovered"],
        }


def _confidence(corpora: list[pl.DataFrame]) -> Iterator[Line]:
    judged = pl.concat(rightness(corpus, group(corpus, 0).labels) for corpus in corpora)
    bands = judged.group_by(band=(pl.col("confidence") * BANDS).floor().clip(0, BANDS - 1))
    for band, rows, right in bands.agg(pl.len(), pl.mean("right")).sort("band").rows():
        span = f"{band / BANDS:g} to {(band + 1) / BANDS:g}"
        yield {"Confidence": span, "Rows": f"{rows:,}", "Right": Share(right)}
