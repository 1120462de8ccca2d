"""The folder that `probe` writes. One data file is at its top, so `evaluate` can read it."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from misstep.corpus.formats.json_files import json_lines
from misstep.corpus.formats.spreadsheet import as_csv
from misstep.schema.traces import Record
from misstep.store.critiques import keep_earlier
from misstep.store.files import first_present, refusing_faults, replace_file

LABELS = "bonafide.csv"
CHAINS = "extras/chains.jsonl"


def write_probe(folder: Path, labels: pl.DataFrame, chains: Iterable[Record]) -> Path | None:
    """Write the results. If that would lose a label, back up the old files and return where."""
    content, earlier = as_csv(labels), None
    with refusing_faults(folder):
        if (path := first_present(folder, [LABELS])) and not _contains_all(
            content, path.read_bytes()
        ):
            earlier = keep_earlier(folder, (LABELS, CHAINS))
    replace_file(folder / CHAINS, json_lines(chains))
    replace_file(folder / LABELS, content)
    return earlier


def _contains_all(new: bytes, old: bytes) -> bool:
    try:
        return _cells(old) <= _cells(new)
    except pl.exceptions.PolarsError:  # someone has edited the file
        return False


def _cells(content: bytes) -> set[tuple[object, ...]]:
    table = pl.read_csv(content, infer_schema=False)
    return set(table.unpivot(index="id").drop_nulls("value").rows())
