"""A taxonomy and a study with nothing in them that is quoted from rows, for sharing."""

from dataclasses import replace

import polars as pl

from misstep.reports.study import TEXT_FIELDS, Study
from misstep.schema.taxonomy import Category, Pattern, Taxonomy

HIDDEN = "Left out, as it quotes the rows."


def without_texts(study: Study) -> Study:
    taxonomy = unquoted(study.taxonomy)
    pairs = {
        old.id: (old, new)
        for before, after in zip(study.taxonomy.families, taxonomy.families, strict=True)
        for old, new in zip(before.categories, after.categories, strict=True)
    }
    ids = {id_: new.id for id_, (_, new) in pairs.items()}
    patterns = {
        one.id: other.id
        for old, new in pairs.values()
        for one, other in zip(old.sub_flags, new.sub_flags, strict=True)
    }
    categories = pl.col("category", "runner_up", "second_category")
    rows = study.rows.with_columns(
        *(pl.lit(None, pl.String).alias(name) for name in (*TEXT_FIELDS, "evidence")),
        categories.replace_strict(ids, default=None, return_dtype=pl.String),
        pl.col("pattern").replace_strict(patterns, default=None, return_dtype=pl.String),
        pl.col("cluster").rank("dense"),
    )
    return replace(
        study,
        taxonomy=taxonomy,
        rows=rows,
        assigned=rows.drop_nulls("category"),
        categories={ids[id_]: pairs[id_][1] for id_ in study.categories},
    )


def unquoted(taxonomy: Taxonomy) -> Taxonomy:
    ranks = {category.id: rank for rank, category in enumerate(taxonomy.categories, 1)}
    families = [
        family.model_copy(
            update={"categories": [_unquoted(c, ranks[c.id]) for c in family.categories]}
        )
        for family in taxonomy.families
    ]
    return taxonomy.model_copy(update={"families": families})


def _unquoted(category: Category, rank: int) -> Category:
    """Keywords, examples and patterns' names may all be words of the rows."""
    name = f"Category {rank}"
    if category.named_by == "catalogue":  # a phrase after the colon sets it apart from a namesake
        name = f"{category.name.partition(':')[0]} ({rank})"
    stand_ins = {"id": f"category_{rank}", "name": name}
    hidden: dict[str, object] = {
        field: stand_ins.get(field, HIDDEN) for field in category.from_rows
    }
    id_ = stand_ins["id"] if "id" in hidden else category.id
    patterns = [
        Pattern(id=f"{id_}_{number}", name=f"Pattern {number}", keywords=[], examples=[])
        for number in range(1, len(category.sub_flags) + 1)
    ]
    hidden |= {"keywords": [], "examples": [], "unnamed_clusters": [], "naming_error": None}
    return category.model_copy(update=hidden | {"sub_flags": patterns})
