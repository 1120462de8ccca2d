"""How stored rows follow a change to the categories. Each function stores new label files."""

from collections.abc import Callable, Collection
from pathlib import Path

import polars as pl

from misstep.runner import Runner
from misstep.schema.rows import LABELS
from misstep.schema.taxonomy import Batch, Taxonomy
from misstep.store.files import keep
from misstep.store.folder import keep_labels, load_corrections, load_frame, load_labels
from misstep.taxonomy.labelling.classifier import (
    Classifier,
    clusters_within,
    owner_table,
    owners_in,
)
from misstep.taxonomy.labelling.corrections import NO_CORRECTIONS, corrected
from misstep.taxonomy.labelling.shards import label_distinct
from misstep.taxonomy.labelling.texts import points_of
from misstep.taxonomy.points import KEY, distinct_rows, spread

Relabel = Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]  # fields and labels, to labels


def relabelled(folder: Path, taxonomy: Taxonomy, relabel: Relabel) -> Taxonomy:
    """Rows that change category or family are stamped with the version to come."""
    return taxonomy.model_copy(
        update={
            "batches": [relabelled_batch(folder, taxonomy, b, relabel) for b in taxonomy.batches]
        }
    )


def relabelled_batch(folder: Path, taxonomy: Taxonomy, batch: Batch, relabel: Relabel) -> Batch:
    fields, old = load_frame(folder, batch.fields), load_labels(folder, batch)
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


def corrections_for(wanted: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """Corrections that put each `explanation` in its `category`, or in none if that is null."""
    placed, unplaced = wanted.drop_nulls("category"), wanted.filter(pl.col("category").is_null())
    parts = [unplaced.select("explanation", cluster=pl.lit(None, pl.String))]
    if len(placed):
        points = points_of(placed.select("explanation"), classifier)
        clusters = clusters_within(points, placed["category"].to_list(), classifier)
        parts.append(placed.select("explanation", cluster=pl.Series(clusters)))
    return pl.concat(parts)


def regrouping(taxonomy: Taxonomy) -> Relabel:
    """Every row stays with its cluster, wherever that is now filed. No encoder is needed."""
    owners = owner_table(owners_in(taxonomy.families))
    heirs = {c.id: c.id for c in taxonomy.categories}
    heirs |= {r.category.id: r.successor for r in taxonomy.retired if r.successor}

    def relabel(_: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
        filed = labels.select("cluster").join(owners, "cluster", "left", maintain_order="left")
        others = (
            pl.col(name).replace_strict(heirs, default=None, return_dtype=pl.String)
            for name in ("runner_up", "second_category")
        )
        return labels.with_columns(filed).with_columns(
            pl.when(other != pl.col("category")).then(other) for other in others
        )

    return relabel


def afresh(classifier: Classifier, runner: Runner, known: pl.DataFrame | None = None) -> Relabel:
    """`known` has the `embedding` of distinct rows that have been embedded already."""

    def relabel(fields: pl.DataFrame, _: pl.DataFrame) -> pl.DataFrame:
        rows = distinct_rows(fields)
        if known is not None:
            rows = rows.join(known, KEY, "left", nulls_equal=True, maintain_order="left")
        return spread(fields, rows, label_distinct(rows, classifier, runner).drop("embedding"))

    return relabel


def attracting(ids: Collection[str], classifier: Classifier, runner: Runner) -> Relabel:
    """New categories take the rows that are theirs, and no other row is disturbed."""

    def relabel(fields: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
        fresh = afresh(classifier, runner)(fields, labels)
        taken = fresh["category"].is_in(list(ids)).fill_null(False)
        return _where(taken, fresh, labels)

    return relabel


def dividing(old: str, classifier: Classifier, runner: Runner) -> Relabel:
    """The rows of one category are labelled again, by a classifier that knows only its parts."""

    def relabel(fields: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
        own = labels["category"].eq_missing(old)
        only_own = fields.with_columns(left_out=pl.when(~own).then(pl.lit("")))
        fresh = afresh(classifier, runner)(only_own, labels)
        return _where(own, fresh, labels)

    return relabel


def _where(chosen: pl.Series, fresh: pl.DataFrame, old: pl.DataFrame) -> pl.DataFrame:
    """The `fresh` labels for the chosen rows, and the `old` ones for the rest."""
    return pl.DataFrame([column.zip_with(chosen, old[column.name]) for column in fresh])
