"""Look up a record's values by name, ignoring case and punctuation."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic_core import from_json

from misstep.corpus.tables import cell_text, name_key
from misstep.schema.traces import Record

Names = tuple[str, ...]


@lru_cache(maxsize=4096)
def matching(columns: Names, names: Names) -> Names:
    """The columns that go by one of `names`, in any spelling, likeliest first."""
    return tuple(c for name in names for c in columns if name_key(c) == name_key(name))


def has_column(record: Record, names: Names) -> bool:
    return bool(matching(tuple(record), names))


def filled_name(record: Record, names: Names) -> str | None:
    return next((n for n in matching(tuple(record), names) if record[n] not in (None, "")), None)


def value_of(record: Record, names: Names) -> Any:
    value = record.get(filled_name(record, names) or "")
    return None if value != value else value  # NaN is how pandas spells "missing"


def text_of(record: Record, names: Names) -> str:
    return readable(value_of(record, names))


def decoded(value: Any) -> Any:
    """Parse a string that holds a JSON list or object. Return anything else unchanged."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return from_json(value)
    return value


def readable(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(readable, value))
    if isinstance(value, dict):
        return " | ".join(f"{k}: {readable(v)}" for k, v in value.items() if v is not None)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (cell_text(value) or "").replace("\r\n", "\n").strip()


def without_nulls(value: Any) -> Any:
    """Drop the null keys that polars adds to make a column's objects share one schema."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value
