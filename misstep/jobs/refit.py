"""Cluster every row again, under the ids, names and edits that the taxonomy has."""

import os
from dataclasses import replace
from pathlib import Path

import polars as pl

from misstep.curation.changes import Edited, changing, next_version, save_edit
from misstep.curation.llm_choice import namer_for
from misstep.curation.relabelling import relabel_from_text, store_new_labels
from misstep.curation.settings import check_restating, overruled
from misstep.curation.teaching import keep_taught
from misstep.runner import DIRECT, Runner
from misstep.schema.taxonomy import Category, Pattern, Taxonomy
from misstep.store.batches import every_field, every_label
from misstep.store.classifiers import load_corrections
from misstep.taxonomy.codebooks.reading import Entry
from misstep.taxonomy.discovery import Discovery, find_taxonomy
from misstep.taxonomy.drafts import (
    Draft,
    add_cluster,
    emptied,
    filed,
    filed_under,
    give_identity,
    take_measures,
    unused,
)
from misstep.taxonomy.id_matching import continued
from misstep.taxonomy.labelling.centroids import MAP_ROWS, centroid_of, joined
from misstep.taxonomy.labelling.classifier import Classifier, owners_in
from misstep.taxonomy.labelling.learning import WEAK_ROWS, corrections_for
from misstep.taxonomy.labelling.texts import points_of
from misstep.taxonomy.naming import llm_naming
from misstep.taxonomy.points import KEY, distinct_rows, text_rows

TEACHING_ROWS = 50  # of each category that is kept


def refit(
    folder: str | os.PathLike[str],
    *,
    seed: int | None = None,
    categories: int | None = None,
    llm: str | None = None,
    restate: int | None = None,
    encoder: str | None = None,
    runner: Runner = DIRECT,
) -> Edited:
    """Find the categories afresh in every batch so far, as a new version.

    A cluster with much the same rows as an old category keeps its id and name, and a category that
    a person edited always stays. An option that is not given is as the folder remembers it.
    """
    home = Path(folder).expanduser()
    with changing(home) as before:
        settings = overruled(before.made.settings, seed, categories, encoder, restate)
        notes: list[str] = []
        namer = namer_for(before.taxonomy_id, settings, llm, notes)
        check_restating(restate, namer is not None)
        fields = every_field(home, before.batches)
        rows = distinct_rows(fields)
        labels = every_label(home, before.batches)
        old = fields.select(*KEY, old=labels["category"], old_cluster=labels["cluster"])
        old = old.drop_nulls("old")
        rows = rows.join(old.unique(KEY), KEY, "left", nulls_equal=True, maintain_order="left")
        offline, codebook = settings.model_copy(update={"llm": None}), _codebook(before, rows)
        found = find_taxonomy(rows, offline, runner, namer, codebook)
        rows = rows.hstack(found.labels["category", "cluster", "embedding"])
        drafts = _carried_over(before, found, rows)
        old_ids = {category.id for category in before.categories}
        if namer and (new := [d for d in drafts if d.category.id not in old_ids]):
            kept = [draft for draft in drafts if draft.category.id in old_ids]
            drafts = kept + llm_naming.name_new(new, namer, before.every_category)

        made = found.taxonomy.made.model_copy(update={"settings": settings})
        made.llm_calls = namer.calls if namer else 0
        made.warnings += namer.warnings if namer else []
        changes = {"made": made, "families": filed(drafts), "pending": [], "pool": None}
        after = before.model_copy(update=changes).model_copy(deep=True)
        centroids = joined([draft.centroids for draft in drafts])
        classifier = replace(
            found.classifier, centroids=centroids, owners=owners_in(after.families)
        )
        corrections = _corrections(home, before, classifier)
        ordinary = points_of(rows.head(WEAK_ROWS), classifier)
        classifier = keep_taught(home, after, classifier, ordinary, corrections)
        after = store_new_labels(
            home, after, relabel_from_text(classifier, runner, rows[*KEY, "embedding"])
        )

        ids = {category.id for category in after.categories}
        summary = (
            f"Clustered every row again: {len(ids & old_ids)} categories stayed, "
            f"{len(ids - old_ids)} came and {len(old_ids - ids)} went."
        )
        clustered = [category.id for category in after.categories if not category.edited]
        changed = sorted(ids ^ old_ids)
        after = next_version(home, before, after, "refit", summary, changed, clustered)
        return save_edit(home, after, notes + made.warnings)


def _codebook(before: Taxonomy, rows: pl.DataFrame) -> list[Entry]:
    """A codebook's categories as they now stand, edits and all, with their rows as examples."""
    return [
        Entry(
            id=category.id,
            name=category.name,
            definition=category.definition,
            family=before.family_of(category.id),
            examples=rows.filter(old=category.id)["explanation"].head(TEACHING_ROWS).to_list(),
        )
        for category in before.categories
        if before.made.settings.codebook and category.edited
    ]


def _carried_over(before: Taxonomy, found: Discovery, rows: pl.DataFrame) -> list[Draft]:
    """The new clusters, filed under the old categories that they continue or under new ones."""
    homes = continued(rows, before.categories, found.taxonomy.categories)
    given = [category for category in found.taxonomy.categories if category.edited]
    homes |= {cluster: category.id for category in given for cluster in category.clusters}
    heirs = {old.id: emptied(old) for old in before.categories}
    families = {old.id: before.family_of(old.id) for old in before.categories}
    parts: list[Draft] = []
    kept_patterns = _edited_patterns(before, homes, rows)
    for draft in found.drafts:
        category = draft.category
        if set(category.clusters) - set(homes) and not _was_rejected(category, before, rows):
            new = emptied(category)
            new.name = unused(new.name, [heir.name for heir in heirs.values()], " ")
            give_identity(new, [*before.every_category, *heirs.values()])
            heirs[new.id], families[new.id] = new, draft.family
            homes = dict.fromkeys(category.clusters, new.id) | homes
        for cluster in (cluster for cluster in category.clusters if cluster in homes):
            heir = heirs[homes[cluster]]
            if not heir.edited:
                take_measures(heir, category)
            part = draft.only(cluster)
            if pattern := kept_patterns.get(cluster):
                part = replace(part, category=category.model_copy(update={"sub_flags": [pattern]}))
            parts.append(filed_under(heir, part))

    for heir in (heir for heir in heirs.values() if heir.edited and not given):
        own = rows.filter(old=heir.id)
        held = [id_ for id_, home in homes.items() if home == heir.id]
        if 2 * own["cluster"].is_in(held).sum() <= len(own):  # the clustering missed it
            seeds = (
                own.head(MAP_ROWS) if len(own) else text_rows(heir.examples or [heir.definition])
            )
            points, known = points_of(seeds, found.classifier), found.classifier.centroids
            centroid = centroid_of(points, add_cluster(heir, None), known)
            parts.append(Draft(heir, families[heir.id], centroid))
    return [
        Draft(
            heir,
            families[id_],
            joined([part.centroids for part in own_parts]),
            {cluster: texts for part in own_parts for cluster, texts in part.samples.items()},
        )
        for id_, heir in heirs.items()
        if (own_parts := [part for part in parts if part.category is heir])
    ]


def _edited_patterns(
    before: Taxonomy, homes: dict[str, str], rows: pl.DataFrame
) -> dict[str, Pattern]:
    """A pattern that a person edited passes to its category's new cluster with most of its rows."""
    kept = {}
    for category in before.categories:
        own = [cluster for cluster, home in homes.items() if home == category.id]
        for pattern in (pattern for pattern in category.sub_flags if pattern.edited):
            clusters = rows.filter(pl.col("cluster").is_in(own), old_cluster=pattern.id)["cluster"]
            for heir in clusters.mode().sort().head(1):
                kept[heir] = pattern.model_copy(update={"id": heir})
                own.remove(heir)
    return kept


def _was_rejected(category: Category, before: Taxonomy, rows: pl.DataFrame) -> bool:
    """True if it holds most of the examples of a category that was turned down."""
    own = set(rows.filter(category=category.id)["explanation"])
    rejected = (retired.category.examples for retired in before.retired if retired.rejected)
    return any(2 * len(own.intersection(examples)) > len(examples) for examples in rejected)


def _corrections(folder: Path, before: Taxonomy, classifier: Classifier) -> pl.DataFrame:
    """Each correction moves to a new cluster of its category, or is dropped with that category."""
    owners = {id_: owner.category for id_, owner in owners_in(before.families).items()}
    living = [owner.category for owner in classifier.owners.values()]
    wanted = (
        load_corrections(folder, before)
        .with_columns(category=pl.col("cluster").replace(owners))
        .filter(pl.col("category").is_in(living).fill_null(True))
    )
    return corrections_for(wanted, classifier)
