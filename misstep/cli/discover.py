"""`misstep discover`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from misstep.cli import options
from misstep.cli.running import run_job
from misstep.cli.summary import show

Codebook = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="Your own categories, or grace or retraceqa. It may be repeated."),
]
Closed = Annotated[bool, Option("--closed", help="Find no categories beyond the codebook's.")]


@options.with_options("reporting", options.reporting)
@options.with_options("reading", options.reading)
def discover(
    inputs: options.Inputs,
    out: options.Out,
    seed: options.Seed = 0,
    categories: options.Categories = None,
    codebook: Codebook = None,
    closed: Closed = False,
    llm: options.Llm = None,
    restate: options.Restate = None,
    encoder: options.Encoder = None,
    overwrite: options.Overwrite = False,
    dask: options.Dask = None,
    *,
    reading: options.Keywords,
    reporting: options.Keywords,
) -> None:
    """Find a taxonomy of mistakes, label the input and write the report."""
    result = run_job(
        "discover",
        source=inputs,
        out=out,
        seed=seed,
        categories=categories,
        codebook=codebook or None,
        closed=closed,
        llm=llm,
        restate=restate,
        encoder=encoder,
        overwrite=overwrite,
        dask=dask,
        **reading,
        **reporting,
    )
    show(result)
