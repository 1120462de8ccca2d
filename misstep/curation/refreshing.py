"""After rows have moved, bring what describes each category up to date."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import polars as pl

from misstep.curation.stored_points import sample_points
from misstep.schema.arrays import Bools, Ints, group_means, jaccard, unit
from misstep.schema.taxonomy import Category, Pattern, Taxonomy
from misstep.store.batches import every_field
from misstep.store.classifiers import load_classifier
from misstep.taxonomy.categories import EXAMPLES, PATTERN_EXAMPLES
from misstep.taxonomy.clustering.stability import dataset_tie
from misstep.taxonomy.naming.examples import typical
from misstep.taxonomy.naming.keywords import KEYWORDS
from misstep.taxonomy.points import Points

SAME_ROWS = 0.8  # with a lower Jaccard overlap of old and new rows, a category is measured again
RESAMPLES = 5


def refresh(
    folder: Path,
    after: Taxonomy,
    labels: pl.DataFrame,
    moves: pl.DataFrame,
    clustered: Collection[str],
) -> None:
    """Update the examples and measures in `after`, given each row's `old` and `new` category."""
    if moves["old"].equals(moves["new"]) and not clustered:
        return
    points = sample_points(folder, after, load_classifier(folder, after))
    labels = labels.select("category", "cluster", every_field(folder, after.batches)["explanation"])
    quoted = [text for c in after.categories for p in _with_patterns(c) for text in p.examples]
    labels = labels.filter(pl.col("explanation").is_in(quoted))
    for category in after.categories:
        _replace_examples(category, "category", EXAMPLES, labels, points)
        for pattern in category.sub_flags:
            _replace_examples(pattern, "cluster", PATTERN_EXAMPLES, labels, points)
        old, new = (moves[side].eq_missing(category.id).to_numpy() for side in ("old", "new"))
        if (old != new).any() and _overlap(old, new) < SAME_ROWS:
            after.precision = category.precision = None
            if category.id not in clustered:
                _measure_again(category, points)


def _replace_examples(
    group: Category | Pattern, column: str, count: int, labels: pl.DataFrame, points: Points
) -> None:
    """Typical rows take the place of examples that have left the group."""
    gone = set(labels["explanation"]) - set(labels.filter(**{column: group.id})["explanation"])
    kept = [text for text in group.examples if text not in gone]
    if len(kept) < count and len(own := points.take(_inside(points, column, group.id))):
        kept = list(dict.fromkeys([*kept, *typical(own, 2 * count)]))[:count]
    group.examples = kept


def _measure_again(category: Category, points: Points) -> None:
    if not (inside := _inside(points, "category", category.id)).any():
        return
    category.stability = _stability(points, inside)
    category.dataset_tie = dataset_tie(points.rows["dataset"], inside)
    texts = points.rows["evidence"].str.to_lowercase()
    offered = [word for group in _with_patterns(category) for word in group.keywords]
    found = {word: texts.str.contains(word, literal=True).to_numpy() for word in offered}
    telling = [word for word, has in found.items() if has[inside].mean() >= has.mean() > 0]
    category.keywords = telling[:KEYWORDS]


def _stability(points: Points, inside: Bools) -> float:
    """How well centroids fitted on half of the rows find a category's rows in the other half.

    Clustering again, as discovery does, would not reproduce a category that a person edited.
    """
    clusters: Ints = points.rows["cluster"].fill_null("").rank("dense").to_numpy().astype(int) - 1
    rng, found, wanted = np.random.default_rng(0), [], []
    for _ in range(RESAMPLES):
        seen = rng.permutation(len(points)) % 2 == 0
        centroids = unit(group_means(points.features[seen], clusters[seen]))
        nearest = (points.features[~seen] @ centroids.T).argmax(axis=1)
        found.append(np.isin(nearest, clusters[inside]))
        wanted.append(inside[~seen])
    return round(_overlap(np.concatenate(found), np.concatenate(wanted)), 2)


def _overlap(one: Bools, other: Bools) -> float:
    counts = np.array([(one & other).sum(), one.sum(), other.sum()], np.int64)
    return float(jaccard(*counts))


def _with_patterns(category: Category) -> list[Category | Pattern]:
    return [category, *category.sub_flags]


def _inside(points: Points, column: str, id_: str) -> Bools:
    return points.rows[column].eq_missing(id_).to_numpy()
