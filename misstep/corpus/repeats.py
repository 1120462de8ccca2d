"""Find the rows of an input that a stored batch, or another input, already has.

Equal content is not enough: blank rows and stock phrases recur, and many files number their rows
from 1. So a row counts as a repeat only if the two files also appear to come from one source.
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
class RowGroup:
    """The rows of one input or one stored batch."""

    id: str
    files: Collection[str]  # the names of the files that held them
    fields: pl.DataFrame  # includes ROW_ID and TEXTS
    contents: Callable[[], pl.Series]  # `row_contents`, deferred to avoid reading stored tables


@dataclass(frozen=True)
class Repeats:
    certain: pl.Series  # for each row, whether it came before
    batches: list[str]  # the ids of the groups that hold such rows
    doubtful: pl.Series  # for each row, whether it may be a repeat or a correction

    @property
    def unclear(self) -> int:
        return int((self.doubtful & ~self.certain).sum())


def repeats_in(group: RowGroup, earlier: Sequence[RowGroup]) -> Repeats:
    if not earlier:
        none = pl.repeat(False, len(group.fields), eager=True)
        return Repeats(none, [], none)
    new = group.fields.select(*ROW_ID, *TEXTS, distinctive=DISTINCTIVE, content=group.contents())
    if new["id"].count():
        source = _rows_from_same_source(earlier, new)
    else:
        source = _rows_before_growth(
            [one for one in earlier if set(one.files) & set(group.files)], new
        )
    texts = pl.concat(one.fields.select(TEXTS) for one in earlier)
    alike = _has_match(new, texts, TEXTS) & new["distinctive"]
    corrected = _has_match(new, source.drop_nulls("id"), ROW_ID)
    holders = source.filter(_is_among(source, new))["batch"].unique(maintain_order=True)
    return Repeats(_is_among(new, source), holders.to_list(), alike | corrected)


def repeats_in_turn(groups: Sequence[RowGroup]) -> Iterator[Repeats]:
    """The repeats in each group, as if the groups had arrived one after another."""
    held: list[tuple[RowGroup, set[int]]] = []
    seen: set[int] = set()
    for group in groups:
        contents = group.contents()
        distinctive = contents.filter(group.fields.select(DISTINCTIVE).to_series())
        own = set(contents.to_list())
        # A folder may have a thousand files, so only those that share a row are compared.
        overlaps = not seen.isdisjoint(distinctive.to_list())
        found = repeats_in(
            group, [one for one, its in held if overlaps and not its.isdisjoint(own)]
        )
        kept = contents.filter(~found.certain)
        fresh = RowGroup(group.id, group.files, group.fields.filter(~found.certain), kept.clone)
        held.append((fresh, set(kept.to_list())))
        seen |= own
        yield found


def _rows_from_same_source(earlier: Sequence[RowGroup], new: pl.DataFrame) -> pl.DataFrame:
    """The rows of the earlier groups whose shared ids mostly have the same explanations."""
    trusted, agreeing = [_no_rows(new)], False
    for group in (group for group in earlier if group.fields["id"].count()):
        own = group.fields.drop_nulls("id")
        shared = new.filter(_has_match(new, own, ROW_ID))
        same = _has_match(shared, own, (*ROW_ID, "explanation"))
        agree, differ = (same & shared["distinctive"]).sum(), (~same).sum()
        # An overlap of only blank rows is trusted only if another group really agrees.
        if agree > differ or (len(shared) and not differ):
            trusted.append(_identities(group).drop_nulls("id"))
            agreeing |= bool(agree)
    return pl.concat(trusted) if agreeing else _no_rows(new)


def _rows_before_growth(same_name: Sequence[RowGroup], new: pl.DataFrame) -> pl.DataFrame:
    """For a file with no ids: the latest rows under its name, if it still has them all."""
    held = _no_rows(new)
    for group in reversed(same_name):
        more = pl.concat([_identities(group), held])
        if not _is_among(more, new).all():
            break
        held = more
    return held if (_is_among(new, held) & new["distinctive"]).any() else _no_rows(new)


def _identities(group: RowGroup) -> pl.DataFrame:
    return group.fields.select(*ROW_ID, content=group.contents(), batch=pl.lit(group.id))


def _no_rows(new: pl.DataFrame) -> pl.DataFrame:
    return new.clear().select(*ROW_ID, "content", batch=pl.lit(None, pl.String))


def row_contents(table: pl.DataFrame, fields: pl.DataFrame) -> pl.Series:
    """A hash of each row's filled cells, and of the explanation that was read from them."""
    cells = [
        f"{name}\x1f" + as_text(table[name]) for name in sorted({*table.columns} - {SOURCE_FILE})
    ]
    text = pl.concat_str(*cells, fields["explanation"], separator="\x1e", ignore_nulls=True)
    return pl.select(text.hash()).to_series()


def _is_among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """Match rows to `others` one to one by content, so that an extra copy is not a repeat."""
    copy = pl.int_range(pl.len()).over("content")
    rows, others = (side.select("content", copy=copy) for side in (rows, others))
    return _has_match(rows, others, ("content", "copy"))


def _has_match(rows: pl.DataFrame, others: pl.DataFrame, on: Sequence[str]) -> pl.Series:
    keys = others.select(on).unique().with_columns(found=True)
    joined = rows.select(on).join(keys, on, "left", nulls_equal=True, maintain_order="left")
    return joined["found"].is_not_null()
