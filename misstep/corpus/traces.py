"""Nested traces, as GRACE saves them, spread to one row per step."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl
from pydantic_core import from_json

from misstep.corpus.limits import check_shape
from misstep.corpus.records import table_of
from misstep.corpus.tables import name_key, unique_names
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record


@dataclass(frozen=True)
class Nesting:
    """What a table of steps took from the traces that held them."""

    owners: pl.Series  # each step's row among the traces
    inherited: list[str]  # the columns that are the traces' own


def spread_steps(
    traces: pl.DataFrame, landmarks: frozenset[str]
) -> tuple[pl.DataFrame, Nesting | None]:
    """The table of steps, and how they were nested (None if it is flat)."""
    column = next((column for column in traces if name_key(column.name) == "steps"), None)
    if column is None or (spread := _steps(column)) is None:
        return traces, None
    steps, counts = spread
    if _has_any(traces, landmarks) and not _has_any(steps, landmarks):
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
            steps = _parse_steps(text or "[]", row)
            counts.append(len(steps))
            yield from steps or [{}]

    return table_of(records()), pl.Series(counts)


def _parse_steps(text: str, row: int) -> list[Record]:
    try:
        steps = from_json(text)
    except ValueError:
        steps = None
    if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
        raise MisstepError(f"the steps in row {row} are not a JSON list of objects. Correct them.")
    return steps
