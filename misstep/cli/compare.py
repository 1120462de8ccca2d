"""`misstep compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, echo

import misstep
from misstep.cli import options
from misstep.cli.printing import console, show_notes

if TYPE_CHECKING:
    from misstep.reports.compare.model import Changes

REGRESSED = 3  # 1 is an error, and 2 a wrong option


@options.with_options("reading", options.reading)
def compare(
    before: Annotated[Path, Argument(help="The earlier run's file or folder.")],
    after: Annotated[Path, Argument(help="The later run's.")],
    out: Annotated[Path | None, Option(help="The folder to write.")] = None,
    taxonomy: Annotated[
        Path | None, Option(help="A folder that `discover` wrote. By default, one is found.")
    ] = None,
    paired: Annotated[
        bool | None,
        Option("--paired/--unpaired", help="Whether to match cases. By default the ids decide."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print it as JSON.")] = False,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help=f"Exit with {REGRESSED} if anything got worse.")
    ] = False,
    seed: options.Seed = 0,
    categories: options.Categories = None,
    llm: options.Llm = None,
    encoder: options.Encoder = None,
    overwrite: options.Overwrite = False,
    *,
    reading: options.Keywords,
) -> None:
    """Show which kinds of failure got better or worse between two runs."""
    comparison = misstep.compare(
        before,
        after,
        out,
        taxonomy=taxonomy,
        paired=paired,
        seed=seed or 0,
        categories=categories,
        llm=llm,
        encoder=encoder,
        overwrite=overwrite,
        **reading,
    )
    if as_json:
        echo(comparison.json())
    else:
        _show(comparison.changes)
    show_notes([*comparison.changes.caveats, *comparison.notes])
    if comparison.paths:
        echo(f"Wrote {', '.join(map(str, comparison.paths))}", err=as_json)
    if fail_on_regression and comparison.regressed:
        raise Exit(REGRESSED)


def _show(changes: "Changes") -> None:
    from rich.table import Column, Table

    from misstep.reports.compare import summary

    (first, *numbers, last), rows = summary.table(changes)
    columns = (Column(name, justify="right") for name in numbers)
    table = Table(first, *columns, last, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console().print("", table, "")
    for sentence in (summary.headline(changes), *summary.overview(changes)):
        echo(sentence)
