"""How stored rows follow a change to the categories. Each function stores new label files."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path

import polars as pl

from misstep.jobs.labelling import label_distinct, points_of
from misstep.jobs.runner import Runner
from misstep.schema.rows import LABELS
from misstep.schema.taxonomy import Batch, Taxonomy
from misstep.store.files import keep
from misstep.store.folder import keep_labels, load_corrections, load_frame
from misstep.taxonomy.corrections import NO_CORRECTIONS, corrected
from misstep.taxonomy.labeller import Labeller, owners_in
from misstep.taxonomy.points import KEY, distinct_rows, spread
from misstep.taxonomy.seeding import nearest_patterns

Relabel = Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]  # fields and labels, to labels


def relabelled(folder: Path, taxonomy: Taxonomy, relabel: Relabel) -> Taxonomy:
    """Rows that change category or family are stamped with the version to come."""
    return taxonomy.model_copy(
        update={
            "batches": [relabelled_batch(folder, taxonomy, b, relabel) for b in taxonomy.batches]
        }
    )


def relabelled_batch(folder: Path, taxonomy: Taxonomy, batch: Batch, relabel: Relabel) -> Batch:
    fields, old = load_frame(folder, batch.fields), load_frame(folder, batch.labels)
    new = old.with_columns(relabel(fields, old).select(LABELS.names()))
    new = corrected(fields, new, load_corrections(folder, taxonomy), owners_in(taxonomy.families))
    if new.equals(old):
        return batch
    moved = new["category"].ne_missing(old["category"]) | new["family"].ne_missing(old["family"])
    stamp = pl.when(moved).then(taxonomy.version + 1).otherwise("taxonomy_version")
    return keep_labels(folder, batch, fields, new.with_columns(taxonomy_version=stamp))


def with_corrections(folder: Path, taxonomy: Taxonomy, more: pl.DataFrame) -> str:
    """Store the taxonomy's corrections with `more`, which overrule them."""
    every = pl.concat([load_corrections(folder, taxonomy), more.cast(NO_CORRECTIONS.schema)])
    return keep(folder, every.unique("explanation", keep="last").sort("explanation"), "parquet")


def patterns_for(wanted: pl.DataFrame, labeller: Labeller) -> pl.DataFrame:
    """Corrections that put each `explanation` in its `category`, or in none if that is null."""
    placed, unplaced = wanted.drop_nulls("category"), wanted.filter(pl.col("category").is_null())
    parts = [unplaced.select("explanation", pattern=pl.lit(None, pl.String))]
    if len(placed):
        points = points_of(placed.select("explanation"), labeller)
        patterns = nearest_patterns(points, placed["category"].to_list(), labeller)
        parts.append(placed.select("explanation", pattern=pl.Series(patterns)))
    return pl.concat(parts)


def regrouping(taxonomy: Taxonomy) -> Relabel:
    """Every row stays with its pattern, wherever that is now filed. No encoder is needed."""
    owners = owners_in(taxonomy.families)
    heirs = {c.id: c.id for c in taxonomy.categories}
    heirs |= {r.category.id: r.successor for r in taxonomy.retired if r.successor}

    def mapped(column: str, values: Mapping[str, str]) -> pl.Expr:
        return pl.col(column).replace_strict(values, default=None, return_dtype=pl.String)

    return lambda _, labels: labels.with_columns(
        category=mapped("pattern", {id_: owner[0] for id_, owner in owners.items()}),
        family=mapped("pattern", {id_: owner[1] for id_, owner in owners.items()}),
        runner_up=mapped("runner_up", heirs),
    ).with_columns(runner_up=pl.when(pl.col("runner_up") != pl.col("category")).then("runner_up"))


def afresh(labeller: Labeller, runner: Runner, known: pl.DataFrame | None = None) -> Relabel:
    """`known` has the `meaning` of distinct rows that have been embedded already."""

    def relabel(fields: pl.DataFrame, _: pl.DataFrame) -> pl.DataFrame:
        rows = distinct_rows(fields)
        if known is not None:
            rows = rows.join(known, KEY, "left", nulls_equal=True, maintain_order="left")
        return spread(fields, rows, label_distinct(rows, labeller, runner).drop("meaning"))

    return relabel


def attracting(ids: Collection[str], labeller: Labeller, runner: Runner) -> Relabel:
    """New categories take the rows that are theirs, and no other row is disturbed."""

    def relabel(fields: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
        fresh = afresh(labeller, runner)(fields, labels)
        taken = fresh["category"].is_in(list(ids)).fill_null(False)
        return pl.DataFrame([column.zip_with(taken, labels[column.name]) for column in fresh])

    return relabel
