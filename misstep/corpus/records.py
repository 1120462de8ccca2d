"""Build a table from JSON-like records, without coercing any value."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from types import NoneType
from typing import Any

import polars as pl

from misstep.corpus.limits import MAX_NESTED_KEYS, MAX_NESTING, check_shape
from misstep.corpus.tables import EXACT_IN_FLOAT, cell_text, chunks
from misstep.schema.traces import Record

SCALARS: dict[frozenset[type], pl.DataType] = {
    frozenset(): pl.Null(),
    frozenset({str}): pl.String(),
    frozenset({bool}): pl.Boolean(),
    frozenset({int}): pl.Int64(),
    frozenset({float}): pl.Float64(),
    frozenset({int, float}): pl.Float64(),
}


@dataclass
class _Seen:
    """The types seen at one position in the records."""

    types: set[type] = field(default_factory=set)
    largest: int = 0  # of the integers, ignoring sign


# A place is the keys that lead to it, with None for "any item of the list".
Place = tuple[str | None, ...]
SeenTypes = dict[Place, _Seen]


def table_of(records: Iterable[Record]) -> pl.DataFrame:
    """Cells are kept as text until all rows are seen, as a column's type can change at any row.

    Polars' own inference would turn `true` into 1.0, and round a long id to fit a float.
    """
    seen_by_column: dict[str, SeenTypes] = defaultdict(dict)
    frames, height = [], 0
    for chunk in chunks(records):
        names = dict.fromkeys(chain.from_iterable(chunk))
        height += len(chunk)
        check_shape(height, len(names.keys() | seen_by_column.keys()))
        columns = {}
        for name in names:
            values = [record.get(name) for record in chunk]
            is_text = _record_types(values, (), seen_by_column[name]) <= {str}
            columns[name] = pl.Series(
                values if is_text else map(cell_text, values), dtype=pl.String
            )
        frames.append(pl.DataFrame(columns or None, height=len(chunk)))
    if not seen_by_column:
        return pl.DataFrame()
    table = pl.concat(frames, how="diagonal")
    return pl.DataFrame(
        {name: _typed(table[name], seen_at) for name, seen_at in seen_by_column.items()}
    )


def _record_types(values: list[Any], place: Place, seen_at: SeenTypes) -> set[type]:
    """Record the values' types at every depth in `seen_at`, and return the top-level ones."""
    types = set(map(type, values)) - {NoneType}
    seen = seen_at.setdefault(place, _Seen())
    # NaN marks a gap in a column of any type.
    only_gaps = float in types and all(v != v for v in values if type(v) is float)
    seen.types |= types - {float} if only_gaps else types
    if int in types:
        seen.largest = max(seen.largest, max(abs(v) for v in values if type(v) is int))
    if list in types and len(place) < MAX_NESTING:
        _record_types(
            [item for v in values if type(v) is list for item in v], (*place, None), seen_at
        )
    if dict in types and len(place) < MAX_NESTING:
        objects = [v for v in values if type(v) is dict]
        for key in dict.fromkeys(chain.from_iterable(objects)):
            if len(seen_at) <= MAX_NESTED_KEYS:
                _record_types([each.get(key) for each in objects], (*place, key), seen_at)
    return types


def _typed(texts: pl.Series, seen_at: SeenTypes) -> pl.Series:
    """The column in its own type, or as text where no one type holds every value exactly."""
    dtype = _dtype((), seen_at) if len(seen_at) <= MAX_NESTED_KEYS else None
    if dtype is None or dtype == pl.Null:
        return texts
    if dtype.is_nested():
        return texts.str.json_decode(dtype)
    return texts == "true" if dtype == pl.Boolean else texts.cast(dtype)


def _dtype(place: Place, seen_at: SeenTypes) -> pl.DataType | None:
    seen = seen_at[place]
    if seen.types not in ({list}, {dict}):
        fits = seen.largest <= (EXACT_IN_FLOAT if float in seen.types else 2**63 - 1)
        return SCALARS.get(frozenset(seen.types)) if fits else None
    keys = [inner[-1] for inner in seen_at if inner and inner[:-1] == place]
    dtypes = {key: dtype for key in keys if (dtype := _dtype((*place, key), seen_at)) is not None}
    if not keys or len(dtypes) < len(keys):
        return None
    if seen.types == {list}:
        return pl.List(dtypes[None])
    return pl.Struct({str(key): dtype for key, dtype in dtypes.items()})
