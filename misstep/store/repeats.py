"""Which rows of a new batch the folder holds already.

Equal content is not enough: blank rows and stock phrases recur, and many files number their rows
from 1. So a row is left out only on evidence that two files come from one source.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from misstep.corpus.tables import as_text
from misstep.schema.rows import SOURCE_FILE, Corpus
from misstep.schema.taxonomy import Delivery
from misstep.store.folder import load_frame

ROW_ID = ("id", "model", "dataset", "step_number")  # an id may be a trace's, and shared by models
TEXTS = ("explanation", "step")


@dataclass(frozen=True)
class Repeats:
    certain: pl.Series  # for each row, whether it is stored already
    batches: list[str]  # those that hold such rows
    unclear: int  # other rows that may be repeats or corrections


def find_repeats(
    folder: Path, batches: Sequence[Delivery], corpus: Corpus, files: Collection[str]
) -> Repeats:
    """`files` are the names of the files that the corpus came from."""
    distinctive = pl.col("left_out").is_null() & pl.col("explanation").is_unique()
    new = corpus.fields.select(*ROW_ID, *TEXTS, distinctive=distinctive).with_columns(
        content=_contents(corpus.table, corpus.fields)
    )
    # The inputs of one batch may overlap, but which rows came from which is not known here.
    twice = ~new["content"].is_first_distinct() & new["id"].is_not_null()
    twice &= corpus.fields["left_out"].is_null()
    if not batches:
        return Repeats(pl.repeat(False, len(new), eager=True), [], int(twice.sum()))
    stored = pl.concat(
        load_frame(folder, batch.fields).select(*ROW_ID, *TEXTS, batch=pl.lit(batch.id))
        for batch in batches
    )
    if new["id"].count():
        source = _sharing_ids(folder, batches, stored, new)
    else:
        namesakes = [batch for batch in batches if set(batch.files) & set(files)]
        source = _grown_from(folder, namesakes, new)
    certain = _among(new, source)
    alike = _has_match(new, stored, TEXTS) & new["distinctive"]
    corrected = _has_match(new, source.drop_nulls("id"), ROW_ID)
    holders = source.filter(_among(source, new))["batch"].unique(maintain_order=True)
    unclear = (alike | corrected | twice) & ~certain
    return Repeats(certain, holders.to_list(), int(unclear.sum()))


def _sharing_ids(
    folder: Path, batches: Sequence[Delivery], stored: pl.DataFrame, new: pl.DataFrame
) -> pl.DataFrame:
    """The rows of the batches in which an id means the same row as in `new`."""
    by_batch = stored.drop_nulls("id").partition_by("batch", as_dict=True)
    trusted, agreeing = [_no_rows(new)], False
    for batch in (batch for batch in batches if (batch.id,) in by_batch):
        own = by_batch[batch.id,]
        shared = new.filter(_has_match(new, own, ROW_ID))
        same = _has_match(shared, own, (*ROW_ID, "explanation"))
        agree, differ = (same & shared["distinctive"]).sum(), (~same).sum()
        # An overlap of blank rows says nothing either way, so it follows the other batches.
        if agree > differ or (len(shared) and not differ):
            trusted.append(_rows_of(folder, batch).drop_nulls("id"))
            agreeing |= bool(agree)
    return pl.concat(trusted) if agreeing else _no_rows(new)


def _grown_from(folder: Path, namesakes: Sequence[Delivery], new: pl.DataFrame) -> pl.DataFrame:
    """With no ids, a file has grown if it holds every row that last came under its name."""
    held = _no_rows(new)
    for batch in reversed(namesakes):
        more = pl.concat([_rows_of(folder, batch), held])
        if not _among(more, new).all():
            break
        held = more
    return held if (_among(new, held) & new["distinctive"]).any() else _no_rows(new)


def _rows_of(folder: Path, batch: Delivery) -> pl.DataFrame:
    fields = load_frame(folder, batch.fields)
    content = _contents(load_frame(folder, batch.table), fields)
    return fields.select(*ROW_ID, content=content, batch=pl.lit(batch.id))


def _no_rows(new: pl.DataFrame) -> pl.DataFrame:
    return new.clear().select(*ROW_ID, "content", batch=pl.lit(None, pl.String))


def _contents(table: pl.DataFrame, fields: pl.DataFrame) -> pl.Series:
    """A hash of each row's filled cells, and of the explanation that was read from them."""
    cells = [
        f"{name}\x1f" + as_text(table[name]) for name in sorted({*table.columns} - {SOURCE_FILE})
    ]
    text = pl.concat_str(*cells, fields["explanation"], separator="\x1e", ignore_nulls=True)
    return pl.select(text.hash()).to_series()


def _among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """Each of the `others` stands for one row of its content, and no more."""
    copy = pl.int_range(pl.len()).over("content")
    rows, others = (side.select("content", copy=copy) for side in (rows, others))
    return _has_match(rows, others, ("content", "copy"))


def _has_match(rows: pl.DataFrame, others: pl.DataFrame, on: Sequence[str]) -> pl.Series:
    keys = others.select(on).unique().with_columns(found=True)
    joined = rows.select(on).join(keys, on, "left", nulls_equal=True, maintain_order="left")
    return joined["found"].is_not_null()
