"""An LLM grader's long critiques, against the issues that IBM's CLEAR found in them with an LLM."""

from ast import literal_eval
from pathlib import Path
from statistics import fmean
from typing import Annotated

import polars as pl
import typer

from benchmarks.quality import corpora as given
from benchmarks.quality.measures import ami, count
from benchmarks.quality.systems import as_categories, discover, minilm, tf_idf
from benchmarks.quality.tables import Count, Line, means, show

HIGHEST_SCORE = 0.9
Results = Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CLEAR's Parquet file.")]


def graders(results: Results, seeds: given.Seeds = given.SEEDS) -> None:
    """Categories of low-scoring critiques, scored against CLEAR's own issues."""
    low = pl.read_parquet(results).filter(pl.col("score") <= HIGHEST_SCORE)
    rows, texts = low.select(explanation="evaluation_text"), low["evaluation_text"].to_list()
    issues = pl.Series([literal_eval(names) for names in low["recurring_issues_str"]])
    found = [discover(rows, seed).labels["category"] for seed in range(seeds)]
    systems = {
        "misstep": found,
        "TF-IDF, k-means": [as_categories(tf_idf(texts, seed)) for seed in range(seeds)],
        "MiniLM, k-means": [as_categories(minilm(texts, seed)) for seed in range(seeds)],
    }
    lines = (
        {"System": name, **means([_scores(run, issues) for run in runs])}
        for name, runs in systems.items()
    )
    show(f"{len(rows)} critiques", lines)
    show("The category that best matches each issue", _matches(found[0], issues))


def _scores(categories: pl.Series, issues: pl.Series) -> Line:
    single = issues.list.len() == 1
    gold = pl.DataFrame({"gold_category": issues.filter(single).list.first()})
    return {
        "Categories": Count(count(categories)),
        "AMI on rows with one issue": ami(categories.filter(single), gold),
        "Mean F1 of each issue's best category": fmean(
            match["F1"] for match in _matches(categories, issues)
        ),
    }


def _matches(categories: pl.Series, issues: pl.Series) -> list[Line]:
    """A row may have several issues, so each issue is matched by itself."""
    return list(
        pl.DataFrame({"Category": categories, "Issue": issues})
        .with_columns(size=pl.len().over("Category"))
        .explode("Issue")
        .with_columns(Rows=pl.len().over("Issue"))
        .drop_nulls()
        .group_by("Issue", "Rows", "Category")
        .agg(F1=2 * pl.len() / (pl.first("size") + pl.col("Rows").first()))
        .sort("Rows", "F1", "Category", descending=True)
        .unique("Issue", keep="first", maintain_order=True)
        .iter_rows(named=True)
    )
