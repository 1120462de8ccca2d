"""`python -m benchmarks.speed CORPORA [JOB...]` prints the table in docs/benchmarks.md."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import polars as pl
import typer

from benchmarks.quality.measures import homes
from benchmarks.speed.inputs import of_size, real_rows
from benchmarks.speed.measuring import measure

JOBS = ["2k", "one-row", "first-run", "30k", "label", "rare", "million"]
RARE_SHARE = 0.002


def show(title: str, module: str, *arguments: object, **environment: str) -> None:
    print(f"| {title} | {measure(module, *arguments, **environment)} |", flush=True)


def main(
    corpora: Path,
    jobs: Annotated[list[str] | None, typer.Argument(help=", ".join(JOBS))] = None,
    stock_rows: Annotated[int, typer.Option(help="Rows for stock's `transform`.")] = 100_000,
    rare_kind: Annotated[str, typer.Option(help="The gold kind to make rare.")] = "circular",
) -> None:
    real, chosen = real_rows(corpora), set(jobs or JOBS)
    print(f"{len(real):,} real rows\n\n| Job | Time, peak memory |\n| --- | --- |")
    with TemporaryDirectory() as temporary:
        work = Path(temporary)

        def saved(rows: pl.DataFrame) -> Path:
            rows.drop("gold_category").write_parquet(path := work / "input.parquet")
            return path

        def discover(title: str, source: Path, **environment: str) -> None:
            arguments = ("discover", source, "--out", work / "ours", "--overwrite")
            show(f"misstep discover, {title}", "misstep", *arguments, **environment)

        def label(title: str, source: Path) -> None:
            arguments = ("--taxonomy", work / "ours", "--out", work / "labelled", "--overwrite")
            show(f"misstep label, {title}", "misstep", "label", source, *arguments)

        def peer(job: str, title: str, source: Path, **environment: str) -> None:
            arguments = ("benchmarks.speed.peers", job, source, work / "theirs")
            show(f"BERTopic {job}, {title}", *arguments, **environment)

        def side_by_side(size: int) -> None:
            discover(f"{size:,} rows", source := saved(of_size(real, size)))
            peer("tuned", f"{size:,} rows", source)
            peer("stock", f"{size:,} rows", source)

        if "first-run" in chosen:  # an empty cache makes numba compile again
            source = saved(of_size(real, 2_000))
            discover("first run", source, NUMBA_CACHE_DIR=str(work / "numba-ours"))
            peer("stock", "first run", source, NUMBA_CACHE_DIR=str(work / "numba-theirs"))
        if chosen & {"2k", "one-row"}:
            side_by_side(2_000)
        if "one-row" in chosen:
            label("one row", source := saved(real.tail(1)))
            peer("transform", "one row", source)
        if chosen & {"30k", "label"}:
            side_by_side(30_000)
        if "label" in chosen:
            label("100,000 rows", saved(rows := of_size(real, 100_000, seed=1)))
            peer("transform", f"{stock_rows:,} rows", saved(rows.head(stock_rows)))
        if chosen & {"rare", "million"}:
            is_rare, few = pl.col("gold_category").eq_missing(rare_kind), int(RARE_SHARE * 100_000)
            rows = of_size(real.filter(~is_rare), 100_000 - few).vstack(real.filter(is_rare)[:few])
            discover("100,000 rows", saved(rows))
            found = homes(rows, pl.read_parquet(work / "ours/labels.parquet"))
            print(f"The rare kind: {found.filter(gold=rare_kind).to_dicts()}", file=sys.stderr)
        if "million" in chosen:
            discover("1,000,000 rows", saved(of_size(real, 1_000_000)))


typer.run(main)
