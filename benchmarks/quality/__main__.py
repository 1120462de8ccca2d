"""`python -m benchmarks.quality COMMAND` prints the tables in docs/benchmarks.md."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks.quality import names
from benchmarks.quality.ablation import ablation
from benchmarks.quality.caching import caching
from benchmarks.quality.codebook import codebook
from benchmarks.quality.evidence import evidence
from benchmarks.quality.graders import graders
from benchmarks.quality.groups import groups, varied
from benchmarks.quality.kinds import kinds
from benchmarks.quality.stability import stability
from benchmarks.quality.teaching import teaching

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def main(
    context: typer.Context,
    cache: Annotated[Path, typer.Option(help="For embeddings and the peers' labels.")] = Path(
        ".benchmark_cache"
    ),
) -> None:
    """How good misstep's categories are."""
    context.obj = context.with_resource(caching(cache))


COMMANDS = (groups, varied, stability, kinds, evidence, graders, codebook, teaching, ablation)
for command in COMMANDS:
    app.command()(command)
app.add_typer(names.app, name="names")
app()
