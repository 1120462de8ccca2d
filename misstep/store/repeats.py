"""Which rows of a new batch the folder holds already."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from misstep.corpus.repeats import ROW_ID, TEXTS, Repeats, RowGroup, repeats_in, row_contents
from misstep.schema.rows import Corpus
from misstep.schema.taxonomy import Delivery
from misstep.store.batches import load_frame


def find_repeats(
    folder: Path, batches: Sequence[Delivery], corpus: Corpus, files: Collection[str]
) -> Repeats:
    """`files` are the names of the files that the corpus came from."""
    fields, contents = corpus.fields, row_contents(corpus.table, corpus.fields)
    group = RowGroup(corpus.batch, files, fields, contents.clone)
    found = repeats_in(group, [_stored(folder, batch) for batch in batches])
    # A row that one file holds twice may be meant so.
    twice = ~contents.is_first_distinct() & fields["id"].is_not_null()
    return replace(found, doubtful=found.doubtful | (twice & fields["left_out"].is_null()))


def _stored(folder: Path, batch: Delivery) -> RowGroup:
    fields = load_frame(folder, batch.fields).select(*ROW_ID, *TEXTS)
    return RowGroup(
        batch.id, batch.files, fields, lambda: row_contents(load_frame(folder, batch.table), fields)
    )
