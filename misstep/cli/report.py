"""`misstep report`."""

from pathlib import Path
from typing import Annotated

import typer

import misstep
from misstep.cli import options
from misstep.cli.printing import show_notes


@options.with_options("reporting", options.reporting)
def report(
    folder: Annotated[Path, typer.Argument(help="A folder that `discover` or `ingest` wrote.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the page here, and leave the folder as it is."),
    ] = None,
    overwrite: options.Overwrite = False,
    *,
    reporting: options.Keywords,
) -> None:
    """Draw the report again. The folder remembers the options for later runs."""
    from misstep.store.outputs import REPORT_FILE

    drawn = misstep.report(folder, reporting["report"], out=out, overwrite=overwrite)
    for finding in drawn.findings:
        typer.echo(finding)
    show_notes(drawn.notes)
    typer.echo(f"Wrote {out or folder / REPORT_FILE}")
