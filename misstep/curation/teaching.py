"""A person puts rows in categories. Those rows stay there, and the classifier learns from them."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from misstep.curation.changes import next_version
from misstep.curation.relabelling import following, relabelled
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Taxonomy
from misstep.store.files import keep
from misstep.store.folder import every_field, keep_classifier, load_classifier, load_corrections
from misstep.store.history import moves_between
from misstep.taxonomy.editing import find_category
from misstep.taxonomy.labelling.classifier import Classifier, clusters_within
from misstep.taxonomy.labelling.corrections import NO_CORRECTIONS, WORDING
from misstep.taxonomy.labelling.texts import as_bytes, points_of
from misstep.taxonomy.points import text_rows


def corrections_for(wanted: pl.DataFrame, classifier: Classifier) -> pl.DataFrame:
    """Corrections that put each `explanation` in its `category`, or in none if that is null."""
    if wanted.is_empty():
        return NO_CORRECTIONS
    points = points_of(wanted.select("explanation"), classifier)
    clusters = pl.Series(clusters_within(points, wanted["category"].to_list(), classifier))
    return points.rows.select(
        "explanation",
        cluster=pl.when(wanted["category"].is_not_null()).then(clusters),
        evidence="evidence",
        embedding=as_bytes(points.embeddings),
    )


def keep_taught(
    folder: Path, taxonomy: Taxonomy, classifier: Classifier, *corrections: pl.DataFrame
) -> Classifier:
    """Store the corrections, the later overruling the earlier, and the classifier they train."""
    every = (
        pl.concat([NO_CORRECTIONS, *corrections])
        .filter(WORDING.is_last_distinct())
        .filter(pl.col("cluster").is_in(list(classifier.owners)).fill_null(True))
        .sort("explanation")
    )
    taxonomy.corrections = keep(folder, every, "parquet") if len(every) else None
    taxonomy.labeller = keep_classifier(folder, classifier)
    return classifier


def taught_version(folder: Path, before: Taxonomy, wanted: pl.DataFrame, summary: str) -> Taxonomy:
    """The next version, in which each `explanation` has its `category`. `is_right` if it had."""
    after, old = before.model_copy(deep=True), load_classifier(folder, before)
    earlier = load_corrections(folder, before)
    new = keep_taught(folder, after, old, earlier, corrections_for(wanted, old))
    targets = sorted(wanted.filter(~pl.col("is_right"))["category"].drop_nulls().unique())
    for category in after.categories:
        category.edited |= category.id in targets
    after = relabelled(folder, after, following(folder, old, new))
    after = next_version(folder, before, after, "correct", summary, targets)
    count_followers(folder, before, after, wanted["explanation"])
    return after


def assigned(folder: Path, before: Taxonomy, texts: Sequence[str], asked: str | None) -> Taxonomy:
    """The next version, in which these explanations have one category, or none."""
    target = None if asked is None else find_category(before, asked)
    wanted = text_rows(filter(None, map(str.strip, texts))).select(
        "explanation", category=pl.lit(target.id if target else None, pl.String), is_right=False
    )
    if not any(map(str.strip, texts)):
        raise MisstepError("Give at least one explanation.")
    where = repr(target.name) if target else "no category"
    if (wanted := unsettled(folder, before, wanted)).is_empty():
        raise MisstepError(f"Those explanations have been put in {where} already.")
    summary = f"Put {len(wanted):,} explanation{'s' * (len(wanted) > 1)} in {where}."
    return taught_version(folder, before, wanted, summary)


def count_followers(folder: Path, before: Taxonomy, after: Taxonomy, given: pl.Series) -> None:
    """Record in the latest change how many rows moved besides the `given` explanations."""
    moves = moves_between(folder, before, after)
    others = ~every_field(folder, after.batches)["explanation"].is_in(given.implode())
    after.history[-1].rows_followed = int((moves["old"].ne_missing(moves["new"]) & others).sum())


def unsettled(folder: Path, taxonomy: Taxonomy, wanted: pl.DataFrame) -> pl.DataFrame:
    """The wanted labels, less those that a person has set just so already."""
    homes = {id_: category.id for category in taxonomy.categories for id_ in category.clusters}
    settled = load_corrections(folder, taxonomy).select(
        "explanation", category=pl.col("cluster").replace(homes)
    )
    on = ["explanation", "category"]
    return wanted.join(settled, on, "anti", nulls_equal=True, maintain_order="left")
