"""The `misstep` command. Each job is imported only when it is run."""

import atexit
import gc
import logging
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from misstep import process
from misstep.cli.assemble import assemble
from misstep.cli.compare import compare
from misstep.cli.critique import critique
from misstep.cli.discover import discover
from misstep.cli.edit import edit
from misstep.cli.evaluate import evaluate
from misstep.cli.export import export
from misstep.cli.ingest import ingest
from misstep.cli.label import label
from misstep.cli.printing import print_utf8
from misstep.cli.probe import probe
from misstep.cli.refit import refit
from misstep.cli.report import report
from misstep.cli.review import review
from misstep.cli.score import score
from misstep.cli.serve import serve
from misstep.cli.versions import diff, history
from misstep.schema.errors import MisstepError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    discover,
    label,
    compare,
    ingest,
    refit,
    diff,
    history,
    serve,
    report,
    review,
    export,
    critique,
    score,
    assemble,
    probe,
    evaluate,
):
    app.command()(command)
app.add_typer(edit)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"misstep {version('misstep')}")
        raise typer.Exit


@app.callback()
def _start(
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find what kinds of mistake a pile of reasoning critiques describes."""
    log = logging.getLogger("misstep")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.WARNING if quiet else logging.INFO)


def main() -> None:
    # Garbage collection during the heavy imports, and at exit, would take about a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    process.is_command = True
    print_utf8()
    try:
        app(prog_name="misstep")
    except (MisstepError, OSError) as error:  # such as a file that another program holds open
        sys.exit(f"Error: {error}")
    except SystemExit as stop:
        if stop.code == 130:  # typer exits silently with this on Ctrl-C
            typer.echo("Interrupted. No file is left half written.", err=True)
        raise
