"""`misstep discover`."""

from misstep.cli import options
from misstep.cli.running import run_job
from misstep.cli.summary import show


@options.with_options("reporting", options.reporting)
@options.with_options("reading", options.reading)
def discover(
    inputs: options.Inputs,
    out: options.Out,
    seed: options.Seed = 0,
    categories: options.Categories = None,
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
        llm=llm,
        restate=restate,
        encoder=encoder,
        overwrite=overwrite,
        dask=dask,
        **reading,
        **reporting,
    )
    show(result)
