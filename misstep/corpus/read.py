"""`read_corpus`: read any inputs as one batch of rows."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

import polars as pl

from misstep.corpus.columns import header_keys, named_columns, score_columns, table_advice
from misstep.corpus.conditions import Condition, conditions_of, rows_meeting
from misstep.corpus.fields import read_fields
from misstep.corpus.formats.non_data_rows import non_data_rows
from misstep.corpus.hashing import content_sum, short_hash
from misstep.corpus.nested import follow_paths
from misstep.corpus.repeats import RowGroup, repeats_in_turn, row_contents
from misstep.corpus.sources import Source, filled_tables
from misstep.corpus.tables import RawTable, ReadOptions, blaming, listed, stack
from misstep.corpus.tools import fields as logged
from misstep.corpus.traces import Nesting, spread_steps
from misstep.schema.errors import MisstepError, NoReasonsError
from misstep.schema.rows import CASE, LOGGED_CASE, PROMPT, SOURCE_FILE, VERDICT_KEY, Columns, Corpus


@dataclass(frozen=True)
class _Part:
    """One input, with its lists spread into rows."""

    raw: RawTable
    table: pl.DataFrame
    nesting: Nesting | None
    records: pl.Series | None  # for rows that a path took from a list, the record that held it


def read_corpus(
    source: Source,
    columns: Columns = Columns(),  # noqa: B008 (frozen)
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    remembered: Columns = Columns(),  # noqa: B008
    needs_reasons: bool = True,
) -> Corpus:
    """Read files, folders or data frames as one batch. Bad input raises `MisstepError`.

    A `remembered` name is used where `columns` gives none, and may be absent from the input.
    """
    _check_one_verdict(columns)
    required, columns = columns, columns.over(remembered)
    options = ReadOptions(
        header_keys(columns), encoding, sheet, columns.explanation or "", by_verdict=True
    )
    conditions = conditions_of(columns.where)
    notes: list[str] = []
    raws = filled_tables(source, options, notes)
    parts = []
    for raw in raws:
        with blaming(raw.origin):
            parts.append(_spread_input(raw, columns, conditions, options.header_keys, notes))
    _check_named_columns_exist([part.table for part in parts], required, bool(columns.score))
    if conditions:
        parts = _filter_by_conditions(parts, conditions, bool(required.where), notes)
    if all(part.table.is_empty() for part in parts):
        raise MisstepError(f"{', '.join(raw.origin for raw in raws)}: there are no rows.")

    sums: list[int] = []
    read: list[tuple[_Part, pl.DataFrame]] = []
    unused_scores = []
    for part in parts:
        if (total := content_sum(part.raw.frame)) in sums:
            notes.append(
                f"{part.raw.origin}: an earlier input has the same rows, which count once."
            )
            continue
        sums.append(total)
        remarks = list(part.raw.notes)
        with blaming(part.raw.origin):
            fields, scores = read_fields(part.table, columns, part.nesting, remarks)
        unused_scores += scores
        if logged.holds_verdicts(part.table):
            remarks += logged.remarks(part.table, fields)
        read.append((part, _with_trace_ids(fields, part, short_hash(total))))
        notes += [f"{part.raw.origin}: {remark}" for remark in remarks]
    table, fields = (
        stack(_with_source_files([part for part, _ in read])),
        pl.concat(f for _, f in read),
    )
    if len(read) > 1:
        fresh = ~_repeated_rows(read, notes)
        table, fields = table.filter(fresh), fields.filter(fresh)
    if needs_reasons and all(part.raw.is_log for part in parts) and logged.lacks_reasons(fields):
        origins = listed((raw.origin for raw in raws), 3, cut=300)
        raise NoReasonsError(f"The graders in {origins} give no reasons. {logged.TO_CRITIQUE}")
    batch, unused = short_hash(sum(sums)), tuple(dict.fromkeys(unused_scores))
    return Corpus(table, fields, batch, tuple(notes), unused)


def _spread_input(
    raw: RawTable,
    columns: Columns,
    conditions: list[Condition],
    header_keys: frozenset[str],
    notes: list[str],
) -> _Part:
    names = [*columns.names().values(), *(condition.column for condition in conditions)]
    table, records = follow_paths(_data_rows(raw, notes), names, columns.explanation or "")
    table, nesting = spread_steps(table, header_keys)
    if nesting and records is not None:
        records = records.gather(nesting.owners)
    return _Part(raw, table, nesting, records)


def _filter_by_conditions(
    parts: list[_Part], conditions: list[Condition], required: bool, notes: list[str]
) -> list[_Part]:
    """Apply `--where`. A remembered condition is skipped if no input has its column."""
    known = [c for c in conditions if any(c.column in part.table for part in parts)]
    if required and (unknown := [c for c in conditions if c not in known]):
        raise MisstepError(
            f"--where {unknown[0].column!r} is not among the input's columns: "
            f"{listed(parts[0].table.columns, 30)}."
        )
    # A log filtered on anything but its key may have lost passes, so it is no longer complete.
    by_group = all(c.column in (*VERDICT_KEY, PROMPT) for c in known)
    selected = []
    for part in parts:
        if (kept := rows_meeting(part.table, known)).all():
            selected.append(part)
            continue
        notes.append(f"{part.raw.origin}: --where left out {(~kept).sum():,} row(s).")
        table, nesting, records = part.table.filter(kept), part.nesting, part.records
        # The batch id is hashed from `raw`, so a different filter makes a different batch.
        raw = replace(part.raw, frame=table, is_log=part.raw.is_log and by_group)
        nesting = nesting and replace(nesting, owners=nesting.owners.filter(kept))
        if len(table):
            selected.append(
                _Part(raw, table, nesting, None if records is None else records.filter(kept))
            )
    if not selected:
        raise MisstepError("No row meets --where.")
    return selected


def _repeated_rows(read: list[tuple[_Part, pl.DataFrame]], notes: list[str]) -> pl.Series:
    """For each row of the inputs, whether an earlier input has it."""
    groups = [
        RowGroup(
            part.raw.origin,
            [part.raw.path.name] if part.raw.path else [],
            fields,
            partial(row_contents, part.table, fields),
        )
        for part, fields in read
    ]
    found = list(repeats_in_turn(groups))
    for group, repeats in zip(groups, found, strict=True):
        if repeats.batches:
            notes.append(
                f"{group.id}: {repeats.certain.sum():,} row(s) are in "
                f"{listed(repeats.batches, 3, cut=300)} too, and count once."
            )
        if repeats.unclear:
            notes.append(
                f"{group.id}: {repeats.unclear:,} row(s) may be repeats or corrections of an "
                "earlier input's. As that is unclear, all are kept and counted."
            )
    return pl.concat(repeats.certain for repeats in found)


def _with_source_files(parts: list[_Part]) -> list[pl.DataFrame]:
    """Add `source_file`: each file's path, relative to the inputs' common folder."""
    if len(parts) == 1 and not parts[0].raw.is_log:
        return [parts[0].table]  # its batch records the name, and the table stays as given
    paths = [part.raw.path and part.raw.path.absolute() for part in parts]
    levels = zip(*(path.parent.parts for path in paths if path), strict=False)
    shared = list(takewhile(lambda names: len(set(names)) == 1, levels))
    tables = []
    for part, path in zip(parts, paths, strict=True):
        if path and SOURCE_FILE not in part.table:  # labels that are read again keep their own
            name = "/".join(path.parts[len(shared) :]).encode(errors="replace").decode()
            tables.append(part.table.with_columns(pl.lit(name).alias(SOURCE_FILE)))
        else:
            tables.append(part.table)
    return tables


def _with_trace_ids(fields: pl.DataFrame, part: _Part, scope: str) -> pl.DataFrame:
    """Give rows that are statistically dependent (one trace, case or record) the same `trace`."""
    if logged.holds_verdicts(part.table):
        kind = LOGGED_CASE if part.raw.is_log else CASE
        case = pl.concat_str(pl.lit(kind), pl.col("dataset").fill_null(""), pl.lit("/"), "id")
        return fields.with_columns(trace=case)
    trace = fields["trace"]
    if part.records is not None:
        trace = trace.fill_null("#" + part.records.cast(pl.String))
    # Trace ids often start again in each file and batch.
    return fields.with_columns(trace=f"{scope}/" + trace)


def _data_rows(raw: RawTable, notes: list[str]) -> pl.DataFrame:
    if (skipped := non_data_rows(raw.frame)).is_empty():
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
            advice = f" {table_advice(tables[0])}" if field == "explanation" else ""
            raise MisstepError(
                f"--{field}-column {name!r} is not among the input's columns: {present}.{advice}"
            )
    if columns.has_threshold and not scored and not any(map(score_columns, tables)):
        raise MisstepError(f"No score among {present}. Name it with --score-column.")
