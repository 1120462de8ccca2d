"""Which rows of an input came before, in a stored batch or in another input of the same call.

Equal content is not enough: blank rows and stock phrases recur, and many files number their rows
from 1. So a row is left out only on evidence that two files come from one source.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from misstep.corpus.tables import as_text
from misstep.schema.rows import SOURCE_FILE

ROW_ID = ("id", "model", "dataset", "step_number")  # an id may be a trace's, and shared by models
TEXTS = ("explanation", "step")
DISTINCTIVE = pl.col("left_out").is_null() & pl.col("explanation").is_unique()


@dataclass(frozen=True)
class Lot:
    """Rows that arrived together."""

    id: str
    files: Collection[str]  # the names of the files that held them
    fields: pl.DataFrame  # at least ROW_ID and TEXTS
    contents: Callable[[], pl.Series]  # of `row_contents`; a stored table is read only if need be


@dataclass(frozen=True)
class Repeats:
    certain: pl.Series  # for each row, whether it came before
    batches: list[str]  # the ids of the lots that hold such rows
    doubtful: pl.Series  # for each row, whether it may be a repeat or a correction

    @property
    def unclear(self) -> int:
        return int((self.doubtful & ~self.certain).sum())


def repeats_in(lot: Lot, earlier: Sequence[Lot]) -> Repeats:
    if not earlier:
        none = pl.repeat(False, len(lot.fields), eager=True)
        return Repeats(none, [], none)
    new = lot.fields.select(*ROW_ID, *TEXTS, distinctive=DISTINCTIVE, content=lot.contents())
    if new["id"].count():
        source = _sharing_ids(earlier, new)
    else:
        source = _grown_from([one for one in earlier if set(one.files) & set(lot.files)], new)
    texts = pl.concat(one.fields.select(TEXTS) for one in earlier)
    alike = _has_match(new, texts, TEXTS) & new["distinctive"]
    corrected = _has_match(new, source.drop_nulls("id"), ROW_ID)
    holders = source.filter(_among(source, new))["batch"].unique(maintain_order=True)
    return Repeats(_among(new, source), holders.to_list(), alike | corrected)


def repeats_in_turn(lots: Sequence[Lot]) -> Iterator[Repeats]:
    """Of each lot, as if they had arrived one after another."""
    held: list[tuple[Lot, set[int]]] = []
    seen: set[int] = set()
    for lot in lots:
        contents = lot.contents()
        distinctive = contents.filter(lot.fields.select(DISTINCTIVE).to_series())
        own = set(contents.to_list())
        # A folder may have a thousand files, so only those that share a row are compared.
        overlaps = not seen.isdisjoint(distinctive.to_list())
        found = repeats_in(lot, [one for one, its in held if overlaps and not its.isdisjoint(own)])
        kept = contents.filter(~found.certain)
        fresh = Lot(lot.id, lot.files, lot.fields.filter(~found.certain), kept.clone)
        held.append((fresh, set(kept.to_list())))
        seen |= own
        yield found


def _sharing_ids(earlier: Sequence[Lot], new: pl.DataFrame) -> pl.DataFrame:
    """The rows of the lots in which an id means the same row as in `new`."""
    trusted, agreeing = [_no_rows(new)], False
    for lot in (lot for lot in earlier if lot.fields["id"].count()):
        own = lot.fields.drop_nulls("id")
        shared = new.filter(_has_match(new, own, ROW_ID))
        same = _has_match(shared, own, (*ROW_ID, "explanation"))
        agree, differ = (same & shared["distinctive"]).sum(), (~same).sum()
        # An overlap of blank rows says nothing either way, so it follows the other lots.
        if agree > differ or (len(shared) and not differ):
            trusted.append(_rows_of(lot).drop_nulls("id"))
            agreeing |= bool(agree)
    return pl.concat(trusted) if agreeing else _no_rows(new)


def _grown_from(namesakes: Sequence[Lot], new: pl.DataFrame) -> pl.DataFrame:
    """With no ids, a file has grown if it holds every row that last came under its name."""
    held = _no_rows(new)
    for lot in reversed(namesakes):
        more = pl.concat([_rows_of(lot), held])
        if not _among(more, new).all():
            break
        held = more
    return held if (_among(new, held) & new["distinctive"]).any() else _no_rows(new)


def _rows_of(lot: Lot) -> pl.DataFrame:
    return lot.fields.select(*ROW_ID, content=lot.contents(), batch=pl.lit(lot.id))


def _no_rows(new: pl.DataFrame) -> pl.DataFrame:
    return new.clear().select(*ROW_ID, "content", batch=pl.lit(None, pl.String))


def row_contents(table: pl.DataFrame, fields: pl.DataFrame) -> pl.Series:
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
