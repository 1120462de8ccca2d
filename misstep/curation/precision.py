"""The share of right labels, from the rows that a spot check drew at random."""

import polars as pl

from misstep.schema.taxonomy import Precision, Taxonomy

TABLE = pl.Schema(
    {
        **dict.fromkeys(("category", "name"), pl.String()),
        **dict.fromkeys(("checked", "right"), pl.Int64()),
        **dict.fromkeys(("precision", "low", "high"), pl.Float64()),
    }
)


def precisions(checked: pl.DataFrame, taxonomy: Taxonomy) -> dict[str, Precision]:
    """Each category's precision, from rows with the columns `shown`, `is_right` and `version`."""
    found = {}
    for category in taxonomy.categories:
        if count := len(own := checked.filter(shown=category.id)):
            right = int(own["is_right"].sum())
            low, high = _wilson(right, count)
            version = own["version"].fill_null(taxonomy.version).sort()[0]
            found[category.id] = Precision(
                checked=count,
                right=right,
                estimate=right / count,
                low=low,
                high=high,
                version=version,
            )
    return found


def overall(found: dict[str, Precision], taxonomy: Taxonomy) -> Precision | None:
    """The mean precision, weighted by rows, with a Wilson interval at Kish's effective size."""
    parts = [(c.count, found[c.id]) for c in taxonomy.categories if c.count and c.id in found]
    if not (rows := sum(count for count, _ in parts)):
        return None
    estimate = sum(count / rows * part.estimate for count, part in parts)
    size = round(1 / sum((count / rows) ** 2 / part.checked for count, part in parts))
    low, high = _wilson(round(estimate * size), size)
    return Precision(
        checked=sum(part.checked for _, part in parts),
        right=sum(part.right for _, part in parts),
        estimate=estimate,
        low=min(low, estimate),
        high=max(high, estimate),
        version=min(part.version for _, part in parts),
    )


def precision_table(found: dict[str, Precision], taxonomy: Taxonomy) -> pl.DataFrame:
    names = {category.id: category.name for category in taxonomy.categories}
    rows = [(c, names[c], p.checked, p.right, p.estimate, p.low, p.high) for c, p in found.items()]
    return pl.DataFrame(rows, TABLE, orient="row")


def _wilson(right: int, count: int) -> tuple[float, float]:
    from scipy.stats import binomtest

    low, high = binomtest(right, count).proportion_ci(method="wilson")
    return float(low), float(high)
