"""Store a batch: label it, test it for drift, and add any new categories that it brings."""

import datetime
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import polars as pl

from misstep.blas import one_blas_thread
from misstep.curation.changes import next_version, recover, save
from misstep.curation.first_version import discover_in
from misstep.curation.growth import adopt_proposals, pool_without, pooled, propose
from misstep.curation.ingested import Ingested, drift_of
from misstep.curation.llm_choice import namer_for
from misstep.curation.result import save_discovery
from misstep.curation.settings import overruled, settings_conflict
from misstep.reports.options import check_options, overlaid
from misstep.runner import Runner
from misstep.schema.errors import TooFewRowsError
from misstep.schema.rows import Columns, Corpus
from misstep.schema.taxonomy import Delivery, ReportOptions, Settings, Taxonomy, Waiting
from misstep.store.arrivals import Duplicate, admit, insertion_point
from misstep.store.batches import (
    every_field,
    every_table,
    keep_delivery,
    keep_embeddings,
    keep_labels,
)
from misstep.store.classifiers import load_classifier, load_corrections
from misstep.store.files import keep
from misstep.store.folder import check_current, commit, open_state, writing_to
from misstep.taxonomy.counting import with_counts
from misstep.taxonomy.labelling.corrections import corrected
from misstep.taxonomy.labelling.shards import label_distinct, labelled_batch
from misstep.taxonomy.points import distinct_rows
from misstep.taxonomy.sample import refuse_if_threshold_needed

FOUNDING_ROWS = 15  # more than `discover` asks, as more rows are to come


@dataclass(frozen=True)
class _Request:
    folder: Path
    corpus: Corpus
    files: list[str]
    date: datetime.date | None
    replaces: Delivery | None
    llm: str | None
    runner: Runner


@one_blas_thread()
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

    refuse_if_threshold_needed(corpus)
    with writing_to(folder):
        if state := open_state(folder):
            check_current(folder, state)
        state = state or Waiting(id=corpus.batch, settings=Settings())
        if isinstance(state, Taxonomy):
            recover(folder, state)
        arrival = admit(folder, state, corpus, files, replaces, columns != Columns())
        if isinstance(arrival, Duplicate):
            request = _Request(folder, corpus, files, date, None, llm, runner)
            return replace(_result("duplicate", request, state, []), batch=arrival.batch)
        request = _Request(folder, arrival.corpus, files, date, arrival.replaces, llm, runner)
        if isinstance(state, Taxonomy):
            before = state.model_copy(deep=True)
            conflict = settings_conflict(
                state, seed, categories, encoder
            )  # a refit may have just run
            notes = [conflict] if conflict else []
            return _add_to_taxonomy(request, before, state, notes + remember(state.made.settings))
        state.settings = overruled(state.settings, seed, categories, encoder)
        return _discover_or_wait(request, state, remember(state.settings))


def _add_to_taxonomy(
    request: _Request, before: Taxonomy, taxonomy: Taxonomy, notes: list[str]
) -> Ingested:
    folder, corpus, runner = request.folder, request.corpus, request.runner
    settings = taxonomy.made.settings
    namer = namer_for(taxonomy.taxonomy_id, settings, request.llm, notes)
    place, delivery = _store_rows(request, taxonomy)
    classifier, rows = load_classifier(folder, taxonomy), distinct_rows(corpus.fields)
    found = label_distinct(rows, classifier, runner)
    labels = labelled_batch(corpus, rows, found, taxonomy.version).labels
    labels = corrected(corpus.fields, labels, load_corrections(folder, taxonomy), classifier.owners)

    if request.replaces:
        taxonomy.pool = pool_without(folder, taxonomy, request.replaces)
    pool = runner.run(pooled, folder, taxonomy, rows, found, classifier)
    batch = keep_labels(folder, delivery, corpus.fields, labels)
    # A new category takes its rows by these, and the student would not recognise them.
    read = [rows.with_columns(found["embedding"]), pool.join(rows, "explanation", "semi")]
    batch.embeddings = keep_embeddings(folder, pl.concat(read, how="diagonal_relaxed"))
    taxonomy.batches.insert(place, batch)
    if request.replaces:
        taxonomy = _record_replacement(folder, before, taxonomy, place, notes)
    else:
        taxonomy = with_counts(taxonomy, labels, add_to_existing=True)

    proposals, pool = propose(folder, taxonomy, pool, classifier, namer, runner)
    taxonomy.pool = keep(folder, pool, "parquet")
    if settings.approval:
        taxonomy.pending += proposals
    elif proposals:
        taxonomy = adopt_proposals(folder, taxonomy, proposals, classifier, "grow")
        taxonomy.history[-1].batch, taxonomy.history[-1].date = delivery.id, delivery.date
    drift = runner.run(drift_of, folder, taxonomy, place)
    runner.run(save, folder, taxonomy)

    ids = {proposal.category.id for proposal in proposals}
    return replace(
        _result("added", request, taxonomy, notes + (namer.warnings if namer else [])),
        drift=drift,
        new_categories=tuple(c for c in taxonomy.categories if c.id in ids),
        pending=tuple(p.category for p in taxonomy.pending if p.category.id in ids),
    )


def _record_replacement(
    folder: Path, before: Taxonomy, after: Taxonomy, place: int, notes: list[str]
) -> Taxonomy:
    """Record that a batch was replaced as a new version, so that `undo` can restore it."""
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


def _discover_or_wait(request: _Request, waiting: Waiting, notes: list[str]) -> Ingested:
    """Discover a taxonomy in the batches so far, or keep them until there are enough."""
    folder, runner = request.folder, request.runner
    namer = namer_for(waiting.id, waiting.settings, request.llm, notes)
    waiting.batches.insert(*_store_rows(request, waiting))
    corpus = Corpus(
        every_table(folder, waiting.batches),
        every_field(folder, waiting.batches),
        request.corpus.batch,
    )
    settings = waiting.settings if namer else waiting.settings.model_copy(update={"llm": None})
    result = None
    if corpus.fields["left_out"].null_count() >= FOUNDING_ROWS:
        with suppress(TooFewRowsError):
            result = discover_in(corpus, settings, folder, runner)
    if result is None:
        commit(folder, waiting)
        return _result("waiting", request, waiting, notes)
    ids = pl.concat(pl.repeat(batch.id, batch.rows, eager=True) for batch in waiting.batches)
    rows = replace(result.rows, labels=result.rows.labels.with_columns(batch=ids))
    result.taxonomy.replaced = waiting.replaced
    runner.run(save_discovery, folder, replace(result, rows=rows), waiting.batches)
    return _result("added", request, result.taxonomy, [*notes, *result.notes])


def _store_rows(request: _Request, state: Taxonomy | Waiting) -> tuple[int, Delivery]:
    place, date = insertion_point(state, request.corpus.batch, request.replaces)
    return place, keep_delivery(request.folder, request.corpus, request.date or date, request.files)


def _result(
    status: Literal["added", "duplicate", "waiting"],
    request: _Request,
    state: Taxonomy | Waiting,
    notes: list[str],
) -> Ingested:
    corpus, taxonomy = request.corpus, state if isinstance(state, Taxonomy) else None
    every_note = (*corpus.notes, *notes)
    return Ingested(status, request.folder, corpus.batch, len(corpus.fields), taxonomy, every_note)
