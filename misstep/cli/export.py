"""`misstep export`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import misstep
from misstep.cli import options


def export(
    folder: Annotated[Path, Argument(help="A folder that `discover` wrote.")],
    out: Annotated[Path | None, Option(help="Where to write. By default, export/ in it.")] = None,
    formats: Annotated[
        list[str] | None,
        Option(
            "--format",
            help="grace, guide, prompt, csv, jsonl or regression; repeatable. By default, all.",
        ),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write the taxonomy and the labels in forms that other tools read."""
    for path in misstep.export(folder, out, formats=formats, overwrite=overwrite):
        typer.echo(f"Wrote {path}")
