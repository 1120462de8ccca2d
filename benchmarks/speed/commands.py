"""Every command and its Python function: `python -m benchmarks.speed.commands CORPORA [ROWS...]`.

A command is a whole process. A function is timed in this one, which has loaded everything.
"""

import shutil
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit
from typing import Annotated

import polars as pl
import typer

import misstep
from benchmarks.speed.inputs import of_size, real_rows
from benchmarks.speed.measuring import measure

BATCH_ROWS = 1_000
TRACE_STEPS = 5
JUDGE = "openai:unused"  # a dry run calls no one

Job = tuple[str, Callable[[], object]]  # a command's arguments, and the same in Python


def prepare(rows: pl.DataFrame) -> misstep.Result:
    """Write the inputs, and a taxonomy that has had one edit, into the current folder."""
    rows = rows.with_row_index("id")
    rows[:BATCH_ROWS].write_parquet("batch.parquet")
    (rows := rows[BATCH_ROWS:]).write_parquet("rows.parquet")
    verdict = pl.when(pl.col("id") % 3 == 0).then(pl.lit("unfaithful"))
    steps = pl.struct(text="explanation", faithfulness=verdict.otherwise(pl.lit("faithful")))
    traces = rows.group_by(trace=pl.col("id") // TRACE_STEPS).agg(steps=steps)
    traces.rename({"trace": "id"}).write_ndjson("traces.jsonl")
    found = misstep.discover("rows.parquet", "first")
    misstep.edit("first").rename(found.taxonomy.categories[0].id, "Renamed")
    misstep.edit("first").sample("drawn.csv")
    sheet = pl.read_csv("drawn.csv", infer_schema=False)
    sheet.with_columns(is_right=pl.lit("yes")).write_csv("checked.csv")
    return found


def jobs(found: misstep.Result) -> dict[str, Job]:
    """Each works in the folder `t`."""
    one, other, *_ = found.taxonomy.categories
    examples = one.examples[:3]
    pl.DataFrame({"explanation": examples}).write_csv("examples.csv")
    edit = misstep.edit("t")
    return {
        "ingest": ("ingest batch.parquet --into t", lambda: misstep.ingest("batch.parquet", "t")),
        "refit": ("refit t", lambda: misstep.refit("t")),
        "report": ("report t", lambda: misstep.report("t")),
        "export": ("export t", lambda: misstep.export("t")),
        "history, load": ("history t", lambda: misstep.load("t")),
        "diff": ("diff t", lambda: misstep.diff("t")),
        "edit rename": (f"edit t rename {one.id} New", lambda: edit.rename(one.id, "New")),
        "edit merge": (f"edit t merge {one.id} {other.id}", lambda: edit.merge(one.id, other.id)),
        "edit split": (f"edit t split {one.id}", lambda: edit.split(one.id)),
        "edit add": ("edit t add New examples.csv", lambda: edit.add("New", examples)),
        "edit sample": ("edit t sample t/check.xlsx", lambda: edit.sample("t/check.xlsx")),
        "edit correct": ("edit t correct checked.csv", lambda: edit.correct("checked.csv")),
        "edit undo": ("edit t undo", edit.undo),
        "critique --dry-run": (
            f"critique traces.jsonl --llm {JUDGE} --out t/judged --dry-run",
            lambda: misstep.critique("traces.jsonl", JUDGE, "t/judged", dry_run=True),
        ),
        "evaluate, labels": (
            "evaluate t --gold rows.parquet",
            lambda: misstep.evaluate("t", "rows.parquet"),
        ),
        "evaluate, traces": (
            "evaluate traces.jsonl --gold traces.jsonl",
            lambda: misstep.evaluate("traces.jsonl", "traces.jsonl"),
        ),
    }


def afresh() -> None:
    shutil.rmtree("t", ignore_errors=True)
    shutil.copytree("first", "t")


def main(corpora: Path, sizes: Annotated[list[int] | None, typer.Argument()] = None) -> None:
    real = real_rows(corpora)
    for size in sizes or [2_000, 30_000]:
        print(f"\n| {size:,} rows | Command | Function |\n| --- | --- | --- |")
        with TemporaryDirectory() as work, chdir(work):
            found = prepare(of_size(real, size + BATCH_ROWS))
            for title, (arguments, function) in jobs(found).items():
                afresh()
                command = measure("misstep", *arguments.split())
                afresh()
                print(f"| {title} | {command} | {timeit(function, number=1):.1f} s |", flush=True)


typer.run(main)
