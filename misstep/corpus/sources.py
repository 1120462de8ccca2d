"""Read paths, folders and data frames into raw tables."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from misstep.corpus.files import read_file
from misstep.corpus.folders import files_of
from misstep.corpus.formats.hugging_face import dataset_table, is_dataset
from misstep.corpus.given_texts import are_explanations
from misstep.corpus.limits import MAX_NESTING, check_shape
from misstep.corpus.records import table_of
from misstep.corpus.tables import RawTable, ReadOptions, as_text, blaming, unique_names
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record


class PandasFrame(Protocol):
    """A stand-in for the type `pandas.DataFrame`, which is slow to import."""

    def reset_index(self) -> Any: ...


class Dataset(Protocol):
    """A stand-in for the types `datasets.Dataset` and `DatasetDict`."""

    def with_format(self, type: None) -> Any: ...


Frame: TypeAlias = pl.DataFrame | pl.LazyFrame | PandasFrame | Dataset
OneSource: TypeAlias = str | os.PathLike[str] | Frame | pl.Series | NDArray[Any]
Source: TypeAlias = OneSource | Sequence[OneSource] | Sequence[Record]


def read_tables(source: Source, options: ReadOptions, notes: list[str]) -> Iterator[RawTable]:
    """Every table that the source holds. A file that is named twice is read once."""
    if are_explanations(source):
        frame = pl.DataFrame({"explanation": source}, {"explanation": pl.String})
        note = f"read its {len(frame):,} string(s) as explanations, and not as paths."
        yield RawTable("the list", frame, (note,))
        return
    items: Sequence[Any] = (
        source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    )
    if items is source and items and all(isinstance(i, dict) and not is_dataset(i) for i in items):
        items = [table_of(items)]
    seen: set[Path] = set()
    for number, item in enumerate(items, 1):
        if isinstance(item, str | os.PathLike):
            for path in files_of(item, notes):
                if path.resolve() not in seen:
                    seen.add(path.resolve())
                    remarks: list[str] = []
                    with blaming(str(path)):
                        frame, is_log = read_file(path, options, remarks)
                        frame = _storable(frame)
                    yield RawTable(str(path), frame, tuple(remarks), is_log, path)
        else:
            origin = f"data frame {number}" if len(items) > 1 else "the data frame"
            frame = _to_polars(item)
            with blaming(origin):
                check_shape(*frame.shape)
            yield RawTable(origin, _storable(frame))


def filled_tables(source: Source, options: ReadOptions, notes: list[str]) -> list[RawTable]:
    """The source's non-empty tables. It is an error if there are none."""
    raws = list(read_tables(source, options, notes))
    empty = [raw.origin for raw in raws if raw.frame.is_empty()]
    if len(empty) == len(raws):
        raise MisstepError(f"{', '.join(empty) or 'The input'}: there are no rows.")
    notes += [f"{origin}: it has no rows." for origin in empty]
    return [raw for raw in raws if not raw.frame.is_empty()]


def _storable(frame: pl.DataFrame) -> pl.DataFrame:
    """Rename columns that polars cannot select, and cast types that Parquet lacks to text."""
    named = zip(unique_names(frame.columns), frame, strict=True)
    return pl.DataFrame({name: c if _fits_parquet(c.dtype) else as_text(c) for name, c in named})


def _fits_parquet(dtype: object, depth: int = 0) -> bool:
    if depth > MAX_NESTING:
        return False
    if isinstance(dtype, pl.Struct):
        return bool(dtype.fields) and all(_fits_parquet(f.dtype, depth + 1) for f in dtype.fields)
    if isinstance(dtype, pl.List | pl.Array):
        return _fits_parquet(dtype.inner, depth + 1)
    return dtype not in (pl.Object, pl.Int128, pl.UInt128)


def _to_polars(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if is_dataset(frame):
        return dataset_table(frame)
    pandas = sys.modules.get("pandas")
    if isinstance(frame, np.ndarray) and frame.ndim == 1:
        return table_of({"explanation": text} for text in frame.tolist())
    if isinstance(frame, pl.Series):
        return frame.to_frame("explanation")
    if pandas and isinstance(frame, pandas.Series):
        frame = frame.to_frame("explanation")
    if pandas is None or not isinstance(frame, pandas.DataFrame):
        raise MisstepError(
            f"Cannot read a {type(frame).__name__}. Give a path, or a polars or pandas data frame, "
            "or a Hugging Face dataset."
        )
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)  # a named index is data
    names = unique_names(map(str, frame.columns))
    return pl.DataFrame({name: _from_pandas(frame.iloc[:, i]) for i, name in enumerate(names)})


def _from_pandas(column: Any) -> pl.Series:
    """`pl.from_pandas` needs pyarrow for text, and refuses a column of mixed types."""
    if column.dtype.kind in "biuf" and type(column.dtype).__module__.startswith("numpy"):
        return pl.Series(column.to_numpy(), nan_to_null=True)
    values = column.astype(object).where(column.notna(), None).tolist()
    if column.dtype.kind in "mM" or not values:
        return pl.Series(values)
    # Arrays and NumPy numbers sit in object columns.
    plain = (value.tolist() if hasattr(value, "tolist") else value for value in values)
    return table_of({"value": value} for value in plain).to_series()


def file_names(source: Source) -> list[str]:
    """The input files' names. Directories are dropped, so a shared taxonomy reveals no paths."""
    if are_explanations(source):
        return []
    items = source if isinstance(source, list | tuple) else [source]
    names = (Path(item).name for item in items if isinstance(item, str | os.PathLike))
    return [name.encode(errors="replace").decode() for name in names]
