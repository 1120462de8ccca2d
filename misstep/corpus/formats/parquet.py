"""Parquet. A small file can unpack to a huge table, so limits are checked before loading."""

import polars as pl

from misstep.corpus.limits import check_shape, check_size
from misstep.schema.errors import MisstepError


def read_parquet(content: bytes) -> pl.DataFrame:
    sizes: list[int] = []

    def weigh(part: pl.DataFrame) -> pl.DataFrame:
        sizes.append(sum(map(unpacked_size, part)))
        check_size(sum(sizes))
        return part.clear()

    try:
        scan = pl.scan_parquet(content)
        # The footer gives the shape. The size needs a streaming pass that keeps nothing.
        check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        scan.map_batches(weigh, streamable=True).collect(engine="streaming")
        return scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise MisstepError("it is damaged, or is not Parquet. Copy or write it again.") from None


def unpacked_size(column: pl.Series) -> int:
    """Bytes in memory. `estimated_size` counts a repeated string once, but we copy each one."""
    column = column.alias("values")  # polars reads some column names as regexes
    if column.dtype == pl.Struct:
        return sum(map(unpacked_size, column.struct.unnest()))
    if column.dtype in (pl.List, pl.Array):
        return unpacked_size(column.explode(empty_as_null=False))
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return int(column.cast(pl.String).str.len_bytes().cast(pl.Int64).sum())
    return int(column.estimated_size())
