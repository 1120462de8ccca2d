"""How stored rows follow a change to the categories. Each function stores new label files."""

from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl

from misstep.curation.stored_points import stored_points
from misstep.embeddings.user_embeddings import NEEDS_EMBEDDINGS, ReadySpace
from misstep.runner import Runner
from misstep.schema.errors import MisstepError
from misstep.schema.rows import LABELS
from misstep.schema.taxonomy import Batch, Taxonomy
from misstep.store.batches import keep_embeddings, keep_labels, load_frame, load_labels
from misstep.store.classifiers import load_corrections
from misstep.taxonomy.labelling.classifier import Classifier, classify, owner_table, owners_in
from misstep.taxonomy.labelling.corrections import corrected
from misstep.taxonomy.labelling.shards import label_distinct
from misstep.taxonomy.points import KEY, Points, distinct_rows, spread

# From a batch, its fields and its labels to new labels, with `embedding` if the encoder ran.
Relabel = Callable[[Batch, pl.DataFrame, pl.DataFrame], pl.DataFrame]


def store_new_labels(folder: Path, taxonomy: Taxonomy, relabel: Relabel) -> Taxonomy:
    """Store the new labels. Rows that change category or family get the next version number."""
    return taxonomy.model_copy(
        update={
            "batches": [relabelled_batch(folder, taxonomy, b, relabel) for b in taxonomy.batches]
        }
    )


def relabelled_batch(folder: Path, taxonomy: Taxonomy, batch: Batch, relabel: Relabel) -> Batch:
    fields, old = load_frame(folder, batch.fields), load_labels(folder, batch)
    found = relabel(batch, fields, old)
    if "embedding" in found:
        embeddings = keep_embeddings(folder, fields.with_columns(found["embedding"]))
        batch = batch.model_copy(update={"embeddings": embeddings})
    new = old.with_columns(found.select(LABELS.names()))
    new = corrected(fields, new, load_corrections(folder, taxonomy), owners_in(taxonomy.families))
    if new.equals(old):
        return batch
    moved = new["category"].ne_missing(old["category"]) | new["family"].ne_missing(old["family"])
    stamp = pl.when(moved).then(taxonomy.version + 1).otherwise("taxonomy_version")
    return keep_labels(folder, batch, fields, new.with_columns(taxonomy_version=stamp))


def relabel_by_cluster(taxonomy: Taxonomy) -> Relabel:
    """Give each row the category that now owns its cluster. No encoder is needed."""
    owners = owner_table(owners_in(taxonomy.families))
    heirs = {c.id: c.id for c in taxonomy.categories}
    heirs |= {r.category.id: r.successor for r in taxonomy.retired if r.successor}

    def relabel(_: Batch, __: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
        filed = labels.select("cluster").join(owners, "cluster", "left", maintain_order="left")
        return _with_living_others(labels.with_columns(filed), heirs)

    return relabel


def relabel_from_text(
    classifier: Classifier, runner: Runner, known: pl.DataFrame | None = None
) -> Relabel:
    """Label rows again from their text, reusing the embeddings in `known`."""

    def relabel(_: Batch, fields: pl.DataFrame, __: pl.DataFrame) -> pl.DataFrame:
        rows = distinct_rows(fields)
        if known is not None:
            rows = rows.join(known, KEY, "left", nulls_equal=True, maintain_order="left")
        return spread(fields, rows, label_distinct(rows, classifier, runner))

    return relabel


def relabel_from_stored(folder: Path, old: Classifier, new: Classifier) -> Relabel:
    """Stored rows follow a change to the classifier. The encoder does not read them again.

    A row moves only if the two classifiers disagree on it. So a stored label that the old one
    would not give, such as one from format 1, is left alone.
    """
    if isinstance(new.space, ReadySpace):
        raise MisstepError(NEEDS_EMBEDDINGS)

    def relabel(batch: Batch, fields: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
        parts = []
        for points in stored_points(folder, batch, new):
            fresh, stored = classify(points, new), labels["cluster"][points.rows["place"]]
            differs = fresh["cluster"].ne_missing(stored) & _is_known(stored, new)
            stays = differs.to_numpy().copy()
            if stays.any():
                as_before = classify(points.take(stays), old)["cluster"]
                stays[stays] = as_before.eq_missing(fresh["cluster"].filter(differs)).to_numpy()
            parts.append(fresh.with_columns(_keys(points)).filter(~stays))
        return _updated(fields, labels, parts, new)

    return relabel


def relabel_split(folder: Path, halves: Sequence[str], classifier: Classifier) -> Relabel:
    """The rows of the first of two categories go to whichever of the two suits them."""

    def relabel(batch: Batch, fields: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
        parts = []
        for points in stored_points(folder, batch, classifier):
            own = labels["category"][points.rows["place"]].eq_missing(halves[0]).to_numpy()
            if len(points := points.take(own)):
                parts.append(classify(points, classifier, halves).with_columns(_keys(points)))
        return _updated(fields, labels, parts, classifier)

    return relabel


def _keys(points: Points) -> pl.DataFrame:
    """The KEY columns, renamed so that they do not clash with the labels' columns."""
    return points.rows.select(pl.col(KEY).name.prefix("row_"))


def _is_known(clusters: pl.Series, classifier: Classifier) -> pl.Series:
    return clusters.is_in(list(classifier.owners)).fill_null(True)


def _updated(
    fields: pl.DataFrame, labels: pl.DataFrame, parts: list[pl.DataFrame], classifier: Classifier
) -> pl.DataFrame:
    """Put the new `parts` into the labels, keeping each second category that is still valid."""
    if parts:
        keys = fields.select(pl.col(KEY).name.prefix("row_"), "left_out")
        fresh = pl.concat(parts).with_columns(left_out=pl.lit(None, pl.String), is_fresh=True)
        fresh = keys.join(fresh, keys.columns, "left", nulls_equal=True, maintain_order="left")
        labels = labels.with_columns(
            fresh[name].zip_with(fresh["is_fresh"].is_not_null(), labels[name])
            for name in LABELS
            if name not in ("second_category", "evidence")
        )
    # Only a correction can have put a row that states no mistake in a cluster that is gone.
    freed = ~_is_known(labels["cluster"], classifier)
    labels = labels.with_columns(
        pl.when(~freed)
        .then(pl.col("family", "category", "pattern", "cluster", "confidence"))
        .name.keep(),
        unassigned_reason=pl.when(freed)
        .then(pl.lit("fits_nothing"))
        .otherwise("unassigned_reason"),
    )
    return _with_living_others(labels, {o.category: o.category for o in classifier.owners.values()})


def _with_living_others(labels: pl.DataFrame, heirs: dict[str, str]) -> pl.DataFrame:
    """Replace a retired runner-up or second category by its successor, unless the row is in it."""
    others = (
        pl.col(name).replace_strict(heirs, default=None, return_dtype=pl.String)
        for name in ("runner_up", "second_category")
    )
    return labels.with_columns(pl.when(other != pl.col("category")).then(other) for other in others)
