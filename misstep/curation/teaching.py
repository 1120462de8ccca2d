"""A person puts rows in categories. Those rows stay there, and the classifier learns from them."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from misstep.curation.changes import next_version
from misstep.curation.relabelling import relabel_from_stored, store_new_labels
from misstep.curation.stored_points import sample_points
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Taxonomy
from misstep.store.batches import every_field
from misstep.store.classifiers import (
    keep_classifier,
    keep_corrections,
    load_classifier,
    load_corrections,
)
from misstep.store.history import moves_between
from misstep.taxonomy.editing import find_category
from misstep.taxonomy.labelling.classifier import Classifier
from misstep.taxonomy.labelling.corrections import PICKED, standing
from misstep.taxonomy.labelling.learning import corrections_for, trained_on_corrections
from misstep.taxonomy.points import Points, text_rows


def keep_taught(
    folder: Path,
    taxonomy: Taxonomy,
    classifier: Classifier,
    ordinary: Points,
    *corrections: pl.DataFrame,
) -> Classifier:
    """Train the classifier on the corrections and store both. Later corrections win."""
    every = standing(pl.concat(corrections), classifier.owners)
    classifier = trained_on_corrections(classifier, every, ordinary)
    taxonomy.corrections = keep_corrections(folder, every)
    taxonomy.labeller = keep_classifier(folder, classifier)
    return classifier


def taught_version(folder: Path, before: Taxonomy, wanted: pl.DataFrame, summary: str) -> Taxonomy:
    """The next version, in which each `explanation` has its `category`.

    `wanted` also has each one's `origin`, and `is_right` if it only confirms a label.
    """
    after, old = before.model_copy(deep=True), load_classifier(folder, before)
    earlier, ordinary = load_corrections(folder, before), sample_points(folder, before, old)
    new = keep_taught(folder, after, old, ordinary, earlier, corrections_for(wanted, old))
    targets = sorted(wanted.filter(~pl.col("is_right"))["category"].drop_nulls().unique())
    for category in after.categories:
        category.edited |= category.id in targets
    after = store_new_labels(folder, after, relabel_from_stored(folder, old, new))
    after = next_version(folder, before, after, "correct", summary, targets)
    count_followers(folder, before, after, wanted["explanation"])
    return after


def assign_rows(
    folder: Path, before: Taxonomy, texts: Sequence[str], asked: str | None
) -> Taxonomy:
    """The next version, in which these explanations have one category, or none."""
    target = None if asked is None else find_category(before, asked)
    wanted = text_rows(filter(None, map(str.strip, texts))).select(
        "explanation",
        category=pl.lit(target.id if target else None, pl.String),
        is_right=False,
        origin=pl.lit(PICKED),
    )
    if not any(map(str.strip, texts)):
        raise MisstepError("Give at least one explanation.")
    where = repr(target.name) if target else "no category"
    if (wanted := new_corrections(folder, before, wanted)).is_empty():
        raise MisstepError(f"Those explanations have been put in {where} already.")
    summary = f"Put {len(wanted):,} explanation{'s' * (len(wanted) > 1)} in {where}."
    return taught_version(folder, before, wanted, summary)


def count_followers(folder: Path, before: Taxonomy, after: Taxonomy, given: pl.Series) -> None:
    """Record in the latest change how many rows moved besides the `given` explanations."""
    moves = moves_between(folder, before, after)
    others = ~every_field(folder, after.batches)["explanation"].is_in(given.implode())
    after.history[-1].rows_followed = int((moves["old"].ne_missing(moves["new"]) & others).sum())


def new_corrections(folder: Path, taxonomy: Taxonomy, wanted: pl.DataFrame) -> pl.DataFrame:
    """The wanted labels, without those that are stored as corrections already."""
    homes = {id_: category.id for category in taxonomy.categories for id_ in category.clusters}
    stored = load_corrections(folder, taxonomy).select(
        "explanation", category=pl.col("cluster").replace(homes)
    )
    on = ["explanation", "category"]
    return wanted.join(stored, on, "anti", nulls_equal=True, maintain_order="left")
