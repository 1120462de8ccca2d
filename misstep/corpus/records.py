"""Records in, a table out, with no value changed to suit its column."""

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
    """What has stood at one place in the records."""

    types: set[type] = field(default_factory=set)
    largest: int = 0  # of the integers, ignoring sign


# A place is the keys that lead to it, with None for "any item of the list".
Place = tuple[str | None, ...]
Survey = dict[Place, _Seen]


def table_of(records: Iterable[Record]) -> pl.DataFrame:
    """Cells are held as text until all are seen, since a column's type can change at any row.

    Left to infer types, polars would turn `true` into 1.0 and round a long id to suit a float.
    """
    surveys: dict[str, Survey] = defaultdict(dict)
    frames, height = [], 0
    for chunk in chunks(records):
        names = dict.fromkeys(chain.from_iterable(chunk))
        height += len(chunk)
        check_shape(height, len(names.keys() | surveys.keys()))
        columns = {}
        for name in names:
            values = [record.get(name) for record in chunk]
            is_text = _survey(values, (), surveys[name]) <= {str}
            columns[name] = pl.Series(
                values if is_text else map(cell_text, values), dtype=pl.String
            )
        frames.append(pl.DataFrame(columns or None, height=len(chunk)))
    if not surveys:
        return pl.DataFrame()
    table = pl.concat(frames, how="diagonal")
    return pl.DataFrame({name: _typed(table[name], survey) for name, survey in surveys.items()})


def _survey(values: list[Any], place: Place, survey: Survey) -> set[type]:
    """Note what the values hold, at every depth, and return their own types."""
    types = set(map(type, values)) - {NoneType}
    seen = survey.setdefault(place, _Seen())
    # NaN marks a gap in a column of any type.
    only_gaps = float in types and all(v != v for v in values if type(v) is float)
    seen.types |= types - {float} if only_gaps else types
    if int in types:
        seen.largest = max(seen.largest, max(abs(v) for v in values if type(v) is int))
    if list in types and len(place) < MAX_NESTING:
        _survey([item for v in values if type(v) is list for item in v], (*place, None), survey)
    if dict in types and len(place) < MAX_NESTING:
        objects = [v for v in values if type(v) is dict]
        for key in dict.fromkeys(chain.from_iterable(objects)):
            if len(survey) <= MAX_NESTED_KEYS:
                _survey([each.get(key) for each in objects], (*place, key), survey)
    return types


def _typed(texts: pl.Series, survey: Survey) -> pl.Series:
    """The column in its own type, or as text where no one type holds every value exactly."""
    dtype = _dtype((), survey) if len(survey) <= MAX_NESTED_KEYS else None
    if dtype is None or dtype == pl.Null:
        return texts
    if dtype.is_nested():
        return texts.str.json_decode(dtype)
    return texts == "true" if dtype == pl.Boolean else texts.cast(dtype)


def _dtype(place: Place, survey: Survey) -> pl.DataType | None:
    seen = survey[place]
    if seen.types not in ({list}, {dict}):
        fits = seen.largest <= (EXACT_IN_FLOAT if float in seen.types else 2**63 - 1)
        return SCALARS.get(frozenset(seen.types)) if fits else None
    keys = [inner[-1] for inner in survey if inner and inner[:-1] == place]
    dtypes = {key: dtype for key in keys if (dtype := _dtype((*place, key), survey)) is not None}
    if not keys or len(dtypes) < len(keys):
        return None
    if seen.types == {list}:
        return pl.List(dtypes[None])
    return pl.Struct({str(key): dtype for key, dtype in dtypes.items()})
