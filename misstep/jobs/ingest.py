"""Add a batch: label it, test it for drift, and grow the taxonomy if it must."""

import datetime
import logging
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import polars as pl

from misstep.corpus import Source, read_corpus
from misstep.curation.changes import next_version, recover, save
from misstep.curation.growth import adopted, pool_without, pooled, propose
from misstep.curation.llm_choice import namer_for
from misstep.embeddings.encoder import BASE_MODELS
from misstep.jobs.discover import discover_in, file_names, overruled, save_discovery
from misstep.reports.drift import Drift, find_drift
from misstep.reports.options import check_options, overlaid
from misstep.runner import DIRECT, Runner
from misstep.schema.errors import MisstepError, TooFewRowsError
from misstep.schema.rows import Columns, Corpus
from misstep.schema.taxonomy import Category, Delivery, ReportOptions, Settings, Taxonomy, Waiting
from misstep.store.arrivals import Duplicate, admit, make_room
from misstep.store.files import keep
from misstep.store.folder import (
    check_current,
    commit,
    every_field,
    every_table,
    keep_delivery,
    keep_labels,
    load_classifier,
    load_corrections,
    load_frame,
    open_state,
    remembered_columns,
    writing_to,
)
from misstep.store.output_checks import check_free_for_batch
from misstep.taxonomy.labelling.corrections import corrected
from misstep.taxonomy.labelling.shards import counted, label_distinct, labelled_batch
from misstep.taxonomy.points import distinct_rows
from misstep.taxonomy.sample import check_scores_unneeded

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ingested:
    """What became of a batch."""

    # A "waiting" batch is stored, but there are too few rows for a taxonomy as yet.
    status: Literal["added", "duplicate", "waiting"]
    folder: Path
    batch: str  # its id
    rows: int
    taxonomy: Taxonomy | None = field(repr=False)  # counted over every batch; None until found
    notes: tuple[str, ...]
    drift: Drift | None = field(default=None, repr=False)  # None with nothing to compare
    new_categories: tuple[Category, ...] = ()  # none for the batch that founds the taxonomy
    pending: tuple[Category, ...] = ()  # found in this batch, and waiting for approval


@dataclass(frozen=True)
class _Request:
    folder: Path
    corpus: Corpus
    files: list[str]
    date: datetime.date | None
    replaces: Delivery | None
    llm: str | None
    runner: Runner


def ingest(
    source: Source,
    into: str | os.PathLike[str],
    *,
    date: datetime.date | None = None,
    replaces: str | None = None,
    approval: bool | None = None,
    llm: str | None = None,
    seed: int | None = None,
    categories: int | None = None,
    encoder: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    report: ReportOptions | None = None,
    runner: Runner = DIRECT,
) -> Ingested:
    """Add files, folders or data frames to a taxonomy's folder, as one batch.

    `replaces` is the id or file name of an earlier batch that this one corrects. With `approval`,
    new categories wait for `edit(into).approve`. The folder remembers `approval`, `llm`, `columns`
    and `report`. Once it has a taxonomy, only `refit` changes `seed`, `categories` or `encoder`.
    """
    folder = Path(into).expanduser()
    check_free_for_batch(folder)
    overruled(Settings(), seed, categories, encoder)  # a bad option is refused before the work
    state = open_state(folder)
    if conflict := fit_conflict(state, seed, categories, encoder):
        raise MisstepError(conflict)
    log.info("Reading")
    columns, remembered = columns or Columns(), remembered_columns(state)
    corpus = runner.run(
        read_corpus, source, columns, encoding=encoding, sheet=sheet, remembered=remembered
    )
    return ingest_corpus(
        corpus,
        file_names(source),
        folder,
        date=date.date() if isinstance(date, datetime.datetime) else date,
        replaces=replaces,
        approval=approval,
        llm=llm,
        seed=seed,
        categories=categories,
        encoder=encoder,
        columns=columns,
        report=report,
        runner=runner,
    )


def fit_conflict(
    state: Taxonomy | Waiting | None, seed: int | None, categories: int | None, encoder: str | None
) -> str | None:
    """What to tell a user who asks for other settings than the taxonomy was found with."""
    if not isinstance(state, Taxonomy):
        return None
    made = state.made
    own_encoder = (name for name, (model, _) in BASE_MODELS.items() if model == made.encoder)
    options = {
        "seed": (seed, made.settings.seed),
        "categories": (categories, made.settings.categories),
        "encoder": (encoder, made.settings.encoder or next(own_encoder, None)),
    }
    asked = " ".join(
        f"--{name} {given}" for name, (given, used) in options.items() if given not in (None, used)
    )
    if not asked:
        return None
    return (
        f"The taxonomy was not found with {asked}, and a batch cannot change that. "
        f"Run `misstep refit DIR {asked}` first, or leave it out."
    )


def ingest_corpus(
    corpus: Corpus,
    files: list[str],
    folder: Path,
    *,
    date: datetime.date | None,
    replaces: str | None = None,
    approval: bool | None,
    llm: str | None,
    seed: int | None,
    categories: int | None,
    encoder: str | None,
    columns: Columns,
    report: ReportOptions | None = None,
    runner: Runner,
) -> Ingested:
    """`ingest`, for rows that have been read from `files` with `columns`."""

    def remember(settings: Settings) -> list[str]:
        settings.approval = settings.approval if approval is None else approval
        settings.columns = columns.over(settings.columns)
        outdated = bool(settings.report.totals) and not (report and report.totals)
        settings.report = overlaid(settings.report.model_copy(update={"totals": []}), report)
        if report:
            check_options(settings.report, corpus.table)
        return ["The totals were those of the earlier rows, so rates are left out."] * outdated

    check_scores_unneeded(corpus)
    with writing_to(folder):
        if state := open_state(folder):
            check_current(folder, state)
        state = state or Waiting(id=corpus.batch, settings=Settings())
        if isinstance(state, Taxonomy):
            recover(folder, state)
        arrival = admit(folder, state, corpus, files, replaces, columns != Columns())
        if isinstance(arrival, Duplicate):
            request = _Request(folder, corpus, files, date, None, llm, runner)
            return replace(_outcome("duplicate", request, state, []), batch=arrival.batch)
        request = _Request(folder, arrival.corpus, files, date, arrival.replaces, llm, runner)
        if isinstance(state, Taxonomy):
            before = state.model_copy(deep=True)
            conflict = fit_conflict(state, seed, categories, encoder)  # as after a refit meanwhile
            notes = [conflict] if conflict else []
            return _add(request, before, state, notes + remember(state.made.settings))
        state.settings = overruled(state.settings, seed, categories, encoder)
        return _found(request, state, remember(state.settings))


def _add(request: _Request, before: Taxonomy, taxonomy: Taxonomy, notes: list[str]) -> Ingested:
    folder, corpus, runner = request.folder, request.corpus, request.runner
    settings = taxonomy.made.settings
    namer = namer_for(taxonomy.taxonomy_id, settings, request.llm, notes)
    place, delivery = _deliver(request, taxonomy)
    classifier, rows = load_classifier(folder, taxonomy), distinct_rows(corpus.fields)
    found = label_distinct(rows, classifier, runner)
    labels = labelled_batch(corpus, rows, found, taxonomy.version).labels
    labels = corrected(corpus.fields, labels, load_corrections(folder, taxonomy), classifier.owners)

    if request.replaces:
        taxonomy.pool = pool_without(folder, taxonomy, request.replaces)
    pool = runner.run(pooled, folder, taxonomy, rows, found, classifier)
    taxonomy.batches.insert(place, keep_labels(folder, delivery, corpus.fields, labels))
    if request.replaces:
        taxonomy = _replacement(folder, before, taxonomy, place, notes)
    else:
        taxonomy = counted(taxonomy, labels, onward=True)

    proposals, pool = propose(folder, taxonomy, pool, classifier, namer, runner)
    taxonomy.pool = keep(folder, pool, "parquet")
    if settings.approval:
        taxonomy.pending += proposals
    elif proposals:
        taxonomy = adopted(folder, taxonomy, proposals, classifier, "grow", runner)
        taxonomy.history[-1].batch, taxonomy.history[-1].date = delivery.id, delivery.date
    drift = runner.run(drift_of, folder, taxonomy, place)
    runner.run(save, folder, taxonomy)

    ids = {proposal.category.id for proposal in proposals}
    return replace(
        _outcome("added", request, taxonomy, notes + (namer.warnings if namer else [])),
        drift=drift,
        new_categories=tuple(c for c in taxonomy.categories if c.id in ids),
        pending=tuple(p.category for p in taxonomy.pending if p.category.id in ids),
    )


def _replacement(
    folder: Path, before: Taxonomy, after: Taxonomy, place: int, notes: list[str]
) -> Taxonomy:
    """Rows leave only in a version of their own, which `undo` can take back."""
    old, new = before.batches[place], after.batches[place]
    summary = (
        f"Read batch {new.id} again."
        if old.id == new.id
        else f"Replaced batch {old.id} ({old.rows:,} rows) with {new.id} ({new.rows:,} rows)."
    )
    notes.append(f"{summary} `misstep edit DIR undo` takes that back.")
    if place == 0:
        notes.append("The categories came from the earlier rows. `misstep refit` finds them anew.")
    after = next_version(folder, before, after, "replace", summary, [])
    after.history[-1].batch, after.history[-1].withdrawn = new.id, old.id
    return after


def drift_of(folder: Path, taxonomy: Taxonomy, place: int) -> Drift | None:
    batches = taxonomy.batches[: place + 1]
    *earlier, own = (load_frame(folder, batch.counts) for batch in batches if batch.counts)
    return find_drift(own, earlier) if earlier else None


def recalled(folder: Path, batch: str | None, brought: list[str]) -> Ingested | None:
    """The outcome of a batch that the taxonomy has, given the categories that it `brought`."""
    state = open_state(folder)
    if not isinstance(state, Taxonomy) or batch not in (ids := [b.id for b in state.batches]):
        return None
    own = state.batches[place := ids.index(batch)]
    return replace(
        Ingested("added", folder, own.id, own.rows, state, ()),
        drift=drift_of(folder, state, place),
        new_categories=tuple(c for c in state.categories if c.id in brought),
        pending=tuple(p.category for p in state.pending if p.category.id in brought),
    )


def _found(request: _Request, waiting: Waiting, notes: list[str]) -> Ingested:
    """Discover a taxonomy in the batches so far, or keep them until there are enough."""
    folder, runner = request.folder, request.runner
    namer = namer_for(waiting.id, waiting.settings, request.llm, notes)
    waiting.batches.insert(*_deliver(request, waiting))
    corpus = Corpus(
        every_table(folder, waiting.batches),
        every_field(folder, waiting.batches),
        request.corpus.batch,
    )
    settings = waiting.settings if namer else waiting.settings.model_copy(update={"llm": None})
    try:
        result = discover_in(corpus, settings, folder, runner)
    except TooFewRowsError:
        commit(folder, waiting)
        return _outcome("waiting", request, waiting, notes)
    ids = pl.concat(pl.repeat(batch.id, batch.rows, eager=True) for batch in waiting.batches)
    rows = replace(result.rows, labels=result.rows.labels.with_columns(batch=ids))
    result.taxonomy.replaced = waiting.replaced
    runner.run(save_discovery, folder, replace(result, rows=rows), waiting.batches)
    return _outcome("added", request, result.taxonomy, [*notes, *result.notes])


def _deliver(request: _Request, state: Taxonomy | Waiting) -> tuple[int, Delivery]:
    place, date = make_room(state, request.corpus.batch, request.replaces)
    return place, keep_delivery(request.folder, request.corpus, request.date or date, request.files)


def _outcome(
    status: Literal["added", "duplicate", "waiting"],
    request: _Request,
    state: Taxonomy | Waiting,
    notes: list[str],
) -> Ingested:
    corpus, taxonomy = request.corpus, state if isinstance(state, Taxonomy) else None
    every_note = (*corpus.notes, *notes)
    return Ingested(status, request.folder, corpus.batch, len(corpus.fields), taxonomy, every_note)
