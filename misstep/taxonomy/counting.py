"""Counts the rows of each category and pattern."""

from collections import Counter

import polars as pl

from misstep.schema.taxonomy import Taxonomy


def with_counts(
    taxonomy: Taxonomy, labels: pl.DataFrame, *, add_to_existing: bool = False
) -> Taxonomy:
    """The taxonomy with these labels' counts, and the largest categories and patterns first.

    With `add_to_existing`, no earlier batch need be read.
    """
    taxonomy, sizes = taxonomy.model_copy(deep=True), dict(labels["cluster"].value_counts().rows())
    for family in taxonomy.families:
        for category in family.categories:
            for pattern in category.sub_flags:
                pattern.count = sizes.get(pattern.id, 0) + (pattern.count if add_to_existing else 0)
            own = sum(sizes.get(cluster, 0) for cluster in category.clusters)
            category.count = own + (category.count if add_to_existing else 0)
            category.sub_flags.sort(key=lambda pattern: (-pattern.count, pattern.id))
        family.categories.sort(key=lambda category: (-category.count, category.id))
    taxonomy.rows = len(labels) + (taxonomy.rows if add_to_existing else 0)
    reasons = Counter(taxonomy.unassigned if add_to_existing else {})
    reasons.update(dict(labels["unassigned_reason"].drop_nulls().value_counts().rows()))
    taxonomy.unassigned = dict(sorted(reasons.items()))
    return taxonomy
