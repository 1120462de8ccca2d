"""`misstep assemble`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import misstep
from misstep.cli import options
from misstep.cli.printing import show_notes


def assemble(
    judged: Annotated[
        list[Path], Argument(help="A folder that `critique` wrote, or GRACE's files.")
    ],
    out: Annotated[Path, Option(help="The folder for train.jsonl and test.jsonl.")],
    per_category: Annotated[int, Option(help="The most training traces for one category.")] = 500,
    test_size: Annotated[
        int | None, Option(help="By default, a tenth of the faulty traces.")
    ] = None,
    seed: int = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace those two files.")] = False,
    encoding: options.Encoding = None,
) -> None:
    """Choose a balanced training set and a hard test set from judged traces."""
    result = misstep.assemble(**locals())
    show_notes(result.notes)
    counts = result.counts
    faulty, clean = counts["train_faulty"], counts["train_clean"]
    typer.echo(f"{result.train}: {faulty:,} faulty and {clean:,} clean traces")
    for category, count in result.categories.items():
        typer.echo(f"  {count:,} with {category}")
    typer.echo(f"{result.test}: {counts['test']:,} trace(s)")
