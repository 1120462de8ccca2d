"""Find a taxonomy's first version in a corpus. `discover` and a first `ingest` both do this."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from misstep.corpus.tables import listed
from misstep.curation.result import Result
from misstep.embeddings.user_embeddings import with_ready
from misstep.reports.options import check_options
from misstep.runner import Runner
from misstep.schema.rows import Corpus
from misstep.schema.taxonomy import Settings
from misstep.taxonomy.codebooks.reading import Entry
from misstep.taxonomy.counting import with_counts
from misstep.taxonomy.discovery import find_taxonomy
from misstep.taxonomy.labelling.corrections import NO_CORRECTIONS, corrected, standing
from misstep.taxonomy.labelling.learning import (
    WEAK_ROWS,
    corrections_for,
    example_rows,
    trained_on_corrections,
)
from misstep.taxonomy.labelling.shards import label_distinct, labelled_batch
from misstep.taxonomy.labelling.texts import points_of
from misstep.taxonomy.points import distinct_rows
from misstep.taxonomy.sample import refuse_if_threshold_needed


def discover_in(
    corpus: Corpus,
    settings: Settings,
    folder: Path | None,
    runner: Runner,
    embeddings: ArrayLike | None = None,
    codebook: Sequence[Entry] = (),
) -> Result:
    """Find the taxonomy and label the corpus, without writing anything."""
    check_options(settings.report, corpus.table)
    refuse_if_threshold_needed(corpus)
    rows = distinct_rows(corpus.fields)
    if embeddings is not None:
        rows = with_ready(rows, corpus.fields, embeddings)
    found = find_taxonomy(rows, settings, runner, codebook=codebook)
    classifier, labels, corrections = found.classifier, found.labels, NO_CORRECTIONS
    if len(examples := example_rows({entry.id: entry.examples for entry in codebook})):
        # A codebook's examples are the taxonomy's first corrections.
        rows = rows.with_columns(labels["embedding"])
        corrections = standing(corrections_for(examples, classifier), classifier.owners)
        classifier = trained_on_corrections(
            classifier, corrections, points_of(rows.head(WEAK_ROWS), classifier)
        )
        labels = label_distinct(rows, classifier, runner)
    embedded = rows.select("explanation", labels["embedding"]).drop_nulls()
    labelled = labelled_batch(corpus, rows, labels, found.taxonomy.version)
    labelled = replace(
        labelled, labels=corrected(corpus.fields, labelled.labels, corrections, classifier.owners)
    )
    taxonomy = with_counts(found.taxonomy, labelled.labels)
    notes = (*corpus.notes, *taxonomy.made.warnings)
    if empty := [c.name for c in taxonomy.categories if c.edited and not c.count]:
        notes = (*notes, f"No row fits these of the codebook's categories: {listed(empty)}.")
    return Result(
        taxonomy, folder, notes, labelled, classifier, settings.report, corrections, embedded
    )
