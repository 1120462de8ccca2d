"""From a codebook's entries to categories: each starts at its own texts, and moves to the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.features import FeatureSpace
from misstep.schema.arrays import Bools, Floats, Ints, group_means, renumbered, unit
from misstep.schema.rows import FamilyId
from misstep.schema.taxonomy import Category
from misstep.taxonomy.categories import draft_categories
from misstep.taxonomy.codebooks.reading import Entry
from misstep.taxonomy.drafts import Draft, add_cluster, filed_under, slug
from misstep.taxonomy.editing import describe_as, redefine
from misstep.taxonomy.labelling.centroids import (
    Centroids,
    centroid_of,
    fit_centroids,
    joined,
    places_of,
)
from misstep.taxonomy.labelling.classifier import Classifier
from misstep.taxonomy.labelling.texts import with_evidence
from misstep.taxonomy.naming.catalogue import catalogue
from misstep.taxonomy.naming.kind_embeddings import nearest_families
from misstep.taxonomy.points import Points, points_in, text_rows

WORDING_WEIGHT = 2  # the name, definition and cues together count as this many examples
LEAST_COSINE = 0.2  # a cluster whose cosine to every seed is lower fits none of them
ROUNDS, ROWS_WEIGHT = 3, 4  # the weight of the mean of a seed's rows, where the seed has 1
FEW_ROWS = 3  # that weight is halved if it has only this many rows
NEAREST_ROWS = 10
SPELLING_WEIGHT, LEAST_LIKENESS = 2, 0.5


@dataclass(frozen=True)
class Seed:
    category: Category  # as yet with no clusters
    family: FamilyId
    texts: Points
    direction: Floats


def seeds_of(
    entries: Sequence[Entry], points: Points, space: FeatureSpace, encoder: Encoder
) -> list[Seed]:
    """In the feature space of the corpus, whose rows are the `points`."""
    seeds = []
    for colour, entry in enumerate(entries):
        category = category_from(entry, colour)
        kind = catalogue().get(category.catalogue_kind or "")
        known = [kind.definition, *kind.cues] if kind else []
        wording = [entry.name.replace("_", " "), entry.definition, *known]
        rows = text_rows(filter(None, wording + entry.examples))
        rows = with_evidence(rows, space.boilerplate, encoder)
        texts = points_in(space, rows, encoder.embed(rows["evidence"].to_list()), encoder)
        examples, words = (
            texts.features[rows["explanation"].is_in(part).to_numpy()].sum(axis=0)
            for part in (entry.examples, wording)
        )
        direction = unit(examples + WORDING_WEIGHT * unit(words))
        family = entry.family or _likely_family(category, texts, direction, points, encoder)
        seeds.append(Seed(category, family, texts, direction))
    return seeds


def unclaimed(seeds: Sequence[Seed], points: Points, clusters: Ints) -> Ints:
    """The clusters that fit no seed, numbered afresh, and -1 for the other rows."""
    cosines = unit(group_means(points.features, clusters)) @ _directions(seeds).T
    best = np.where(_allowed(seeds, points), cosines[clusters], -1).max(axis=1)
    return renumbered(np.where(best < LEAST_COSINE, clusters, -1))


def seeded_drafts(
    seeds: Sequence[Seed],
    points: Points,
    free: Bools,
    places: Floats,
    encoder: Encoder,
    closed: bool,
) -> list[Draft]:
    """A draft for every seed, even one that draws none of the `free` rows.

    In a closed codebook no other category competes, so all rows help to set the directions. The
    clusters are still made of `free` rows alone, so that a row far from those fits nothing.
    """
    directions = start = _directions(seeds)
    for _ in range(ROUNDS):
        nearest = _nearest(directions, seeds, points, free | closed)
        directions = _moved(start, nearest == np.arange(len(seeds))[:, None], points)
    homes = _nearest(directions, seeds, points, free)
    numbers = dict.fromkeys(homes[homes >= 0].tolist())  # in the order that `renumbered` gives
    drafts = draft_categories(points, renumbered(homes), places, encoder) if numbers else []
    of_rows = dict(zip(numbers, drafts, strict=True))
    whole_map = fit_centroids(points, np.zeros(len(points), np.int64), places)
    return [
        _draft(seed, directions[number], of_rows.get(number), whole_map)
        for number, seed in enumerate(seeds)
    ]


def added_draft(seed: Seed, points: Points, known: Classifier) -> Draft:
    """A draft for one seed that competes for the rows with the `known` categories."""
    # A definition is less like any row than a centroid is, so it first moves to its nearest rows.
    # It moves only once: in further rounds it would drift to the rows that fit nothing else.
    likeness = np.where(_allowed([seed], points)[:, 0], _likeness(seed, points), 0)
    cut = np.sort(likeness)[-max(NEAREST_ROWS, len(seed.texts)) :][0]
    direction = _moved(seed.direction, likeness >= max(cut, LEAST_LIKENESS), points)
    to_beat = known.centroids.scores(points.features).max(axis=1)
    members = (points.features @ direction > to_beat) & (likeness >= LEAST_LIKENESS)
    places, of_rows = places_of(points.features, known.centroids), None
    if members.any():
        (of_rows,) = draft_categories(points, np.where(members, 0, -1), places, known.encoder)
    return _draft(seed, direction, of_rows, known.centroids)


def _likeness(seed: Seed, points: Points) -> Floats:
    """The features lack rare words, which may be a definition's point, so spelling counts too."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    tf_idf = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), sublinear_tf=True)
    rows = tf_idf.fit_transform(points.rows["evidence"])
    shared = rows @ tf_idf.transform([" ".join(seed.texts.rows["evidence"])]).toarray()[0]
    return np.asarray(points.features @ seed.direction + SPELLING_WEIGHT * shared, np.float32)


def _moved(start: Floats, members: Bools, points: Points) -> Floats:
    """Each seed's direction, drawn towards the mean of its rows."""
    means = members @ points.features / (members.sum(axis=-1, keepdims=True) + FEW_ROWS)
    return unit(start + ROWS_WEIGHT * means)


def _draft(seed: Seed, direction: Floats, of_rows: Draft | None, whole_map: Centroids) -> Draft:
    """Its own texts are one more cluster, so rows like them fit even if there are none so far."""
    category, parts, samples = seed.category, [], {}
    if of_rows:
        for field in ("keywords", "examples", "dataset_tie"):
            setattr(category, field, getattr(of_rows.category, field))
        filed = filed_under(category, of_rows)
        parts, samples = [filed.centroids], filed.samples
    own = centroid_of(seed.texts, add_cluster(category, None), parts[0] if parts else whole_map)
    centroids = joined([*parts, own])
    count = len(centroids.ids)
    centroids = replace(centroids.directed(direction), tracks=np.full(count, ""))
    return Draft(category, seed.family, centroids, samples)


def _kind_of(entry: Entry) -> str | None:
    by_name = {slug(kind.name): id_ for id_, kind in catalogue().items()}
    ids = (entry.id, slug(entry.name), by_name.get(slug(entry.name)))
    return next((id_ for id_ in ids if id_ in catalogue()), None)


def category_from(entry: Entry, colour: int = 0) -> Category:
    """A missing definition or question comes from the catalogue, or else from the name."""
    kind_id = _kind_of(entry)
    category = Category(
        id=entry.id,
        name=entry.name,
        definition="",
        annotator_question="",
        keywords=[],
        examples=[],
        colour=colour,
        sub_flags=[],
        named_by="person",
        catalogue_kind=kind_id,
        severity=entry.severity,
        remedy=entry.remedy or None,
    )
    describe_as(category, repr(entry.name), from_rows=False)
    if kind_id and not entry.definition:
        redefine(category, catalogue()[kind_id].definition, catalogue()[kind_id].question)
    redefine(category, entry.definition or None, entry.question or None)
    return category


def _likely_family(
    category: Category, texts: Points, direction: Floats, points: Points, encoder: Encoder
) -> FamilyId:
    """If the input has tracks, that of its nearest rows, since only one track's rows can join."""
    nearest = np.argsort(-(points.features @ direction), kind="stable")[:NEAREST_ROWS]
    votes = points.rows["family"].gather(nearest).drop_nulls()
    if votes.is_empty():
        if category.catalogue_kind:
            return catalogue()[category.catalogue_kind].family
        votes = pl.Series(nearest_families(texts.embeddings, encoder))
    return "grounding" if 2 * (votes == "grounding").sum() > len(votes) else "inference"


def _directions(seeds: Sequence[Seed]) -> Floats:
    return np.stack([seed.direction for seed in seeds])


def _allowed(seeds: Sequence[Seed], points: Points) -> Bools:
    tracks = points.tracks[:, None]
    return np.asarray((tracks == "") | (tracks == np.array([seed.family for seed in seeds])))


def _nearest(directions: Floats, seeds: Sequence[Seed], points: Points, free: Bools) -> Ints:
    cosines = np.where(_allowed(seeds, points), points.features @ directions.T, -np.inf)
    return np.where(free & np.isfinite(cosines.max(axis=1)), cosines.argmax(axis=1), -1)
