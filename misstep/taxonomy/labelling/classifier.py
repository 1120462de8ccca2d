"""The one classifier. A row's label depends on that row and the taxonomy alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.features import FeatureSpace
from misstep.schema.arrays import Floats, Words, dot_products
from misstep.schema.rows import LABELS, NO_MISTAKE, FamilyId
from misstep.schema.taxonomy import Category, Family
from misstep.taxonomy.labelling.centroids import Centroids, joined, places_of
from misstep.taxonomy.labelling.lessons import NO_CLUSTER, CorrectionWeights
from misstep.taxonomy.points import Points

SHARPNESS = 10  # turns cosines into odds
NO_MISTAKE_COSINE = 0.5
NO_CATEGORY_MARGIN = (
    0.3  # until corrections raise it, "none" scores this far under the best cluster
)
LEAST_FIT, GOOD_FIT = 0.3, 0.8  # cosines of a row's embedding to a cluster's


class Owner(NamedTuple):
    """What a cluster's rows are labelled."""

    family: FamilyId
    category: str
    pattern: str | None


Owners = dict[str, Owner]  # by cluster


@dataclass(frozen=True)
class Classifier:
    encoder: Encoder
    space: FeatureSpace
    centroids: Centroids
    owners: Owners
    lessons: CorrectionWeights | None = None  # until a person corrects a row

    def extended(self, centroids: Centroids, owners: Owners) -> "Classifier":
        both = joined([self.centroids, centroids])
        return replace(self, centroids=both, owners=self.owners | owners)

    def among(self, categories: Sequence[str]) -> "Classifier":
        """One that knows only these categories."""
        owners = {id_: own for id_, own in self.owners.items() if own.category in categories}
        return replace(self, centroids=self.centroids.of(list(owners)), owners=owners)


def owners_of(category: Category, family: FamilyId) -> Owners:
    patterns = {pattern.id for pattern in category.sub_flags}
    return {
        id_: Owner(family, category.id, id_ if id_ in patterns else None)
        for id_ in category.clusters
    }


def owners_in(families: Sequence[Family]) -> Owners:
    parts = (owners_of(category, f.id) for f in families for category in f.categories)
    return {id_: owner for part in parts for id_, owner in part.items()}


def owner_table(owners: Owners) -> pl.DataFrame:
    schema = dict.fromkeys(("cluster", *Owner._fields), pl.String)
    return pl.DataFrame([(id_, *owner) for id_, owner in owners.items()], schema, orient="row")


def classify(points: Points, classifier: Classifier, within: Sequence[str] = ()) -> pl.DataFrame:
    """LABELS, in double precision and rounded, so that the size of a batch cannot tip a result.

    If `within` names categories, each row gets one of those. Any other may be its runner-up.
    """
    centroids, rows = classifier.centroids, np.arange(len(points))
    features, embeddings = points.features, points.embeddings
    owners = owner_table({id_: classifier.owners[id_] for id_ in centroids.ids.tolist()})
    categories, families = (owners[name].to_numpy().astype(str) for name in ("category", "family"))
    track = points.tracks[:, None]
    barred = (track != "") & (track != np.where(centroids.tracks == "", families, centroids.tracks))

    cosines = np.where(barred, -9, centroids.scores(features))
    scores, of_none = cosines, cosines.max(axis=1) - NO_CATEGORY_MARGIN
    fits = dot_products(embeddings, centroids.embeddings)
    if classifier.lessons:
        lessons = classifier.lessons.of([*centroids.ids.tolist(), NO_CLUSTER])
        learnt = dot_products(features, lessons.weights) + lessons.biases
        scores, of_none = scores + learnt[:, :-1], of_none + learnt[:, -1]
        fits = np.maximum(fits, dot_products(embeddings, lessons.embeddings[:-1]))
    offered = np.where(np.isin(categories, within), scores, -99) if within else scores
    cluster = offered.argmax(axis=1)
    ids, homes = np.unique(categories, return_inverse=True)  # numbers compare faster than names
    odds = np.exp(SHARPNESS * np.column_stack([scores[:, categories == c].max(1) for c in ids]))
    others = np.where(np.arange(len(ids)) == homes[cluster, None], 0, odds)
    fits[barred] = -1
    # A row that corrections drew away from its nearest centroid still fits as well as it did.
    own = (homes == homes[cluster, None]) | (homes == homes[cosines.argmax(axis=1), None])
    own_fit = np.where(own, fits, -1).max(axis=1)
    chance = (odds - others).max(axis=1) / odds.sum(axis=1)
    confidence = chance * np.clip(own_fit / GOOD_FIT, 0, 1)

    reason = no_mistake(points.rows, embeddings, classifier.encoder)
    misfit = (own_fit < LEAST_FIT) | barred[rows, cluster] | (of_none > scores.max(axis=1))
    if not within:
        reason = np.where((reason == "") & misfit, "fits_nothing", reason)
    runner_up = pl.Series(ids)[others.argmax(1)].set(pl.Series(others.max(1) < 1e-30), None)
    labels = owners.select(
        pl.all().gather(cluster), confidence=confidence.round(3), runner_up=runner_up
    )
    assigned = pl.Series(reason == "")
    x, y = places_of(features, centroids, cosines.argmax(axis=1)).T
    return (
        labels.select(pl.when(assigned).then(name).name.keep() for name in labels.columns)
        .with_columns(
            unassigned_reason=pl.Series(reason).set(assigned, None),
            evidence=points.rows["evidence"].set(pl.Series(np.isin(reason, NO_MISTAKE)), None),
            second_category=None,
            fit=own_fit.round(4),
            x=x,
            y=y,
        )
        .select(LABELS.names())
        .cast(LABELS)
    )


def no_mistake(rows: pl.DataFrame, embeddings: Floats, encoder: Encoder) -> Words:
    """For each row with its evidence, "no_diagnosis", "no_error", or "" if it states a mistake."""
    classes = encoder.classes
    # A tuned encoder judges a single sentence better than its words do.
    least_praise = 2 if classes else 1
    reasons = np.where(rows["praise"].to_numpy() >= least_praise, "no_error", "")
    if not classes:
        return reasons
    cosines = dot_products(embeddings, np.stack(list(classes.values())))
    nearest = np.array(list(classes))[cosines.argmax(axis=1)]
    clear = np.isin(nearest, NO_MISTAKE) & (cosines.max(axis=1) >= NO_MISTAKE_COSINE)
    return np.where(clear & (reasons == ""), nearest, reasons)


def clusters_within(
    points: Points, categories: Sequence[str | None], classifier: Classifier
) -> list[str]:
    """For each point, the cluster that suits it best within the category given for it."""
    ids = classifier.centroids.ids
    owners = np.array([classifier.owners[id_].category for id_ in ids])
    scores = classifier.centroids.scores(points.features)
    scores[np.array(categories)[:, None] != owners] = -9
    nearest: list[str] = ids[scores.argmax(axis=1)].tolist()
    return nearest
