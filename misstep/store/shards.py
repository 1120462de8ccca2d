"""The finished shards of a run, kept in its output folder until it succeeds."""

import io
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from misstep.schema.errors import MisstepError
from misstep.store.files import replace_file

SHARDS = ".shards"


def keep_shard(folder: Path, key: str, outcome: object) -> None:
    """A full disk, or another run that clears the shards, costs only the chance to resume."""
    with suppress(MisstepError):
        if isinstance(outcome, pl.DataFrame):
            replace_file(folder / SHARDS / f"{key}.parquet", outcome)
        elif isinstance(outcome, np.ndarray):
            np.save(content := io.BytesIO(), outcome, allow_pickle=False)
            replace_file(folder / SHARDS / f"{key}.npy", content.getvalue())


def kept_shard(folder: Path, key: str) -> Any:
    """An array or a frame. None if it is absent or cannot be read."""
    with suppress(OSError, ValueError, EOFError):
        return np.load(folder / SHARDS / f"{key}.npy", allow_pickle=False)
    with suppress(OSError, pl.exceptions.PolarsError):
        return pl.read_parquet((folder / SHARDS / f"{key}.parquet").read_bytes())
    return None


def drop_shards(folder: Path) -> None:
    shutil.rmtree(folder / SHARDS, ignore_errors=True)
