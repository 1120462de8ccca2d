"""Hugging Face datasets: the objects, the folders that they save, and the Hub's layout."""

import struct
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from misstep.corpus.formats.parquet import unpacked_size
from misstep.corpus.limits import check_shape, check_size
from misstep.corpus.paths import value_at
from misstep.corpus.records import table_of
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record

SHARD = "*-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9]*"
SPLITS = "dataset_dict.json"
DAMAGED = "it is damaged, or is not a dataset's Arrow file. Save it again."


def is_dataset(source: object) -> bool:
    """Duck-typed, since `datasets` is not a dependency. A mapping has one dataset per split."""
    parts = list(source.values()) if isinstance(source, Mapping) else [source]
    return bool(parts) and all(hasattr(p, "features") and hasattr(p, "with_format") for p in parts)


def dataset_table(source: Any) -> pl.DataFrame:
    splits = source if isinstance(source, Mapping) else {None: source}
    return table_of(chain.from_iterable(_rows(part, split) for split, part in splits.items()))


def _rows(dataset: Any, split: object) -> Iterator[Record]:
    features = (dataset.features or {}).items()
    classes = {name: _classes(getattr(feature, "names", None)) for name, feature in features}
    classes = {name: names for name, names in classes.items() if names}
    for row in dataset.with_format(None):
        named = {name: names.get(row[name]) for name, names in classes.items()}
        yield ({} if split is None else {"split": str(split)}) | row | named


def _classes(names: object) -> dict[int, str]:
    """Map a ClassLabel's stored numbers to their names."""
    return dict(enumerate(map(str, names))) if isinstance(names, list) else {}


def saved_shards(folder: Path) -> list[Path]:
    """The data files in a folder from `save_to_disk`, without the caches that `map` leaves."""
    if (folder / SPLITS).is_file():
        return sorted(folder.glob(f"*/data{SHARD}.arrow"))
    return sorted(folder.glob(f"data{SHARD}.arrow")) if (folder / "state.json").is_file() else []


def hub_shards(folder: Path) -> list[Path]:
    """The data in a copy of a dataset's repository: data/train-00000-of-00001.parquet."""
    return sorted(folder.glob(f"*/{SHARD}.parquet"))


def read_arrow(content: bytes, path: Path) -> pl.DataFrame:
    try:
        rows = sum(_batch_lengths(content))
        check_shape(rows, 1)
        table = pl.read_ipc_stream(content)
    except (struct.error, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise MisstepError(DAMAGED) from None
    check_shape(*table.shape)
    check_size(sum(map(unpacked_size, table)))
    if (info := path.with_name("dataset_info.json")).is_file():
        check_size(info.stat().st_size)
        features = value_at(info.read_text("utf-8"), "features")
        if isinstance(features, dict):
            table = pl.DataFrame(_named(c, value_at(features.get(c.name), "names")) for c in table)
    if (path.parent.parent / SPLITS).is_file() and "split" not in table:
        table = table.insert_column(0, pl.lit(path.parent.name).alias("split"))
    return table


def _named(column: pl.Series, names: object) -> pl.Series:
    if column.dtype.is_integer() and (classes := _classes(names)):
        return column.replace_strict(classes, default=None)
    return column


def _batch_lengths(content: bytes) -> Iterator[int]:
    """The row count of each record batch, read from an Arrow stream's FlatBuffers headers.

    This enforces the limits before loading, which polars has no way to do. A compressed stream is
    refused, as its size is unknown; `datasets` never writes one.
    """

    def read(form: str, at: int | None) -> int:
        return 0 if at is None else int(struct.unpack_from(f"<{form}", content, at)[0])

    def field(table: int, index: int) -> int | None:
        layout, slot = table - read("i", table), 4 + 2 * index
        offset = read("H", layout + slot) if slot < read("H", layout) else 0
        return table + offset if offset else None

    def table_at(at: int | None) -> int:
        return (at or 0) + read("I", at)

    start, dictionary, batch = 0, 2, 3
    while start < len(content) and (size := read("I", start + 4)):
        if read("i", start) != -1:
            raise MisstepError(DAMAGED)
        message = table_at(start + 8)
        if (kind := read("B", field(message, 1))) in (dictionary, batch):
            header = table_at(field(message, 2))
            records = header if kind == batch else table_at(field(header, 1))
            if field(records, 3):
                raise MisstepError("it is compressed Arrow. Save it as Parquet, or uncompressed.")
            yield read("Q", field(records, 0))
        start += 8 + size + read("Q", field(message, 3))
