"""Cluster every row again, under the ids, names and edits that the taxonomy has."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from misstep.jobs.changes import Edited, changing, next_version, saved
from misstep.jobs.consulting import consultant_for
from misstep.jobs.discover import overruled
from misstep.jobs.discovery import Discovery, find_taxonomy
from misstep.jobs.labelling import points_of
from misstep.jobs.relabelling import afresh, patterns_for, relabelled
from misstep.jobs.runner import DIRECT, Runner
from misstep.schema.taxonomy import Category, Pattern, Taxonomy
from misstep.store.files import keep
from misstep.store.folder import every_field, every_label, keep_labeller, load_corrections
from misstep.taxonomy import editing, llm_naming
from misstep.taxonomy.centres import MAP_ROWS, Centres, joined
from misstep.taxonomy.labeller import Labeller, owners_in
from misstep.taxonomy.naming import PATTERN_EXAMPLES, Draft, filed, slug, unused
from misstep.taxonomy.points import KEY, distinct_rows
from misstep.taxonomy.seeding import centre_of, text_rows
from misstep.taxonomy.succession import continued

MEASURED = ("keywords", "examples", "stability", "dataset_tie")


def refit(
    folder: str | os.PathLike[str],
    *,
    seed: int | None = None,
    categories: int | None = None,
    llm: str | None = None,
    encoder: str | None = None,
    runner: Runner = DIRECT,
) -> Edited:
    """Find the categories afresh in every batch so far, as a new version.

    A cluster with much the same rows as an old category keeps its id and name, and a category that
    a person edited always stays. An option that is not given is as the folder remembers it.
    """
    home = Path(folder).expanduser()
    with changing(home) as before:
        settings = overruled(before.made.settings, seed, categories, encoder)
        notes: list[str] = []
        consultant = consultant_for(before.taxonomy_id, settings, llm, notes)
        fields = every_field(home, before.batches)
        rows = distinct_rows(fields)
        found = find_taxonomy(rows, settings.model_copy(update={"llm": None}), runner)

        labels = every_label(home, before.batches)
        old = fields.select(*KEY, old=labels["category"]).drop_nulls("old")
        rows = rows.hstack(found.labels["category", "pattern", "meaning"]).join(
            old.unique(KEY), KEY, "left", nulls_equal=True, maintain_order="left"
        )
        drafts, centres = _carried_over(before, found, rows)
        old_ids = {category.id for category in before.categories}
        if consultant and (new := [d for d in drafts if d.category.id not in old_ids]):
            kept = [draft for draft in drafts if draft.category.id in old_ids]
            meanings = editing.category_meanings([draft.category for draft in new], centres)
            drafts = kept + llm_naming.rename(new, meanings, True, consultant, before.categories)

        made = found.taxonomy.made.model_copy(update={"settings": settings})
        made.llm_calls = consultant.calls if consultant else 0
        made.warnings += consultant.warnings if consultant else []
        changes = {"made": made, "families": filed(drafts), "pending": [], "pool": None}
        after = before.model_copy(update=changes)
        labeller = replace(found.labeller, centres=centres, owners=owners_in(after.families))
        after.labeller = keep_labeller(home, labeller)
        after.corrections = _corrections(home, before, labeller)
        after = relabelled(home, after, afresh(labeller, runner, rows[*KEY, "meaning"]))

        ids = {category.id for category in after.categories}
        summary = (
            f"Clustered every row again: {len(ids & old_ids)} categories stayed, "
            f"{len(ids - old_ids)} came and {len(old_ids - ids)} went."
        )
        after = next_version(home, before, after, "refit", summary, sorted(ids ^ old_ids))
        return saved(home, after, notes + made.warnings)


def _carried_over(
    before: Taxonomy, found: Discovery, rows: pl.DataFrame
) -> tuple[list[Draft], Centres]:
    """The new patterns, filed under the old categories that they continue or under new ones."""
    homes = continued(rows, before.categories, found.taxonomy.categories)
    drafts = {
        old.id: Draft(old.model_copy(update={"sub_flags": []}), before.family_of(old.id))
        for old in before.categories
    }
    taken, fresh, parts = before.every_category, found.labeller.centres, []
    for category in found.taxonomy.categories:
        unmatched = any(pattern.id not in homes for pattern in category.sub_flags)
        if unmatched and not _was_rejected(category, before, rows):
            new = category.model_copy(update={"sub_flags": []})
            new.name = unused(new.name, [draft.category.name for draft in drafts.values()], " ")
            editing.give_identity(new, taken)
            taken.append(new)
            drafts[new.id] = Draft(new, found.taxonomy.family_of(category.id))
            homes = {pattern.id: new.id for pattern in category.sub_flags} | homes
        for pattern in (pattern for pattern in category.sub_flags if pattern.id in homes):
            heir = drafts[homes[pattern.id]].category
            if not heir.edited:
                for name in MEASURED:
                    setattr(heir, name, getattr(category, name))
            parts.append(_adopt(heir, pattern, fresh.take(fresh.patterns == pattern.id)))

    for category in (draft.category for draft in drafts.values() if draft.category.edited):
        own = rows.filter(old=category.id)
        held = [id_ for id_, home in homes.items() if home == category.id]
        if 2 * own["pattern"].is_in(held).sum() <= len(own):  # the clustering missed it
            seeds = own.head(MAP_ROWS) if len(own) else text_rows(category.examples)
            centre = centre_of(points_of(seeds, found.labeller), "", found.labeller)
            examples = category.examples[:PATTERN_EXAMPLES]
            pattern = Pattern(id="", name="As edited", keywords=[], examples=examples)
            parts.append(_adopt(category, pattern, centre))
    return [draft for draft in drafts.values() if draft.category.sub_flags], joined(parts)


def _adopt(category: Category, pattern: Pattern, centre: Centres) -> Centres:
    name = unused(pattern.name, [other.name for other in category.sub_flags], " ")
    id_ = unused(f"{category.id}/{slug(name)}", [other.id for other in category.sub_flags], "_")
    category.sub_flags.append(pattern.model_copy(update={"id": id_, "name": name}))
    return replace(centre, patterns=np.array([id_]))


def _was_rejected(category: Category, before: Taxonomy, rows: pl.DataFrame) -> bool:
    """True if it holds most of the examples of a category that was turned down."""
    own = set(rows.filter(category=category.id)["explanation"])
    rejected = (retired.category.examples for retired in before.retired if retired.rejected)
    return any(2 * len(own.intersection(examples)) > len(examples) for examples in rejected)


def _corrections(folder: Path, before: Taxonomy, labeller: Labeller) -> str | None:
    """Each goes to a new pattern of its category. A row confirmed in one that went is free."""
    owners = {id_: owner[0] for id_, owner in owners_in(before.families).items()}
    living = [category for category, _ in labeller.owners.values()]
    wanted = (
        load_corrections(folder, before)
        .with_columns(category=pl.col("pattern").replace(owners))
        .filter(pl.col("category").is_in(living).fill_null(True))
    )
    return keep(folder, patterns_for(wanted, labeller), "parquet") if len(wanted) else None
