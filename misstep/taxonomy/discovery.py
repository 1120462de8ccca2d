"""From distinct explanations to a taxonomy, its classifier and their labels."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from importlib.metadata import version

import numpy as np
import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.features import FeatureSpace
from misstep.llm import connect
from misstep.runner import Runner
from misstep.schema.arrays import Floats, Ints, group_means
from misstep.schema.taxonomy import SHAKY, Category, Provenance, Settings, Taxonomy
from misstep.taxonomy.categories import draft_categories, naming_doubts
from misstep.taxonomy.clustering.clusters import cluster
from misstep.taxonomy.clustering.layout import LAYOUT, beside, lay_out
from misstep.taxonomy.clustering.new_categories import LEAST_ROWS
from misstep.taxonomy.clustering.stability import stabilities
from misstep.taxonomy.codebooks.reading import Entry
from misstep.taxonomy.codebooks.seeding import seeded_drafts, seeds_of, unclaimed
from misstep.taxonomy.drafts import Draft, filed
from misstep.taxonomy.labelling.centroids import joined
from misstep.taxonomy.labelling.classifier import Classifier, owners_in
from misstep.taxonomy.labelling.distilling import with_student
from misstep.taxonomy.labelling.shards import label_distinct, with_evidence_by_shard
from misstep.taxonomy.labelling.texts import points_of
from misstep.taxonomy.naming.llm_merging import judge_merges
from misstep.taxonomy.naming.llm_naming import LlmSession, name_new
from misstep.taxonomy.points import KEY, Points, points_afresh
from misstep.taxonomy.rare_categories import LIKE_CLASS, handicapped, rare_candidates, rare_clusters
from misstep.taxonomy.restating import extend_to_other_rows, restated_points
from misstep.taxonomy.sample import embed_sample

log = logging.getLogger(__name__)

RARE_SEARCH_ROWS = 100_000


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
    restater: LlmSession | None = None,
    codebook: Sequence[Entry] = (),
) -> Discovery:
    """`rows` come from `distinct_rows`. `restater` is an LLM for `--restate` alone."""
    namer = LlmSession(connect(settings.llm)) if settings.llm else None
    encoder, sample, space, points = embed_sample(rows, settings.encoder, runner)
    restated = None
    if settings.restate and (restater := restater or namer):
        restated = restated_points(points, settings.restate, encoder, space, restater)
    given, found = _first_drafts(
        points, restated, codebook, space, encoder, settings, namer, runner
    )
    drafts = given + found
    centroids = joined([draft.centroids for draft in drafts])
    classifier = Classifier(encoder, space, centroids, owners_in(filed(drafts)))

    searched, lookalikes = rows[len(sample) : RARE_SEARCH_ROWS], sample.clear()
    if len(searched) and settings.codebook != "closed" and not settings.categories:
        log.info("Looking for rare categories")
        searched = with_evidence_by_shard(searched, classifier, runner)
        unusual, lookalikes = runner.run(rare_candidates, points, searched, classifier)
        pool = pl.concat([unusual, lookalikes], how="diagonal")
        for draft in _rare_drafts(pool, points, classifier, drafts, settings.seed, namer, runner):
            classifier = classifier.extended(draft.centroids, draft.owners)
            drafts.append(draft)

    classifier = runner.run(with_student, classifier, sample, lookalikes, searched)
    searched = searched.join(
        lookalikes.select(*KEY, "embedding"), KEY, "left", nulls_equal=True, maintain_order="left"
    )
    parts = (sample, searched, rows[RARE_SEARCH_ROWS:])
    labels = [label_distinct(part, classifier, runner) for part in parts]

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


def _first_drafts(
    points: Points,
    restated: Points | None,
    codebook: Sequence[Entry],
    space: FeatureSpace,
    encoder: Encoder,
    settings: Settings,
    namer: LlmSession | None,
    runner: Runner,
) -> tuple[list[Draft], list[Draft]]:
    """The codebook's categories, and those that the sample's other rows form."""
    found = runner.run(find_clusters, restated or points, settings.seed, settings.categories)
    groups, places = found.clusters, found.places
    if restated:
        groups = extend_to_other_rows(groups, points)
        places = lay_out(points.features, settings.seed)
    given: list[Draft] = []
    closed = settings.codebook == "closed"
    if codebook:
        seeds = seeds_of(codebook, points, space, encoder)
        groups = unclaimed(seeds, points, groups)
        given = runner.run(seeded_drafts, seeds, points, groups < 0, places, encoder, closed)
    if closed or groups.max() < 0:
        return given, []
    earlier = [draft.category for draft in given]
    return given, runner.run(name_clusters, found, points, groups, places, encoder, namer, earlier)


def _rare_drafts(
    pool: pl.DataFrame,
    sample: Points,
    classifier: Classifier,
    drafts: list[Draft],
    seed: int,
    namer: LlmSession | None,
    runner: Runner,
) -> list[Draft]:
    earlier, choose = [draft.category for draft in drafts], partial(rare_clusters, sample=sample)
    # The pool has many small kinds, which would be merged if the number were left open.
    wanted = max(len(pool) // LIKE_CLASS, 2)
    if not (found := grow(pool, choose, classifier, earlier, seed, namer, runner, wanted)):
        return []
    points, known = points_of(pool, classifier), classifier.centroids
    return [replace(d, centroids=handicapped(d.centroids, points, sample, known)) for d in found]


def grow(
    pool: pl.DataFrame,
    choose: Callable[[Points, Ints], Ints],
    classifier: Classifier,
    earlier: Collection[Category],
    seed: int,
    namer: LlmSession | None,
    runner: Runner,
    wanted: int | None = None,
) -> list[Draft]:
    """New categories among distinct rows that fit badly. `choose` picks their clusters."""
    if len(pool) < LEAST_ROWS:
        return []
    points, encoder = runner.run(points_of, pool, classifier), classifier.encoder
    # A new kind has words of its own, which the taxonomy's feature space lacks.
    afresh = points_afresh(classifier.space, points.rows, points.embeddings, encoder)
    found = runner.run(find_clusters, afresh, seed, wanted)
    groups = choose(points, found.clusters)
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
    namer: LlmSession | None,
    earlier: Collection[Category] = (),
) -> list[Draft]:
    """A draft for each of the `groups` that were `found`, from the points as they are classified.

    An LLM may also merge categories, unless a number of them was asked for.
    """
    log.info("Naming the categories")
    drafts = draft_categories(points, groups, places, encoder, earlier)
    scores = stabilities(found.points, groups, found.seed, found.wanted)
    if namer:
        tracked = bool(points.rows["family"].count())
        if not found.wanted:
            numbers = judge_merges(drafts, tracked, namer)
            if numbers.max() + 1 < len(drafts):
                # Clustering again would part them again, so the score is that of the parts.
                row_scores, groups = scores[groups], np.where(groups < 0, -1, numbers[groups])
                scores = group_means(row_scores[:, None], groups)[:, 0]
                drafts = draft_categories(points, groups, places, encoder, earlier)
        drafts = name_new(drafts, namer, earlier)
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
