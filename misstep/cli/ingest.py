"""`misstep ingest`."""

import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from misstep.cli import options
from misstep.cli.printing import show_notes
from misstep.cli.running import run_job

if TYPE_CHECKING:
    from misstep.curation.ingested import Ingested


@options.with_options("reporting", options.reporting)
@options.with_options("reading", options.reading)
def ingest(
    inputs: options.Inputs,
    into: Annotated[Path, Option(help="A taxonomy's folder, or a new one to start it in.")],
    date: Annotated[
        datetime.datetime | None,
        Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="The batch's date, if not today."),
    ] = None,
    replaces: Annotated[
        str | None, Option(metavar="BATCH", help="The id or file name of a batch that it corrects.")
    ] = None,
    approval: options.Approval = None,
    llm: options.RememberedLlm = None,
    seed: options.Seed = None,
    categories: options.Categories = None,
    encoder: options.Encoder = None,
    dask: options.Dask = None,
    *,
    reading: options.Keywords,
    reporting: options.Keywords,
) -> None:
    """Add a batch: label it, test it for drift, and grow the taxonomy if it must."""
    result = run_job(
        "ingest",
        source=inputs,
        into=into,
        date=date.date() if date else None,
        replaces=replaces,
        approval=approval,
        llm=llm,
        seed=seed,
        categories=categories,
        encoder=encoder,
        dask=dask,
        **reading,
        **reporting,
    )
    _show(result)


def _show(result: "Ingested") -> None:
    show_notes(result.notes)
    batch, taxonomy = f"batch {result.batch} ({result.rows:,} rows)", result.taxonomy
    if result.status == "duplicate":
        echo(f"Nothing was added: {result.folder} has already had {batch}.")
        return
    if not taxonomy:
        echo(f"Kept {batch}. There are too few rows to find categories in, so it waits for more.")
        return
    echo(
        f"Added {batch}. Version {taxonomy.version} has {len(taxonomy.categories)} categories "
        f"and {taxonomy.rows:,} rows."
    )
    for category in result.new_categories:
        echo(f"New category {category.id}: {category.name} ({category.count:,} rows).")
    for category in (proposal.category for proposal in taxonomy.pending):
        echo(f"Waiting for approval: {category.id}, {category.name} ({category.count:,} rows).")
    if result.drift:
        names = {category.id: category.name for category in taxonomy.categories}
        echo("Drift:" if result.drift.alarm else "No category rose or fell by more than chance.")
        for sentence in result.drift.sentences(names):
            echo(f"  {sentence}")
