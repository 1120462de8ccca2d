"""Types and helpers that all readers share."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

import polars as pl
from pydantic_core import to_json

from misstep.corpus.limits import CHUNK_ROWS
from misstep.schema.errors import MisstepError

T = TypeVar("T")

EXACT_IN_FLOAT = 2**53  # a float rounds larger integers


@dataclass(frozen=True)
class RawTable:
    """One file or frame, with no meaning given to its columns yet."""

    origin: str  # what messages call it
    frame: pl.DataFrame
    notes: tuple[str, ...] = ()
    is_log: bool = False  # every verdict of an evaluation tool's run
    path: Path | None = None


@dataclass(frozen=True)
class ReadOptions:
    # Column names, as `name_key` gives them, that mark the header row and the sheet to read.
    header_keys: frozenset[str]
    encoding: str | None = None
    sheet: str | None = None
    explanation: str = ""  # the column or path that the user named
    by_verdict: bool = False  # read a tool's log as a row per verdict, not a row per answer


def name_key(name: str) -> str:
    """The same for "Step Text", "stepText" and " step_text"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def unique_names(names: Iterable[str]) -> list[str]:
    """Fix names that polars rejects: blank ones, repeated ones, and those it reads as regexes."""
    unique: dict[str, None] = {}
    latest: dict[str, str] = {}  # the last name given to each repeat, to stay linear
    for position, given in enumerate(names, 1):
        name = latest.get(given := given or f"column_{position}", given)
        while name in unique or re.fullmatch(r"\*|\^.*\$", name, re.DOTALL):
            name += "'"  # `name_key` ignores it, so a repeated name still counts as ambiguous
        unique[name], latest[given] = None, name
    return list(unique)


@contextmanager
def blaming(origin: str) -> Iterator[None]:
    """Prefix any `MisstepError` raised inside with the name of the input."""
    try:
        yield
    except MisstepError as error:
        raise MisstepError(f"{origin}: {error}") from error.__cause__  # flows retry by cause


def chunks(items: Iterable[T]) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, CHUNK_ROWS)):
        yield chunk


def cell_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return repr(float(value)) if value == value else None  # pandas spells "missing" as NaN
    if isinstance(value, bool | list | tuple | dict | bytes):
        return to_json(value, fallback=_plain, bytes_mode="base64", inf_nan_mode="null").decode()
    return str(value)


def _plain(value: object) -> object:
    """NumPy's arrays and numbers sit inside the cells of pandas frames."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def as_text(column: pl.Series) -> pl.Series:
    """Any column as text; lists and objects become JSON."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series(column.name, map(cell_text, column.to_list()), pl.String)
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate frames. A column becomes text if no single type holds all its values exactly."""
    filled: dict[str, list[pl.Series]] = {}
    for frame in frames:
        for column in frame:
            if column.count():
                filled.setdefault(column.name, []).append(column)
    clashing = {name for name, parts in filled.items() if not _share_a_type(parts)}

    def conform(column: pl.Series) -> pl.Series:
        if column.name in clashing:
            return as_text(column)
        if len(frames) > 1 and column.null_count() == len(column):
            return pl.Series(column.name, dtype=pl.Null).extend_constant(None, len(column))
        return column

    conformed = [pl.DataFrame([conform(column) for column in frame]) for frame in frames]
    return pl.concat(conformed, how="diagonal_relaxed")


def _share_a_type(parts: Sequence[pl.Series]) -> bool:
    types = {part.dtype for part in parts}
    if len(types) == 1:
        return True
    # Beside a signed integer, UInt64 would widen to a type that Parquet lacks.
    if pl.UInt64() in types or not all(t.is_integer() or t.is_float() for t in types):
        return False
    integers = [part for part in parts if part.dtype.is_integer()]
    return len(integers) == len(parts) or all(
        part.cast(pl.Int64).is_between(-EXACT_IN_FLOAT, EXACT_IN_FLOAT).all() for part in integers
    )


def listed(names: Iterable[object], most: int = 12, cut: int = 60) -> str:
    """Names or values for a message, kept to a readable length."""
    shown = [repr(str(name)[:cut]) for name in islice(names, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
