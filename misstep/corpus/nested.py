"""Flatten nested data: a column for each path that the user named, and a row per list item."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from misstep.corpus import paths
from misstep.corpus.limits import CHUNK_ROWS, check_shape, check_size
from misstep.corpus.records import table_of
from misstep.corpus.tables import as_text, listed
from misstep.corpus.traces.cells import decoded
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record


def follow_paths(
    table: pl.DataFrame, names: Iterable[str], explanation: str
) -> tuple[pl.DataFrame, pl.Series | None]:
    """The flattened table and, if lists were spread, the source record of each row.

    A path that matches nothing is ignored, since it may be meant for another input.
    """
    names = [n for n in names if n not in table and column_of(table, n) is not None]
    owners = None
    for path in _list_paths(names):
        if (spread := _spread(table, path, names)) is None:
            break
        if owners is not None or len(table) > 1:  # a single record is just a wrapper
            owners = spread[1] if owners is None else owners.gather(spread[1])
        table = spread[0]
    found = [column for name in names if (column := column_at(table, name)) is not None]
    # The verdict usually lies beside the explanation.
    parent = explanation.rpartition(".")[0]
    if explanation in names and explanation not in table and not parent.endswith(paths.EACH):
        found = [*table_of(_flattened(v, parent) for v in _values(table, parent)), *found]
    added = {column.name: column for column in found if column.name not in table}
    return table.hstack([column for column in added.values() if column.count()]), owners


def column_of(table: pl.DataFrame, path: str) -> pl.Series | None:
    """The column that a path starts in."""
    name = paths.first_key(table.schema, path)
    return None if name is None else table[name]


def column_at(table: pl.DataFrame, path: str) -> pl.Series | None:
    """Each row's value at a path through objects. None if no row has one."""
    found = table_of({path: value} for value in _values(table, path))
    return found.to_series() if found.width and found.to_series().count() else None


def siblings(table: pl.DataFrame, path: str) -> pl.DataFrame:
    """The columns from the same object as this one, under their own keys."""
    if not (parent := path.rpartition(".")[0]):
        return pl.DataFrame()
    beside = (column for column in table if column.name.startswith(f"{parent}."))
    return pl.DataFrame({column.name[len(parent) + 1 :]: column for column in beside})


def _list_paths(names: list[str]) -> list[str]:
    lists = sorted({each for name in names for each in paths.lists_in(name)}, key=len)
    if apart := [each for each in lists if not lists[-1].startswith(each)]:
        raise MisstepError(
            f"the paths go through separate lists, {listed([apart[0], lists[-1]])}, whose items "
            "cannot be paired. Keep to one of them."
        )
    return lists


def _values(table: pl.DataFrame, path: str) -> Iterator[Any]:
    if (column := column_of(table, path)) is not None:
        yield from (paths.value_at(cell, path[len(column.name) :]) for cell in _cells(column))


def _cells(column: pl.Series) -> Iterator[Any]:
    for start in range(0, len(column), CHUNK_ROWS):
        yield from column.slice(start, CHUNK_ROWS).to_list()


def _flattened(value: Any, path: str) -> Record:
    if isinstance(found := decoded(value), dict):
        return {f"{path}.{key}": inner for key, inner in found.items()}
    return {} if value is None else {path: value}


def _spread(
    table: pl.DataFrame, path: str, names: list[str]
) -> tuple[pl.DataFrame, pl.Series] | None:
    """One row for each item, and the row that each was in. A record with none keeps its row."""
    if (column := column_of(table, path)) is None:
        return None
    inner, counts = path[len(column.name) :], []

    def items() -> Iterator[Record]:
        for cell in _cells(column):
            found = paths.items_at(cell, inner) or [None]
            counts.append(len(found))
            yield from (_flattened(item, path) for item in found)

    if (spread := table_of(items())).is_empty():
        return None
    carried = table.drop(column.name, *spread.columns, strict=False).get_columns()
    if within := inner.removesuffix(paths.EACH):
        rest = ({column.name: paths.without(cell, within)} for cell in _cells(column))
        carried += table_of(rest).get_columns()
    if len(table) == 1:  # do not copy a wrapper's other nested data onto every row
        used = {paths.first_key(table.schema, name) for name in names if path not in name}
        carried = [c for c in carried if c.name in used or not _is_nested(c[0], c.dtype)]
    check_shape(len(spread), len(carried) + spread.width)
    repeats = pl.Series(counts, dtype=pl.Int64)
    check_size(sum(int((as_text(c).str.len_bytes() * repeats).sum()) for c in carried))
    owners = pl.int_range(len(table), eager=True).repeat_by(repeats).explode()
    return pl.DataFrame([*(column.gather(owners) for column in carried), *spread]), owners


def _is_nested(cell: object, dtype: pl.DataType) -> bool:
    return dtype.is_nested() or isinstance(decoded(cell), list | dict)
