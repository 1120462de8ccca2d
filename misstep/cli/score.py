"""`misstep score`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import misstep
from misstep.cli import options
from misstep.cli.printing import show_notes


def score(
    traces: Annotated[list[Path], Argument(help="Files or folders of reasoning traces.")],
    reward_model: Annotated[str, Option(help="A Hugging Face model's id or folder.")],
    out: Annotated[Path, Option(help="The folder for scores.jsonl.")],
    separator: Annotated[
        str, Option(help=r"What ended each step in its training. \n is a line end.")
    ] = r"\n",
    device: Annotated[str, Option(help="Such as cuda.")] = "cpu",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace scores.jsonl.")] = False,
    trace_column: options.TraceColumn = None,
    encoding: options.Encoding = None,
) -> None:
    """Have a reward model score each step of raw traces."""
    separator = separator.replace(r"\n", "\n")
    result = misstep.score(**locals())
    show_notes(result.notes)
    typer.echo(f"Scored {sum(map(bool, result.step_scores)):,} traces.\nWrote {result.path}")
