"""A hash of a table's content that is independent of row order and of library versions."""

import json
from hashlib import sha256

import polars as pl

from misstep.corpus.limits import CHUNK_ROWS

_to_json = json.JSONEncoder(sort_keys=True, default=str).encode


def content_sum(table: pl.DataFrame) -> int:
    """The sum of the rows' digests. Sums of several tables can simply be added."""
    total = 0
    for chunk in table.iter_slices(CHUNK_ROWS):
        cells = [f"{name}\x1f" + _text(chunk[name]) for name in sorted(chunk.columns)]
        rows = pl.select(pl.concat_str(cells, separator="\x1e", ignore_nulls=True)).to_series()
        total += sum(int.from_bytes(sha256(row).digest()) for row in rows.cast(pl.Binary).to_list())
    return total


def short_hash(total: int) -> str:
    return sha256(str(total).encode()).hexdigest()[:16]


def _text(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.String, pl.Boolean) or column.dtype.is_integer():
        return column.cast(pl.String)
    # Polars' formatting of other types could change between versions.
    texts = [None if value is None else _to_json(value) for value in column.to_list()]
    return pl.Series(texts, dtype=pl.String)
