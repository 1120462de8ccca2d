"""How far a user can trust each category, with no gold labels."""

import numpy as np
import polars as pl

from misstep.schema.arrays import Bools, Ints
from misstep.schema.taxonomy import SHAKY
from misstep.taxonomy.catalogue import KindVectors
from misstep.taxonomy.clustering import Clusters
from misstep.taxonomy.grouping import group
from misstep.taxonomy.naming import Draft
from misstep.taxonomy.points import Points

RESAMPLES = 5
RESAMPLED_SHARE = 0.8
MOST_ROWS = 1_500


def with_trust(
    drafts: list[Draft], points: Points, clusters: Clusters, kinds: KindVectors, wanted: int | None
) -> list[Draft]:
    categories = clusters.row_categories
    return [
        drafts[number].updated(
            stability=round(stability, 2),
            dataset_tie=_dataset_tie(points.rows["dataset"], categories == number),
        )
        for number, stability in enumerate(_stability(points, categories, kinds, wanted))
    ]


def doubts(drafts: list[Draft], wanted: int | None) -> list[str]:
    found = []
    if wanted and wanted != len(drafts):
        found.append(f"The rows allow {len(drafts)} categories, not the {wanted} asked for.")
    doubtful = [d for d in drafts if d.mixed or (d.category.stability or 0) < SHAKY]
    if 2 * len(doubtful) > len(drafts):
        found.append(
            f"{len(doubtful)} of the {len(drafts)} categories are mixed, or change when the rows "
            "are resampled. Read their examples before you rely on them."
        )
    return found


def _stability(
    points: Points, categories: Ints, kinds: KindVectors, wanted: int | None
) -> list[float]:
    """Group random parts of the rows afresh, and take each category's best Jaccard overlap."""
    rng, count = np.random.default_rng(0), categories.max() + 1
    size = min(MOST_ROWS, int(RESAMPLED_SHARE * len(points)))
    overlaps, present = np.zeros(count), np.zeros(count)
    for _ in range(RESAMPLES):
        rows = rng.choice(len(points), size, replace=False)
        again = group(points.take(rows), kinds, wanted)
        ours = categories[rows] == np.arange(count)[:, None]
        theirs = again.categories[again.cores][:, None] == np.unique(again.categories)
        shared = ours.astype(float) @ theirs
        overlaps += (shared / (ours.sum(1)[:, None] + theirs.sum(0) - shared)).max(axis=1)
        present += ours.any(axis=1)
    return [float(mean) for mean in overlaps / np.maximum(present, 1)]


def _dataset_tie(datasets: pl.Series, inside: Bools) -> float | None:
    """How far the category's most over-represented dataset has gone towards holding all of it."""
    if datasets.drop_nulls().n_unique() < 2:
        return None
    codes = datasets.fill_null("").rank("dense").to_numpy() - 1
    overall = np.bincount(codes) / len(codes)
    own = np.bincount(codes[inside], minlength=len(overall)) / inside.sum()
    return round(float(((own - overall) / (1 - overall)).max()), 2)
