"""How many rows each category, pattern and reason has, and which rows stand for a category."""

import polars as pl

from misstep.reports import counts
from misstep.reports.study import Study, is_carried_forward
from misstep.reports.words import NOT_GIVEN, reasons_for
from misstep.schema.texts import gathered

TYPICAL, BORDERLINE = 3, 2
READABLE_CHARS = (40, 360)  # an example this long says something and is read at a glance


def category_table(study: Study) -> pl.DataFrame:
    """Shares are of the rows that have a category, each counted once, under its first."""
    ids, categories = list(study.categories), study.categories.values()
    described = pl.DataFrame(
        {
            "category": pl.Series(ids, dtype=pl.String),
            "name": pl.Series([c.name for c in categories], dtype=pl.String),
            "family": pl.Series(map(study.taxonomy.family_of, ids), dtype=pl.String),
            **counts.estimates(counts.moments(counts.tally(study.assigned, []), category=ids)),
            "carried_forward": list(map(is_carried_forward, categories)),
            "stability": pl.Series([c.stability for c in categories], dtype=pl.Float64),
        },
        schema_overrides={"carried_forward": pl.Boolean},
    )
    distinct = study.assigned.group_by("category").agg(distinct_texts=pl.col("text").n_unique())
    # Each row votes for its runner-up with weight 1 - confidence, so close calls count most.
    rivals = (
        study.assigned.filter(pl.col("runner_up").is_in(ids))
        .group_by("category", confused_with="runner_up")
        .agg(doubt=(1 - pl.col("confidence")).sum().round(6))
        .sort("doubt", "confused_with")
        .unique("category", keep="last")
        .drop("doubt")
    )
    seconds = study.assigned.group_by(category="second_category").agg(as_second=pl.len())
    for extra in (distinct, seconds, rivals):
        described = described.join(extra, on="category", how="left", maintain_order="left")
    return described.with_columns(pl.col("distinct_texts", "as_second").fill_null(0))


def pattern_table(study: Study) -> pl.DataFrame:
    known = [(c.id, p.id, p.name) for c in study.categories.values() for p in c.sub_flags]
    names = pl.DataFrame(
        known, dict.fromkeys(("category", "pattern", "name"), pl.String), orient="row"
    )
    sizes = study.assigned.group_by("category", "pattern").agg(
        count=pl.len(), distinct_texts=pl.col("text").n_unique()
    )
    return names.join(sizes, on=["category", "pattern"]).sort(
        "count", "pattern", descending=[True, False]
    )


def unassigned_table(study: Study) -> pl.DataFrame:
    reason = pl.col("reason")
    return (
        study.rows.filter(pl.col("category").is_null())
        .group_by(reason="unassigned_reason")
        .agg(count=pl.len())
        .with_columns(
            share=pl.col("count") / len(study.rows),
            meaning=reason.replace_strict(
                reasons_for(study.unit), default=reason, return_dtype=pl.String
            ),
        )
        .sort("count", "reason", descending=[True, False])
    )


def grader_error_table(study: Study) -> pl.DataFrame:
    """How many of each model's rows the grader failed on. Empty if it failed on none."""
    rows = study.rows if study.rows["grader_failed"].any() else study.rows.clear()
    return (
        rows.group_by(pl.col("model").fill_null(NOT_GIVEN))
        .agg(count=pl.col("grader_failed").sum(), of=pl.len())
        .with_columns(share=pl.col("count") / pl.col("of"))
        .sort("share", "model", descending=[True, False])
    )


def disputed_table(study: Study) -> pl.DataFrame:
    """The rows that fail with a reason that finds no fault."""
    return study.rows.filter("disputed").select("row", "id", "model", "dataset", "explanation")


def example_table(study: Study) -> pl.DataFrame:
    """Each category's surest rows, from its largest clusters, and its least sure ones."""
    # Hashes stand for the ids and lengths for the texts, which would take 300 bytes a row to copy.
    length = pl.coalesce(pl.col("evidence", "explanation").str.len_bytes())
    candidates = study.rows.select(
        "row",
        pl.col("category", "cluster").hash(),
        "text",
        "confidence",
        readable=length.is_between(*READABLE_CHARS),
        score=pl.col("confidence") * pl.col("fit").fill_null(1),
    ).filter(study.rows["category"].is_not_null() & study.rows["explanation"].is_not_null())

    def best(rows: pl.DataFrame, group: str, most: int, *merits: pl.Expr) -> pl.DataFrame:
        """The first rows of each group by merit. Ties fall by text, never by input order."""
        top = pl.col("row").top_k_by([*merits, pl.col("text")], most)
        picked = rows.filter(
            pl.col("row").is_in(rows.group_by(group).agg(top)["row"].explode().implode())
        )
        return picked.sort(*merits, "text", descending=True)

    readable, score = pl.col("readable"), pl.col("score")
    distinct = candidates.with_columns(size=pl.len().over("cluster")).filter(
        (pl.col("category") ^ pl.col("text")).is_first_distinct()
    )
    leaders = best(distinct, "cluster", TYPICAL, readable, score).with_columns(
        turn=pl.int_range(pl.len()).over("cluster")
    )
    typical = best(leaders, "category", TYPICAL, readable, -pl.col("turn"), pl.col("size"))
    others = distinct.filter(~pl.col("row").is_in(typical["row"].implode()))
    borderline = best(others, "category", BORDERLINE, readable, -pl.col("confidence"))
    picks = pl.concat(
        rows.select("row", kind=pl.lit(kind))
        for kind, rows in (("typical", typical), ("borderline", borderline))
    )
    shown = study.rows.select(
        "category", "second_category", "explanation", "evidence", "step", "confidence", "runner_up"
    )
    return picks.hstack(gathered(shown, picks["row"] - 1))
