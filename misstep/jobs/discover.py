"""The main job: find a taxonomy, label the input, write the report."""

import datetime
import logging
import os
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from misstep.blas import one_blas_thread
from misstep.corpus import Source, read_corpus
from misstep.corpus.sources import file_names
from misstep.curation.first_version import discover_in
from misstep.curation.result import Result, save_discovery
from misstep.curation.settings import check_restating, check_settings
from misstep.embeddings.encoder import encoder_name
from misstep.embeddings.user_encoders import TextEncoder
from misstep.runner import DIRECT, Runner
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns
from misstep.schema.taxonomy import ReportOptions, Settings
from misstep.store.batches import keep_delivery
from misstep.store.exports import drop_export
from misstep.store.folder import state_file, writing_to
from misstep.store.history import keep_overwritten
from misstep.store.output_checks import check_free_for_taxonomy
from misstep.taxonomy.codebooks.reading import Codebook, read_codebook

log = logging.getLogger(__name__)


@one_blas_thread()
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
