"""Any input in, one corpus out."""

import polars as pl

from misstep.corpus.columns import landmarks, named_columns
from misstep.corpus.fields import read_fields
from misstep.corpus.hashing import content_sum, short_hash
from misstep.corpus.sources import Source, filled_tables
from misstep.corpus.tables import ReadOptions, blaming, listed, stack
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
    if columns.faithful and columns.unfaithful:
        raise MisstepError("Give --faithful-column or --unfaithful-column, not both.")
    required, columns = columns, columns.over(remembered)
    options = ReadOptions(landmarks(columns), encoding, sheet)
    notes: list[str] = []
    raws = filled_tables(source, options, notes)
    spread = []
    for raw in raws:
        with blaming(raw.origin):
            spread.append(spread_steps(raw.frame, options.landmarks))
    tables = [table for table, _ in spread]
    _check_named_columns_exist(tables, required)

    sums: list[int] = []
    all_fields = []
    for raw, (table, owners) in zip(raws, spread, strict=True):
        remarks = list(raw.notes)
        with blaming(raw.origin):
            fields = read_fields(table, named_columns(table, columns), owners, remarks)
        total = content_sum(raw.frame)
        if copies := sums.count(total):
            remarks.append("an earlier input has the same rows, so they are counted again.")
        sums.append(total)
        # Trace ids often start again in each file and batch.
        all_fields.append(
            fields.with_columns(trace=f"{short_hash(total + copies)}/" + fields["trace"])
        )
        notes += [f"{raw.origin}: {remark}" for remark in remarks]
    return Corpus(stack(tables), pl.concat(all_fields), short_hash(sum(sums)), tuple(notes))


def _check_named_columns_exist(tables: list[pl.DataFrame], columns: Columns) -> None:
    """One input with the column is enough: the others may use a usual name."""
    found = {field for table in tables for field in named_columns(table, columns)}
    for field, name in columns.model_dump(exclude_none=True).items():
        if field not in found:
            present = listed(dict.fromkeys(name for table in tables for name in table.columns), 30)
            raise MisstepError(
                f"--{field}-column {name!r} is not among the input's columns: {present}."
            )
