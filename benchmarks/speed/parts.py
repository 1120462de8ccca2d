"""Label any number of rows a part at a time: `python -m benchmarks.speed.parts INPUT FOLDER ROWS`.

Each part is INPUT again. Nothing is cached between calls, so that costs what new rows would.
"""

import sys
from pathlib import Path

import polars as pl

import misstep

source, taxonomy, rows = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
for _ in range(0, rows, len(pl.read_parquet(source, columns=[0]))):
    labels = misstep.label(pl.scan_parquet(source), taxonomy).labels
    labels.write_parquet(source.with_name("part.parquet"))
