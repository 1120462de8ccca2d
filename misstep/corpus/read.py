"""Any input in, one corpus out."""

import math

import polars as pl

from misstep.corpus.columns import landmarks, named_columns, score_columns
from misstep.corpus.fields import read_fields
from misstep.corpus.furniture import furniture
from misstep.corpus.hashing import content_sum, short_hash
from misstep.corpus.sources import Source, filled_tables
from misstep.corpus.tables import RawTable, ReadOptions, blaming, listed, stack
from misstep.corpus.traces import spread_steps
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns, Corpus


def read_corpus(
    source: Source,
    columns: Columns = Columns(),  # noqa: B008 (frozen)
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    remembered: Columns = Columns(),  # noqa: B008
) -> Corpus:
    """Read files, folders or data frames as one batch. Bad input raises `MisstepError`.

    A `remembered` name is used where `columns` gives none, and may be absent from the input.
    """
    _check_one_verdict(columns)
    required, columns = columns, columns.over(remembered)
    options = ReadOptions(landmarks(columns), encoding, sheet)
    notes: list[str] = []
    raws = filled_tables(source, options, notes)
    spread = []
    for raw in raws:
        with blaming(raw.origin):
            spread.append(spread_steps(_rows_of(raw, notes), options.landmarks))
    tables = [table for table, _ in spread]
    if all(table.is_empty() for table in tables):
        raise MisstepError(f"{', '.join(raw.origin for raw in raws)}: there are no rows.")
    _check_named_columns_exist(tables, required, bool(columns.score))

    sums: list[int] = []
    all_fields, unused_scores = [], []
    for raw, (table, nesting) in zip(raws, spread, strict=True):
        remarks = list(raw.notes)
        with blaming(raw.origin):
            fields, scores = read_fields(table, columns, nesting, remarks)
        unused_scores += scores
        total = content_sum(raw.frame)
        if copies := sums.count(total):
            remarks.append("an earlier input has the same rows, so they are counted again.")
        sums.append(total)
        # Trace ids often start again in each file and batch.
        all_fields.append(
            fields.with_columns(trace=f"{short_hash(total + copies)}/" + fields["trace"])
        )
        notes += [f"{raw.origin}: {remark}" for remark in remarks]
    batch, unused = short_hash(sum(sums)), tuple(dict.fromkeys(unused_scores))
    return Corpus(stack(tables), pl.concat(all_fields), batch, tuple(notes), unused)


def _rows_of(raw: RawTable, notes: list[str]) -> pl.DataFrame:
    if (skipped := furniture(raw.frame)).is_empty():
        return raw.frame
    notes.append(
        f"{raw.origin}: skipped {len(skipped):,} line(s) of totals, units or markup, "
        f"first in row {skipped[0] + 1:,}."
    )
    return raw.frame.filter(~pl.int_range(pl.len()).is_in(skipped.implode()))


def _check_one_verdict(columns: Columns) -> None:
    if columns.faithful and columns.unfaithful:
        raise MisstepError("Give --faithful-column or --unfaithful-column, not both.")
    if columns.pass_at_least is not None and columns.pass_at_most is not None:
        raise MisstepError("Give --pass-at-least or --pass-at-most, not both.")
    if not math.isfinite(columns.pass_at_least or columns.pass_at_most or 0):
        raise MisstepError("--pass-at-least and --pass-at-most take a finite number.")
    if (columns.faithful or columns.unfaithful) and (columns.score or columns.has_threshold):
        raise MisstepError(
            "Give a verdict column or a score, not both. --score-column names the score."
        )


def _check_named_columns_exist(tables: list[pl.DataFrame], columns: Columns, scored: bool) -> None:
    """One input with the column is enough: the others may use a usual name."""
    found = {field for table in tables for field in named_columns(table, columns)}
    present = listed(dict.fromkeys(name for table in tables for name in table.columns), 30)
    for field, name in columns.names().items():
        if field not in found:
            raise MisstepError(
                f"--{field}-column {name!r} is not among the input's columns: {present}."
            )
    if columns.has_threshold and not scored and not any(map(score_columns, tables)):
        raise MisstepError(f"No score among {present}. Name it with --score-column.")
