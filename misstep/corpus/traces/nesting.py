"""Nested traces, as GRACE saves them, spread to one row per step."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import polars as pl

from misstep.corpus.limits import check_shape
from misstep.corpus.records import table_of
from misstep.corpus.tables import name_key, unique_names
from misstep.corpus.traces.cells import decoded
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record


@dataclass(frozen=True)
class Nesting:
    """How a table of steps relates to the traces that it was spread from."""

    owners: pl.Series  # each step's row among the traces
    inherited: list[str]  # the columns that are the traces' own


def spread_steps(
    traces: pl.DataFrame, header_keys: frozenset[str]
) -> tuple[pl.DataFrame, Nesting | None]:
    """The table of steps, and how they were nested (None if it is flat)."""
    column = next((column for column in traces if name_key(column.name) == "steps"), None)
    if column is None or (spread := _steps(column)) is None:
        return traces, None
    steps, counts = spread
    if _has_any(traces, header_keys) and not _has_any(steps, header_keys):
        return traces, None  # one explanation for a whole trace must not count once per step
    check_shape(len(steps), traces.width + steps.width - 1)
    # A trace with no steps keeps one row, so that it is counted.
    owners = pl.int_range(len(traces), eager=True).repeat_by(counts.fill_null(0).clip(1)).explode()
    carried = [
        column.gather(owners).alias(f"trace_{column.name}" if column.name in steps else column.name)
        for column in traces.drop(column.name)
    ]
    columns = [*carried, *steps]
    names = unique_names(column.name for column in columns)
    return pl.DataFrame(dict(zip(names, columns, strict=True))), Nesting(
        owners, names[: len(carried)]
    )


def _has_any(table: pl.DataFrame, keys: frozenset[str]) -> bool:
    return not keys.isdisjoint(map(name_key, table.columns))


def _steps(column: pl.Series) -> tuple[pl.DataFrame, pl.Series] | None:
    if isinstance(column.dtype, pl.List) and isinstance(column.dtype.inner, pl.Struct):
        return column.explode(empty_as_null=True).struct.unnest(), column.list.len()
    # JSON text, from a CSV cell or from steps too irregular for one type.
    if column.dtype != pl.String or not column.str.contains(r'^\s*\[\s*\{\s*"').any():
        return None
    counts = []

    def records() -> Iterator[Record]:
        for row, text in enumerate(column, 1):
            steps = _step_records(text or "[]", row)
            counts.append(len(steps))
            yield from steps or [{}]

    return table_of(records()), pl.Series(counts)


def listed_steps(cell: object) -> list[Any] | None:
    """A cell's steps, or None if it holds plain text."""
    steps = decoded(cell)
    if isinstance(steps, str) and re.match(r"""\s*\[\s*(\{\s*)?["']""", steps):
        raise MisstepError(f"the steps {steps[:40]!r}... are not a valid JSON list. Correct them.")
    return steps if isinstance(steps, list) else None


def _step_records(text: str, row: int) -> list[Record]:
    with suppress(MisstepError):
        steps = listed_steps(text)
        if steps is not None and all(isinstance(step, dict) for step in steps):
            return steps
    raise MisstepError(f"the steps in row {row} are not a JSON list of objects. Correct them.")
