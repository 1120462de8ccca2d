"""From distinct explanations to a taxonomy, its labeller and their labels."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from hashlib import sha256
from importlib.metadata import version

import polars as pl

from misstep.embeddings.encoder import Encoder
from misstep.jobs.labelling import label_distinct, points_of
from misstep.jobs.runner import Runner
from misstep.jobs.sample import SAMPLE_ROWS, embed_sample
from misstep.llm import connect
from misstep.schema.arrays import Floats, group_means, unit
from misstep.schema.taxonomy import Category, Provenance, Settings, Taxonomy
from misstep.taxonomy.cascade import with_sketch
from misstep.taxonomy.catalogue import KindVectors
from misstep.taxonomy.centres import Centres, joined
from misstep.taxonomy.clustering import Clusters, find_clusters
from misstep.taxonomy.labeller import Labeller, as_bytes, owners_in
from misstep.taxonomy.layout import LAYOUT
from misstep.taxonomy.llm_naming import Consultant, judge_merges, rename
from misstep.taxonomy.naming import Draft, filed, name_clusters
from misstep.taxonomy.novelty import novel_clusters
from misstep.taxonomy.points import Points
from misstep.taxonomy.second_look import RARE_REACH, suspects
from misstep.taxonomy.trust import doubts, with_trust

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Discovery:
    taxonomy: Taxonomy  # not yet counted
    labeller: Labeller
    labels: pl.DataFrame  # of the distinct rows, with each `meaning` that was computed


def find_taxonomy(rows: pl.DataFrame, settings: Settings, runner: Runner) -> Discovery:
    """`rows` come from `distinct_rows`."""
    consultant = Consultant(connect(settings.llm)) if settings.llm else None
    encoder, meanings, lens, points = embed_sample(rows, settings.encoder, runner)
    clusters = runner.run(find_clusters, points, lens.kinds, settings.seed, settings.categories)
    drafts, centres = runner.run(
        name_categories,
        points,
        clusters,
        encoder,
        lens.kinds,
        consultant,
        wanted=settings.categories,
    )
    labeller = Labeller(encoder, lens, centres, owners_in(filed(drafts)))
    labeller = runner.run(with_sketch, labeller, points)
    known = as_bytes(meanings).extend_constant(None, len(rows) - len(meanings))
    labels = label_distinct(rows.with_columns(meaning=known), labeller, runner)

    if len(rows) > SAMPLE_ROWS and not settings.categories:
        log.info("Looking again at the rows that fit worst")
        rows = rows.with_columns(labels["meaning"])
        earlier = [draft.category for draft in drafts]
        pool = suspects(rows, labels, lens.kinds, {category.catalogue_kind for category in earlier})
        rare, labeller = grow(
            pool, labeller, earlier, settings.seed, consultant, runner, RARE_REACH
        )
        if rare:
            drafts, labels = drafts + rare, label_distinct(rows, labeller, runner)

    made = Provenance(
        settings=settings,
        misstep_version=version("misstep"),
        encoder=encoder.model,
        encoder_revision=encoder.revision,
        device=encoder.device,
        umap_layout=LAYOUT,
        rows_clustered=len(points),
        llm_calls=consultant.calls if consultant else 0,
        warnings=doubts(drafts, settings.categories) + (consultant.warnings if consultant else []),
    )
    content = made.model_dump_json().encode() + labeller.centres.centres.tobytes()
    taxonomy = Taxonomy(
        taxonomy_id=sha256(content).hexdigest()[:16], made=made, families=filed(drafts)
    )
    return Discovery(taxonomy, labeller, labels)


def grow(
    pool: pl.DataFrame,
    labeller: Labeller,
    earlier: Collection[Category],
    seed: int,
    consultant: Consultant | None,
    runner: Runner,
    reach: float = 1.0,
) -> tuple[list[Draft], Labeller]:
    """New categories among distinct rows that fit badly, and the labeller that has them too."""
    if pool.is_empty():
        return [], labeller
    points = runner.run(points_of, pool, labeller)
    known = {category.catalogue_kind for category in earlier}
    if not (clusters := runner.run(novel_clusters, points, labeller, known, seed)):
        return [], labeller
    drafts, centres = runner.run(
        name_categories,
        points,
        clusters,
        labeller.encoder,
        labeller.lens.kinds,
        consultant,
        earlier,
    )
    centres = replace(centres, cores=reach * centres.cores)
    owners = labeller.owners | owners_in(filed(drafts))
    return drafts, replace(labeller, centres=joined([labeller.centres, centres]), owners=owners)


def name_categories(
    points: Points,
    clusters: Clusters,
    encoder: Encoder,
    kinds: KindVectors,
    consultant: Consultant | None,
    earlier: Collection[Category] = (),
    *,
    wanted: int | None = None,
) -> tuple[list[Draft], Centres]:
    """An LLM may also merge categories, unless a number of them is `wanted`."""
    log.info("Naming %d categories", clusters.categories.max() + 1)
    drafts, centres = name_clusters(points, clusters, encoder, kinds, earlier)
    if consultant:
        tracked = bool(points.rows["family"].count())
        if not wanted:
            numbers = judge_merges(drafts, _meanings(points, clusters), tracked, consultant)
            if numbers.max() + 1 < len(drafts):
                clusters = replace(clusters, categories=numbers[clusters.categories])
                drafts, centres = name_clusters(points, clusters, encoder, kinds, earlier)
        drafts = rename(drafts, _meanings(points, clusters), tracked, consultant, earlier)
    return with_trust(drafts, points, clusters, kinds, wanted), centres


def _meanings(points: Points, clusters: Clusters) -> Floats:
    return unit(group_means(points.meanings, clusters.row_categories))
