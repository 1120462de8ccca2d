"""Rows that fit badly are pooled across batches, and may become new categories."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from misstep.jobs.changes import next_version
from misstep.jobs.discovery import grow
from misstep.jobs.labelling import label_distinct, points_of
from misstep.jobs.relabelling import attracting, relabelled, with_corrections
from misstep.jobs.runner import Runner
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Action, Delivery, Proposal, Taxonomy
from misstep.store.arrays import pack, unpack
from misstep.store.files import keep, stored
from misstep.store.folder import every_field, keep_labeller, load_corrections, load_frame
from misstep.taxonomy import editing
from misstep.taxonomy.centres import Centres
from misstep.taxonomy.clustering import Clusters
from misstep.taxonomy.labeller import Labeller, as_bytes
from misstep.taxonomy.llm_naming import Consultant
from misstep.taxonomy.naming import name_clusters
from misstep.taxonomy.novelty import POOL_ROWS, worst_fitting
from misstep.taxonomy.points import KEY, distinct_rows
from misstep.taxonomy.seeding import centre_of, extended, text_rows

FOUNDING_ROWS = 1_000
LEAST_EXAMPLES = 3


def pooled(
    folder: Path, taxonomy: Taxonomy, rows: pl.DataFrame, labels: pl.DataFrame, labeller: Labeller
) -> pl.DataFrame:
    """The pool that `novel_clusters` takes, once a batch's distinct rows have joined it."""
    earlier = load_frame(folder, taxonomy.pool) if taxonomy.pool else _first_pool(folder, taxonomy)
    misfits = worst_fitting(rows.with_columns(labels["meaning"], founding=False, among=0), labels)
    since = pl.col("among") + pl.when("founding").then(0).otherwise(len(rows))
    pool = (
        pl.concat([earlier, misfits], how="diagonal_relaxed")
        .unique(KEY, keep="first", maintain_order=True)
        .join(load_corrections(folder, taxonomy), "explanation", "anti", maintain_order="left")
        .with_columns(among=since)
        .filter(
            pl.col("founding") | (pl.col("among").rank("ordinal").over("founding") <= POOL_ROWS)
        )
    )
    if pool.is_empty():
        return pool
    return pool.with_columns(meaning=as_bytes(points_of(pool, labeller).meanings))


def pool_without(folder: Path, taxonomy: Taxonomy, withdrawn: Delivery) -> str | None:
    if not taxonomy.pool:
        return None
    texts = load_frame(folder, withdrawn.fields).select("explanation")
    pool = load_frame(folder, taxonomy.pool).join(
        texts, "explanation", "anti", maintain_order="left"
    )
    return keep(folder, pool, "parquet")


def propose(
    folder: Path,
    taxonomy: Taxonomy,
    pool: pl.DataFrame,
    labeller: Labeller,
    consultant: Consultant | None,
    runner: Runner,
) -> tuple[list[Proposal], pl.DataFrame]:
    """New categories in the pool, and what is left of the pool without their rows."""
    drafts, grown = grow(
        pool,
        _with_settled(folder, taxonomy, labeller),
        taxonomy.every_category,
        taxonomy.made.settings.seed,
        consultant,
        runner,
    )
    if not drafts:
        return [], pool
    homes = label_distinct(pool, grown, runner)["category"]
    proposals = []
    for draft in drafts:
        category = draft.category
        own = grown.centres.take(
            np.isin(grown.centres.patterns, [p.id for p in category.sub_flags])
        )
        category.count = int((homes == category.id).sum())  # in the pool; more may follow
        centres = keep(folder, pack(own), "npz")
        proposals.append(Proposal(category=category, family=draft.family, centres=centres))
    return proposals, pool.filter(~homes.is_in([d.category.id for d in drafts]).fill_null(False))


def from_examples(
    folder: Path, taxonomy: Taxonomy, name: str, examples: Sequence[str], labeller: Labeller
) -> tuple[Proposal, str]:
    """A category around some explanations, and the corrections that hold them in it."""
    texts = [examples] if isinstance(examples, str) else examples
    rows = text_rows(filter(None, map(str.strip, texts)))
    if len(rows) < LEAST_EXAMPLES:
        raise MisstepError(
            f"A new category takes at least {LEAST_EXAMPLES} different examples, not {len(rows)}."
        )
    points = points_of(rows, labeller)
    alone = Clusters(centre_of(points, "", labeller), np.zeros(1, int), np.zeros(len(rows), int))
    (draft,), centres = name_clusters(points, alone, labeller.encoder, labeller.lens.kinds)
    category, (pattern,) = draft.category, draft.category.sub_flags
    editing.rename(taxonomy, category, name)
    editing.give_identity(category, taxonomy.every_category)
    pattern.id, pattern.name = f"{category.id}/examples", "Like the examples"
    category.definition = f"A fault that is a case of {category.name!r}, as the examples show."
    category.annotator_question = f"Is the step's fault a case of {category.name!r}?"
    file = keep(folder, pack(replace(centres, patterns=np.array([pattern.id]))), "npz")
    pins = rows.select("explanation", pattern=pl.lit(pattern.id))
    proposal = Proposal(category=category, family=draft.family, centres=file)
    return proposal, with_corrections(folder, taxonomy, pins)


def adopted(
    folder: Path,
    before: Taxonomy,
    proposals: Sequence[Proposal],
    labeller: Labeller,
    action: Action,
    runner: Runner,
    corrections: str | None = None,
) -> Taxonomy:
    """The next version, in which the proposals are categories and hold every row of their kind."""
    after, ids = before.model_copy(deep=True), [proposal.category.id for proposal in proposals]
    after.pending = [other for other in after.pending if other.category.id not in ids]
    after.corrections = corrections or after.corrections
    for proposal in proposals:
        category = proposal.category.model_copy(update={"edited": action != "grow"})
        after.family(proposal.family).categories.append(category)
        labeller = _with_proposal(folder, labeller, proposal)
    after.labeller = keep_labeller(folder, labeller)
    after = relabelled(folder, after, attracting(ids, labeller, runner))
    names = ", ".join(repr(proposal.category.name) for proposal in proposals)
    verb = {"grow": "Found", "approve": "Approved"}.get(action, "Added")
    return next_version(folder, before, after, action, f"{verb} {names}.", ids)


def _with_proposal(folder: Path, labeller: Labeller, proposal: Proposal) -> Labeller:
    centres = unpack(stored(folder, proposal.centres), Centres)
    return extended(labeller, centres, (proposal.category.id, proposal.family))


def _with_settled(folder: Path, taxonomy: Taxonomy, labeller: Labeller) -> Labeller:
    """What waits for approval, or was turned down, is not new."""
    for proposal in taxonomy.pending:
        labeller = _with_proposal(folder, labeller, proposal)
    for category in (retired.category for retired in taxonomy.retired if retired.rejected):
        points = points_of(text_rows(category.examples), labeller)
        centre = centre_of(points, category.id, labeller)
        labeller = extended(labeller, centre, (category.id, "inference"))
    return labeller


def _first_pool(folder: Path, taxonomy: Taxonomy) -> pl.DataFrame:
    """A sample of the rows so far. It is drawn once after `discover`, and once after a refit."""
    batches = taxonomy.batches
    rows = distinct_rows(every_field(folder, batches)) if batches else text_rows([])
    return rows.head(FOUNDING_ROWS).with_columns(founding=True, among=pl.len().cast(pl.Int64))
