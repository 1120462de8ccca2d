"""A taxonomy and a study with nothing in them that is quoted from rows, for sharing."""

from dataclasses import replace

import polars as pl

from misstep.reports.study import TEXT_FIELDS, Study
from misstep.schema.taxonomy import Category, Pattern, Taxonomy

HIDDEN = "Left out, as it quotes the rows."


def without_texts(study: Study) -> Study:
    taxonomy, ids = unquoted(study.taxonomy), shown_ids(study.taxonomy)
    shown = {category.id: category for category in taxonomy.categories}
    patterns = {
        one.id: other.id
        for old in study.taxonomy.categories
        for one, other in zip(old.sub_flags, shown[ids[old.id]].sub_flags, strict=True)
    }
    rows = unquoted_labels(study.rows, study.taxonomy).with_columns(
        *(pl.lit(None, pl.String).alias(name) for name in TEXT_FIELDS),
        pl.col("pattern").replace_strict(patterns, default=None, return_dtype=pl.String),
    )
    return replace(
        study,
        taxonomy=taxonomy,
        rows=rows,
        categories={ids[id_]: shown[ids[id_]] for id_ in study.categories},
    )


def unquoted_labels(labels: pl.DataFrame, taxonomy: Taxonomy) -> pl.DataFrame:
    """With the categories' ids of the `unquoted` taxonomy, and no evidence."""
    categories = pl.col("category", "runner_up", "second_category")
    return labels.with_columns(
        categories.replace_strict(shown_ids(taxonomy), default=None, return_dtype=pl.String),
        pl.col("cluster").rank("dense"),
        evidence=pl.lit(None, pl.String),
    )


def shareable(taxonomy: Taxonomy) -> Taxonomy:
    """The taxonomy as its folder's setting lets others see it."""
    return taxonomy if taxonomy.made.settings.report.texts else unquoted(taxonomy)


def unquoted(taxonomy: Taxonomy) -> Taxonomy:
    """Summaries and warnings name categories as they were then called, so they go too."""
    ids, taxonomy = shown_ids(taxonomy), taxonomy.model_copy(deep=True)
    for family in taxonomy.families:
        family.categories = [_unquoted(c, ids[c.id]) for c in family.categories]
    for proposal in taxonomy.pending:
        proposal.category = _unquoted(proposal.category, ids[proposal.category.id])
    for change in taxonomy.history:
        change.summary = change.action.capitalize()
        change.categories = [ids[id_] for id_ in change.categories if id_ in ids]
    taxonomy.retired, taxonomy.made.warnings = [], []
    return taxonomy


def shown_ids(taxonomy: Taxonomy) -> dict[str, str]:
    """Each category's id, or a stand-in for one that was made of the rows' words."""
    ids = {category.id: category.id for category in taxonomy.every_category}
    for category in (c for c in taxonomy.every_category if "id" in c.from_rows):
        stand_in = f"category_{_number(category)}"
        while stand_in in ids.values():
            stand_in += "_"
        ids[category.id] = stand_in
    return ids


def _number(category: Category) -> int:
    """Unlike its rank, this is the same in every version and every file."""
    return category.colour + 1


def _unquoted(category: Category, id_: str) -> Category:
    """Keywords, examples and patterns' names may all be words of the rows."""
    name = f"Category {_number(category)}"
    if category.named_by == "catalogue":  # a phrase after the colon sets it apart from a namesake
        name = f"{category.name.partition(':')[0]} ({_number(category)})"
    stand_ins = {"id": id_, "name": name}
    hidden: dict[str, object] = {
        field: stand_ins.get(field, HIDDEN) for field in category.from_rows
    }
    patterns = [
        Pattern(id=f"{id_}_{number}", name=f"Pattern {number}", keywords=[], examples=[])
        for number in range(1, len(category.sub_flags) + 1)
    ]
    hidden |= {"keywords": [], "examples": [], "unnamed_clusters": [], "naming_error": None}
    return category.model_copy(update=hidden | {"sub_flags": patterns})
