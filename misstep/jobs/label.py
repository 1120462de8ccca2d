"""Label other rows with a taxonomy, leaving it unchanged."""

import logging
import os
from dataclasses import replace
from pathlib import Path

import polars as pl
from numpy.typing import ArrayLike

from misstep.blas import one_blas_thread
from misstep.corpus import Source, read_corpus
from misstep.curation.result import Result
from misstep.embeddings.encoder import encoder_name
from misstep.embeddings.user_embeddings import NEEDS_EMBEDDINGS, ReadySpace, with_ready
from misstep.embeddings.user_encoders import TextEncoder
from misstep.reports.options import check_options, overlaid
from misstep.runner import DIRECT, Runner
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns, Corpus
from misstep.schema.taxonomy import ReportOptions
from misstep.store.classifiers import load_classifier, load_corrections
from misstep.store.folder import TAXONOMY, open_taxonomy
from misstep.store.output_checks import check_free_for_labels
from misstep.store.outputs import write_outputs
from misstep.taxonomy.counting import with_counts
from misstep.taxonomy.labelling.classifier import Classifier
from misstep.taxonomy.labelling.corrections import corrected
from misstep.taxonomy.labelling.shards import label_distinct, labelled_batch
from misstep.taxonomy.points import distinct_rows

log = logging.getLogger(__name__)


@one_blas_thread()
def label(
    source: Source,
    taxonomy: str | os.PathLike[str] | Result,
    out: str | os.PathLike[str] | None = None,
    *,
    encoder: TextEncoder | None = None,
    embeddings: ArrayLike | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    report: ReportOptions | None = None,
    overwrite: bool = False,
    runner: Runner = DIRECT,
) -> Result:
    """Label rows with a taxonomy's folder, or with what `discover` returned.

    With `out`, write the labels and a report there. No LLM is ever called. An explanation that a
    person has put in a category stays in it. `encoder` and `embeddings` are for a taxonomy that
    was found with an object or with ready embeddings.
    """
    if isinstance(taxonomy, Result):
        found, classifier, corrections = (
            taxonomy.taxonomy,
            taxonomy.classifier,
            taxonomy.corrections,
        )
    else:
        home = Path(taxonomy).expanduser()
        home = home.parent if home.name == TAXONOMY else home
        found = open_taxonomy(home)
        classifier, corrections = load_classifier(home, found), load_corrections(home, found)
    folder, settings = None if out is None else Path(out).expanduser(), found.made.settings
    if encoder is not None and encoder_name(encoder) != found.made.encoder:
        raise MisstepError(
            f"The taxonomy was found with the encoder {found.made.encoder}, and `encoder` is "
            "another, or embeds differently now. Only that one can label."
        )
    if folder:
        check_free_for_labels(folder, overwrite)
    log.info("Reading")
    corpus = runner.run(
        read_corpus,
        source,
        columns or Columns(),
        encoding=encoding,
        sheet=sheet,
        remembered=settings.columns,
    )
    if report:
        check_options(report, corpus.table)
    rows = distinct_rows(corpus.fields)
    classifier = _with_embeddings(classifier, rows, corpus, embeddings)
    labelled = labelled_batch(corpus, rows, label_distinct(rows, classifier, runner), found.version)
    labels = corrected(corpus.fields, labelled.labels, corrections, classifier.owners)
    labelled = replace(labelled, labels=labels)
    # The folder's totals are those of its own rows.
    options = overlaid(settings.report.model_copy(update={"totals": []}), report)
    found = with_counts(found, labels)
    result = Result(
        found, folder, corpus.notes, labelled, classifier, options, corrections, is_own=False
    )
    if folder:
        log.info("Writing")
        runner.run(write_outputs, folder, labelled, result.report)
    return result


def _with_embeddings(
    classifier: Classifier, rows: pl.DataFrame, corpus: Corpus, embeddings: ArrayLike | None
) -> Classifier:
    if not isinstance(space := classifier.space, ReadySpace):
        if embeddings is not None:
            raise MisstepError("The taxonomy was found without `embeddings`, so it takes none.")
        return classifier
    if embeddings is None:
        raise MisstepError(NEEDS_EMBEDDINGS)
    rows = with_ready(rows, corpus.fields, embeddings)
    if rows.is_empty():
        return classifier
    return replace(classifier, space=space.holding(rows, classifier.encoder))
