"""Add a batch: label it, test it for drift, and grow the taxonomy if it must."""

import datetime
import logging
import os
from pathlib import Path

from misstep.corpus import Source, read_corpus
from misstep.corpus.sources import file_names
from misstep.curation.ingested import Ingested
from misstep.curation.ingestion import (
    ingest_corpus,
)
from misstep.curation.settings import overruled, settings_conflict
from misstep.runner import DIRECT, Runner
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns
from misstep.schema.taxonomy import ReportOptions, Settings
from misstep.store.folder import open_state, remembered_columns
from misstep.store.output_checks import check_free_for_batch

log = logging.getLogger(__name__)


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
    overruled(Settings(), seed, categories, encoder)  # reject bad options before reading
    state = open_state(folder)
    if conflict := settings_conflict(state, seed, categories, encoder):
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
