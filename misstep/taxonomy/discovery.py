"""From distinct explanations to a taxonomy, its classifier and their labels."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.llm import connect
from misstep.runner import Runner
from misstep.schema.arrays import Floats, Ints
from misstep.schema.taxonomy import SHAKY, Category, Provenance, Settings, Taxonomy
from misstep.taxonomy.categories import draft_categories, naming_doubts
from misstep.taxonomy.clustering.clusters import cluster
from misstep.taxonomy.clustering.layout import LAYOUT, beside, lay_out
from misstep.taxonomy.clustering.new_categories import LEAST_ROWS, new_clusters, worst_fitting
from misstep.taxonomy.clustering.stability import stabilities
from misstep.taxonomy.codebooks.reading import Entry
from misstep.taxonomy.codebooks.seeding import seeded_drafts, seeds_of, unclaimed
from misstep.taxonomy.drafts import Draft, filed
from misstep.taxonomy.labelling.centroids import joined
from misstep.taxonomy.labelling.classifier import Classifier, owners_in
from misstep.taxonomy.labelling.distilling import with_student
from misstep.taxonomy.labelling.shards import label_distinct
from misstep.taxonomy.labelling.texts import as_bytes, points_of
from misstep.taxonomy.naming.llm_merging import judge_merges
from misstep.taxonomy.naming.llm_naming import Namer, name_new
from misstep.taxonomy.points import KEY, Points, points_afresh
from misstep.taxonomy.restating import carried, restated_points
from misstep.taxonomy.sample import embed_sample

log = logging.getLogger(__name__)

# Rare categories are looked for in this many rows, so no more than these are ever labelled twice.
RARE_SEARCH_ROWS = 100_000
UNSURE_ROWS = 500  # that the encoder reads for that, beside those that it has read already


@dataclass(frozen=True)
class Discovery:
    taxonomy: Taxonomy  # not yet counted
    drafts: list[Draft]
    classifier: Classifier
    labels: pl.DataFrame  # of the distinct rows, with each `embedding` that was computed


@dataclass(frozen=True)
class Clustering:
    points: Points  # with the features that were clustered
    places: Floats
    clusters: Ints
    seed: int
    wanted: int | None


def find_clusters(points: Points, seed: int, wanted: int | None = None) -> Clustering:
    log.info("Clustering %s rows", f"{len(points):,}")
    places = lay_out(points.features, seed)
    return Clustering(points, places, cluster(points, places, wanted), seed, wanted)


def find_taxonomy(
    rows: pl.DataFrame,
    settings: Settings,
    runner: Runner,
    restater: Namer | None = None,
    codebook: Sequence[Entry] = (),
) -> Discovery:
    """`rows` come from `distinct_rows`. A `restater` restates them, but names nothing."""
    namer = Namer(connect(settings.llm)) if settings.llm else None
    encoder, sample, space, points = embed_sample(rows, settings.encoder, runner)
    restated = None
    if settings.restate and (restater := restater or namer):
        restated = restated_points(points, settings.restate, encoder, space, restater)
    found = runner.run(find_clusters, restated or points, settings.seed, settings.categories)
    groups, places = found.clusters, found.places
    if restated:
        groups, places = carried(groups, points), lay_out(points.features, settings.seed)
    drafts: list[Draft] = []
    if codebook:
        seeds = seeds_of(codebook, points, space, encoder)
        groups = unclaimed(seeds, points, groups)
        drafts = runner.run(seeded_drafts, seeds, points, groups < 0, places, encoder)
    may_grow, given = settings.codebook != "closed", [draft.category for draft in drafts]
    if may_grow and groups.max() >= 0:
        drafts += runner.run(name_clusters, found, points, groups, places, encoder, namer, given)
    centroids = joined([draft.centroids for draft in drafts])
    classifier = Classifier(encoder, space, centroids, owners_in(filed(drafts)))
    classifier = runner.run(with_student, classifier, sample)
    parts = [sample, rows[len(sample) : RARE_SEARCH_ROWS], rows[RARE_SEARCH_ROWS:]]
    labels = [label_distinct(part, classifier, runner) for part in parts[:2]]

    if len(rows) > len(sample) and may_grow and not settings.categories:
        log.info("Looking for rare categories")
        pool = rare_candidates(rows[:RARE_SEARCH_ROWS], pl.concat(labels), classifier)
        earlier = [draft.category for draft in drafts]
        if rare := grow(pool, None, classifier, earlier, settings.seed, namer, runner):
            for draft in rare:
                classifier = classifier.extended(draft.centroids, draft.owners)
            unseen = pool.join(sample, KEY, "anti", nulls_equal=True, maintain_order="left")
            classifier = runner.run(with_student, classifier, sample, unseen)
            parts[1] = parts[1].with_columns(labels[1]["embedding"])
            drafts, labels = drafts + rare, []
    labels += [label_distinct(part, classifier, runner) for part in parts[len(labels) :]]

    made = Provenance(
        settings=settings,
        misstep_version=version("misstep"),
        encoder=encoder.model,
        encoder_revision=encoder.revision,
        device=encoder.device,
        umap_layout=LAYOUT,
        rows_clustered=len(points),
        llm_calls=namer.calls if namer else 0,
        warnings=_doubts(drafts[len(given) :], settings.categories)
        + (namer.warnings if namer else []),
    )
    content = made.model_dump_json().encode() + classifier.centroids.fine.tobytes()
    taxonomy = Taxonomy(
        taxonomy_id=sha256(content).hexdigest()[:16], made=made, families=filed(drafts)
    )
    return Discovery(taxonomy, drafts, classifier, pl.concat(labels))


def rare_candidates(
    rows: pl.DataFrame, labels: pl.DataFrame, classifier: Classifier
) -> pl.DataFrame:
    """The rows that fit worst, with their `embedding`. Few of them are new to the encoder."""
    unread = pl.col("embedding").is_null()
    unsure = pl.col("confidence").rank("ordinal").over(unread) <= UNSURE_ROWS
    fits = labels.select("evidence", fit=pl.when(~unread | unsure).then("fit"))
    pool = worst_fitting(rows.with_columns(labels["embedding"]), fits)
    if pool.is_empty():
        return pool
    return pool.with_columns(embedding=as_bytes(points_of(pool, classifier).embeddings))


def grow(
    pool: pl.DataFrame,
    founding: pl.DataFrame | None,
    classifier: Classifier,
    earlier: Collection[Category],
    seed: int,
    namer: Namer | None,
    runner: Runner,
) -> list[Draft]:
    """New categories among distinct rows that fit badly. See `new_clusters` for `founding`."""
    if len(pool) < LEAST_ROWS:
        return []
    points, encoder = runner.run(points_of, pool, classifier), classifier.encoder
    # A new kind has words of its own, which the taxonomy's feature space lacks.
    afresh = points_afresh(classifier.space, points.rows, points.embeddings, encoder)
    found = runner.run(find_clusters, afresh, seed)
    before = None if founding is None or founding.is_empty() else points_of(founding, classifier)
    groups = new_clusters(points, found.clusters, classifier.centroids, before)
    if groups.max() < 0:
        return []
    places = beside(found.places, classifier.centroids.places)
    return runner.run(name_clusters, found, points, groups, places, encoder, namer, earlier)


def name_clusters(
    found: Clustering,
    points: Points,
    groups: Ints,
    places: Floats,
    encoder: Encoder,
    namer: Namer | None,
    earlier: Collection[Category] = (),
) -> list[Draft]:
    """A draft for each of the `groups` that were `found`, from the points as they are classified.

    An LLM may also merge categories, unless a number of them was asked for.
    """
    log.info("Naming %d categories", groups.max() + 1)
    drafts = draft_categories(points, groups, places, encoder, earlier)
    if namer:
        tracked = bool(points.rows["family"].count())
        if not found.wanted:
            numbers = judge_merges(drafts, tracked, namer)
            if numbers.max() + 1 < len(drafts):
                groups = np.where(groups < 0, -1, numbers[groups])
                drafts = draft_categories(points, groups, places, encoder, earlier)
        drafts = name_new(drafts, namer, earlier)
    scores = stabilities(found.points, groups, found.seed, found.wanted)
    for draft, score in zip(drafts, scores.tolist(), strict=True):
        draft.category.stability = round(score, 2)
    return drafts


def _doubts(drafts: list[Draft], wanted: int | None) -> list[str]:
    found = []
    if wanted and wanted != len(drafts):
        found.append(f"The rows allow {len(drafts)} categories, not the {wanted} asked for.")
    shaky = [draft for draft in drafts if (draft.category.stability or 0) < SHAKY]
    if 2 * len(shaky) > len(drafts):
        found.append(
            f"{len(shaky)} of the {len(drafts)} categories change when the rows are resampled. "
            "Read their examples before you rely on them."
        )
    return found + naming_doubts(drafts)
