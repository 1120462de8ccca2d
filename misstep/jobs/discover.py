"""The main job: find a taxonomy, label the input, write the report."""

import datetime
import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from misstep.corpus import Source, read_corpus
from misstep.corpus.given_texts import are_explanations
from misstep.corpus.tables import listed
from misstep.curation.result import Result
from misstep.curation.result import save_discovery as save_discovery
from misstep.embeddings.encoder import encoder_name
from misstep.embeddings.objects import TextEncoder
from misstep.embeddings.ready import with_ready
from misstep.reports.options import check_options
from misstep.runner import DIRECT, Runner
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns, Corpus
from misstep.schema.taxonomy import ReportOptions, Settings
from misstep.store.exports import drop_export
from misstep.store.folder import (
    keep_delivery,
    state_file,
    writing_to,
)
from misstep.store.history import keep_overwritten
from misstep.store.output_checks import check_free_for_taxonomy
from misstep.taxonomy.codebooks.reading import Codebook, Entry, read_codebook
from misstep.taxonomy.discovery import find_taxonomy
from misstep.taxonomy.labelling.shards import counted, labelled_batch
from misstep.taxonomy.points import distinct_rows
from misstep.taxonomy.restating import LEAST_RESTATED
from misstep.taxonomy.sample import check_scores_unneeded

log = logging.getLogger(__name__)

MOST_CATEGORIES = 100


def discover(
    source: Source,
    out: str | os.PathLike[str] | None = None,
    *,
    seed: int = 0,
    categories: int | None = None,
    codebook: Codebook | None = None,
    closed: bool = False,
    llm: str | None = None,
    restate: int | None = None,
    encoder: str | TextEncoder | None = None,
    embeddings: ArrayLike | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    report: ReportOptions | None = None,
    overwrite: bool = False,
    runner: Runner = DIRECT,
) -> Result:
    """Find the kinds of mistake in files, folders or data frames, and label every row.

    With `out`, write the taxonomy, the labels and the report there. Bad input raises
    `MisstepError`. No text leaves the machine unless `llm` names a model elsewhere.

    `encoder` may be any object with an `encode` method. Ready `embeddings`, one for each input row,
    decide which rows are grouped; such a taxonomy labels other rows only with theirs.

    A `codebook` gives categories to start from. Rows that fit none form others, unless `closed`.
    """
    if closed and codebook is None:
        raise MisstepError("--closed needs categories to keep to. Give them with --codebook.")
    if codebook is not None and embeddings is not None:
        raise MisstepError("A codebook's texts have no ready `embeddings`. Give `encoder` instead.")
    entries = [] if codebook is None else read_codebook(codebook)
    settings = Settings(
        seed=seed,
        categories=categories,
        codebook=("closed" if closed else "open") if entries else None,
        encoder=encoder_name(encoder),
        llm=llm,
        restate=restate,
        columns=columns or Columns(),
        encoding=encoding,
        sheet=sheet,
        report=report or ReportOptions(),
    )
    check_settings(settings)
    if restate and embeddings is not None:
        raise MisstepError("Give `restate` or `embeddings`: each decides which rows are grouped.")
    check_restating(restate, bool(llm))
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_free_for_taxonomy(folder, overwrite)
    log.info("Reading")
    corpus = runner.run(read_corpus, source, settings.columns, encoding=encoding, sheet=sheet)
    result = discover_in(corpus, settings, folder, runner, embeddings, entries)
    if folder:
        log.info("Writing")
        with writing_to(folder):
            check_free_for_taxonomy(folder, overwrite)  # another run may have finished meanwhile
            delivery = keep_delivery(folder, corpus, datetime.date.today(), file_names(source))
            result = _making_way(folder, result)
            runner.run(save_discovery, folder, result, [delivery])
            if result.taxonomy.overwrote:
                drop_export(folder)
    return result


def _making_way(folder: Path, result: Result) -> Result:
    """The result, with a record of what it is about to overwrite."""
    result.taxonomy.overwrote = keep_overwritten(folder)
    if result.taxonomy.overwrote:
        note = (
            f"This replaces the taxonomy in {folder}, and deletes its export. Its batches and "
            "every version stay in the store, and `misstep edit DIR undo` brings them back."
        )
    elif state_file(folder):
        note = f"The batches that waited in {folder} are not part of this taxonomy."
    else:
        return result
    return replace(result, notes=(*result.notes, note))


def check_settings(settings: Settings) -> None:
    if not 0 <= settings.seed < 2**31:
        raise MisstepError(f"--seed must be from 0 to {2**31 - 1}.")
    if settings.categories is not None and not 1 <= settings.categories <= MOST_CATEGORIES:
        raise MisstepError(f"--categories must be from 1 to {MOST_CATEGORIES}.")
    if settings.codebook and (settings.categories or settings.restate):
        raise MisstepError("With a codebook, neither --categories nor --restate can be used.")
    if settings.restate and settings.restate < LEAST_RESTATED:
        raise MisstepError(f"--restate must be at least {LEAST_RESTATED}, or 0 for none.")


def check_restating(restate: int | None, has_llm: bool) -> None:
    if restate and not has_llm:
        raise MisstepError("--restate needs an LLM. Name one with --llm.")


def overruled(
    settings: Settings,
    seed: int | None,
    categories: int | None,
    encoder: str | None,
    restate: int | None = None,
) -> Settings:
    """The settings with those of these options that were given, once they are found sound."""
    given = {"seed": seed, "categories": categories, "encoder": encoder, "restate": restate}
    kept = {name: value for name, value in given.items() if value is not None}
    check_settings(settings := Settings.model_validate(dict(settings) | kept))
    return settings


def discover_in(
    corpus: Corpus,
    settings: Settings,
    folder: Path | None,
    runner: Runner,
    embeddings: ArrayLike | None = None,
    codebook: Sequence[Entry] = (),
) -> Result:
    """Nothing is written."""
    check_options(settings.report, corpus.table)
    check_scores_unneeded(corpus)
    rows = distinct_rows(corpus.fields)
    if embeddings is not None:
        rows = with_ready(rows, corpus.fields, embeddings)
    found = find_taxonomy(rows, settings, runner, codebook=codebook)
    found.labels.drop_in_place("embedding")  # half a gigabyte, at a million rows
    labelled = labelled_batch(corpus, rows, found.labels, found.taxonomy.version)
    taxonomy = counted(found.taxonomy, labelled.labels)
    notes = (*corpus.notes, *taxonomy.made.warnings)
    if empty := [c.name for c in taxonomy.categories if c.edited and not c.count]:
        notes = (*notes, f"No row fits these of the codebook's categories: {listed(empty)}.")
    return Result(taxonomy, folder, notes, labelled, found.classifier, settings.report)


def file_names(source: Source) -> list[str]:
    """Without their folders, which are no business of whoever gets a copy of the taxonomy."""
    if are_explanations(source):
        return []
    items = source if isinstance(source, list | tuple) else [source]
    names = (Path(item).name for item in items if isinstance(item, str | os.PathLike))
    return [name.encode(errors="replace").decode() for name in names]
