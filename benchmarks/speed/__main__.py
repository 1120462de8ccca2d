"""`python -m benchmarks.speed CORPORA [JOB...]` prints the table in docs/benchmarks.md."""

import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import polars as pl
import typer

from benchmarks.quality.measures import homes
from benchmarks.speed.dask_workers import cluster_of
from benchmarks.speed.inputs import long_critiques, of_size, real_rows
from benchmarks.speed.measuring import measure

JOBS = [
    "2k",
    "one-row",
    "first-run",
    "30k",
    "label",
    "dask",
    "parts",
    "critiques",
    "rare",
    "million",
]
EXAMPLE = Path(__file__).parents[2] / "examples/critiques.jsonl"
RARE_SHARE = 0.002


@dataclass(frozen=True)
class Bench:
    """Each method runs one whole process, and prints its line of the table."""

    work: Path
    alone: bool
    environment: dict[str, str]  # of misstep's processes

    def saved(self, rows: pl.DataFrame) -> Path:
        rows.drop("gold_category", strict=False).write_parquet(path := self.work / "input.parquet")
        return path

    def show(self, title: str, module: str, *arguments: object, **environment: str) -> None:
        print(f"| {title} | {measure(module, *arguments, **environment)} |", flush=True)

    def discover(self, title: str, source: Path, **environment: str) -> None:
        arguments = ("discover", source, "--out", self.work / "ours", "--overwrite")
        self.show(
            f"misstep discover, {title}", "misstep", *arguments, **self.environment | environment
        )

    def label(self, title: str, source: Path, *options: str) -> None:
        folders = ("--taxonomy", self.work / "ours", "--out", self.work / "labelled", "--overwrite")
        arguments = ("label", source, *folders, *options)
        self.show(f"misstep label, {title}", "misstep", *arguments, **self.environment)

    def peer(self, job: str, title: str, source: Path, **environment: str) -> None:
        if not self.alone:
            arguments = ("benchmarks.speed.peers", job, source, self.work / "theirs")
            self.show(f"BERTopic {job}, {title}", *arguments, **environment)

    def side_by_side(self, title: str, rows: pl.DataFrame) -> None:
        self.discover(title, source := self.saved(rows))
        self.peer("tuned", title, source)
        self.peer("stock", title, source)


def main(
    corpora: Path,
    jobs: Annotated[list[str] | None, typer.Argument(help=", ".join(JOBS))] = None,
    alone: Annotated[bool, typer.Option("--alone", help="Leave out BERTopic.")] = False,
    checkout: Annotated[Path | None, typer.Option(help="Time this copy of misstep.")] = None,
    stock_rows: Annotated[int, typer.Option(help="Rows for stock's `transform`.")] = 100_000,
    part_rows: Annotated[int, typer.Option(help="Rows in all, for `parts`.")] = 10_000_000,
    rare_kind: Annotated[str, typer.Option(help="The gold kind to make rare.")] = "circular",
) -> None:
    if unknown := (chosen := set(jobs or JOBS)) - set(JOBS):
        raise typer.BadParameter(f"{', '.join(unknown)} is not among {', '.join(JOBS)}.")
    real = real_rows(corpora)
    # Without the second variable, Python would prefer the misstep in the current folder.
    other = {"PYTHONPATH": str(checkout.resolve()), "PYTHONSAFEPATH": "1"} if checkout else {}
    print(f"{len(real):,} real rows\n\n| Job | Time, peak memory |\n| --- | --- |")
    with TemporaryDirectory() as temporary:
        bench = Bench(work := Path(temporary), alone, other)
        if "first-run" in chosen:  # an empty cache makes numba compile again
            source = bench.saved(pl.read_ndjson(EXAMPLE))
            bench.discover("first run", source, NUMBA_CACHE_DIR=str(work / "numba-ours"))
            bench.peer("stock", "first run", source, NUMBA_CACHE_DIR=str(work / "numba-theirs"))
        if chosen & {"2k", "one-row"}:
            bench.side_by_side("2,000 rows", of_size(real, 2_000))
        if "one-row" in chosen:
            bench.label("one row", source := bench.saved(real.tail(1)))
            bench.peer("transform", "one row", source)
        if chosen & {"30k", "label"}:
            bench.side_by_side("30,000 rows", of_size(real, 30_000))
        elif chosen & {"dask", "parts"}:
            bench.discover("30,000 rows", bench.saved(of_size(real, 30_000)))
        if "label" in chosen:
            bench.label("100,000 rows", bench.saved(rows := of_size(real, 100_000, seed=1)))
            bench.peer("transform", f"{stock_rows:,} rows", bench.saved(rows.head(stock_rows)))
        if "dask" in chosen:
            bench.label("100,000 rows, no Dask", source := bench.saved(of_size(real, 100_000, 1)))
            for workers in (1, 2):
                with cluster_of(workers) as address:
                    bench.label(f"{workers} Dask worker(s) of one core", source, "--dask", address)
        if "parts" in chosen:
            arguments = (bench.saved(of_size(real, 100_000, seed=1)), work / "ours", part_rows)
            bench.show(f"{part_rows:,} rows in parts", "benchmarks.speed.parts", *arguments)
        if "critiques" in chosen:
            bench.discover("10,000 critiques", source := bench.saved(long_critiques(real, 10_000)))
            bench.peer("stock", "10,000 critiques", source)
        if "rare" in chosen:
            is_rare, few = pl.col("gold_category").eq_missing(rare_kind), int(RARE_SHARE * 100_000)
            rows = of_size(real.filter(~is_rare), 100_000 - few).vstack(real.filter(is_rare)[:few])
            bench.discover("100,000 rows", bench.saved(rows))
            found = homes(rows, pl.read_parquet(work / "ours/labels.parquet"))
            print(f"The rare kind: {found.filter(gold=rare_kind).to_dicts()}", file=sys.stderr)
        if "million" in chosen:
            bench.discover("1,000,000 rows", bench.saved(of_size(real, 1_000_000)))


typer.run(main)
