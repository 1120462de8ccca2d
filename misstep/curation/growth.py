"""Rows that fit badly are pooled across batches, and may become new categories."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import polars as pl

from misstep.curation.changes import next_version
from misstep.curation.relabelling import relabel_from_stored, store_new_labels
from misstep.runner import Runner
from misstep.schema.taxonomy import Action, Delivery, Proposal, Taxonomy
from misstep.store.arrays import pack, unpack
from misstep.store.batches import every_field, load_frame, load_pool
from misstep.store.classifiers import keep_classifier, load_corrections
from misstep.store.files import keep, stored
from misstep.taxonomy.clustering.new_categories import POOL_ROWS, new_clusters, worst_fitting
from misstep.taxonomy.discovery import grow
from misstep.taxonomy.drafts import Draft
from misstep.taxonomy.labelling.centroids import Centroids, centroid_of
from misstep.taxonomy.labelling.classifier import Classifier, Owner, classify, owners_of
from misstep.taxonomy.labelling.texts import as_bytes, points_of
from misstep.taxonomy.naming.llm_naming import LlmSession
from misstep.taxonomy.points import KEY, distinct_rows, text_rows

FOUNDING_ROWS = 1_000


def pooled(
    folder: Path,
    taxonomy: Taxonomy,
    rows: pl.DataFrame,
    labels: pl.DataFrame,
    classifier: Classifier,
) -> pl.DataFrame:
    """The pool that `propose` takes, once a batch's distinct rows have joined it.

    `founding` marks a random sample of the rows at discovery, which is the baseline. For the other
    rows, `among` is the number of rows that have arrived from that row's batch on.
    """
    if taxonomy.made.settings.codebook == "closed":
        return text_rows([])
    earlier = load_pool(folder, taxonomy.pool) if taxonomy.pool else _first_pool(folder, taxonomy)
    misfits = worst_fitting(rows.with_columns(labels["embedding"], founding=False, among=0), labels)
    since = pl.col("among") + pl.when("founding").then(0).otherwise(len(rows))
    pool = (
        pl.concat([earlier, misfits], how="diagonal_relaxed")
        .unique(KEY, keep="first", maintain_order=True)
        .join(load_corrections(folder, taxonomy), "explanation", "anti", maintain_order="left")
        .with_columns(among=since)
        .select(*rows.columns, "embedding", "founding", "among")
        .filter(
            pl.col("founding") | (pl.col("among").rank("ordinal").over("founding") <= POOL_ROWS)
        )
    )
    if pool.is_empty():
        return pool
    points = points_of(pool, classifier)  # its evidence and embeddings serve every later step
    return points.rows.with_columns(embedding=as_bytes(points.embeddings))


def pool_without(folder: Path, taxonomy: Taxonomy, withdrawn: Delivery) -> str | None:
    if not taxonomy.pool:
        return None
    texts = load_frame(folder, withdrawn.fields).select("explanation")
    pool = load_pool(folder, taxonomy.pool).join(
        texts, "explanation", "anti", maintain_order="left"
    )
    return keep(folder, pool, "parquet")


def propose(
    folder: Path,
    taxonomy: Taxonomy,
    pool: pl.DataFrame,
    classifier: Classifier,
    namer: LlmSession | None,
    runner: Runner,
) -> tuple[list[Proposal], pl.DataFrame]:
    """New categories in the pool, and what is left of the pool without their rows."""
    if pool.is_empty():
        return [], pool
    classifier = _with_decided(folder, taxonomy, classifier)
    later, founding = pool.filter(founding=False), pool.filter("founding")
    seed, earlier = taxonomy.made.settings.seed, taxonomy.every_category
    before = None if founding.is_empty() else points_of(founding, classifier)
    choose = partial(new_clusters, known=classifier.centroids, founding=before)
    if not (drafts := grow(later, choose, classifier, earlier, seed, namer, runner)):
        return [], pool
    for draft in drafts:
        classifier = classifier.extended(draft.centroids, draft.owners)
    homes = classify(points_of(pool, classifier), classifier)["category"]
    for category in (draft.category for draft in drafts):
        category.count = int((homes == category.id).sum())  # in the pool; more may follow
    taken = homes.is_in([draft.category.id for draft in drafts]).fill_null(False)
    return [_proposal(folder, draft) for draft in drafts], pool.filter(~taken)


def _proposal(folder: Path, draft: Draft) -> Proposal:
    centres = keep(folder, pack(draft.centroids), "npz")
    return Proposal(category=draft.category, family=draft.family, centres=centres)


def adopt_proposals(
    folder: Path,
    before: Taxonomy,
    proposals: Sequence[Proposal],
    classifier: Classifier,
    action: Action,
) -> Taxonomy:
    """The next version, in which the proposals are categories and hold every row of their kind."""
    after, ids = before.model_copy(deep=True), [proposal.category.id for proposal in proposals]
    after.pending = [other for other in after.pending if other.category.id not in ids]
    new = classifier
    for proposal in proposals:
        category = proposal.category.model_copy(update={"edited": action != "grow"}, deep=True)
        after.family(proposal.family).categories.append(category)
        new = _with_proposal(folder, new, proposal)
    after.labeller = keep_classifier(folder, new)
    after = store_new_labels(folder, after, relabel_from_stored(folder, classifier, new))
    names = ", ".join(repr(proposal.category.name) for proposal in proposals)
    verb = "Found" if action == "grow" else "Approved"
    return next_version(folder, before, after, action, f"{verb} {names}.", ids, ids)


def _with_proposal(folder: Path, classifier: Classifier, proposal: Proposal) -> Classifier:
    centroids = unpack(stored(folder, proposal.centres), Centroids)
    return classifier.extended(centroids, owners_of(proposal.category, proposal.family))


def _with_decided(folder: Path, taxonomy: Taxonomy, classifier: Classifier) -> Classifier:
    """Add the pending and rejected categories, so that they are not proposed again."""
    for proposal in taxonomy.pending:
        classifier = _with_proposal(folder, classifier, proposal)
    for category in (r.category for r in taxonomy.retired if r.rejected and r.category.examples):
        points = points_of(text_rows(category.examples), classifier)
        centroid = centroid_of(points, category.id, classifier.centroids)
        owner = Owner("inference", category.id, None)
        classifier = classifier.extended(centroid, {category.id: owner})
    return classifier


def _first_pool(folder: Path, taxonomy: Taxonomy) -> pl.DataFrame:
    """A sample of the rows so far. It is drawn once after `discover`, and once after a refit."""
    batches = taxonomy.batches
    rows = distinct_rows(every_field(folder, batches)) if batches else text_rows([])
    return rows.head(FOUNDING_ROWS).with_columns(founding=True, among=pl.len().cast(pl.Int64))
