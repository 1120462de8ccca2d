"""`misstep serve`."""

import logging
import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import misstep
from misstep.cli import options


@options.with_options("reading", options.reading)
def serve(
    inbox: Annotated[Path, Argument(help="The folder that batches arrive in. It is only read.")],
    into: Annotated[Path, Option(help="The taxonomy's folder. An empty one starts a taxonomy.")],
    cron: Annotated[str, Option(metavar="EXPR", help='When to look: "0 * * * *" is hourly.')],
    timezone: Annotated[str, Option(help="Of the schedule.")] = "UTC",
    port: Annotated[
        int, Option(help="For misstep's own Prefect server, if none is configured. 0 takes any.")
    ] = 0,
    settle_seconds: Annotated[
        float, Option(min=0, help="A file waits until it has not changed for this long.")
    ] = 10,
    judges: Annotated[
        list[str] | None,
        Option("--judge", metavar="SPEC", help="Files are raw traces, for this LLM. Repeatable."),
    ] = None,
    max_calls: Annotated[
        int, Option(help="The most calls to the judges in a day (UTC). Other files wait.")
    ] = 1000,
    approval: options.Approval = None,
    llm: options.RememberedLlm = None,
    seed: options.Seed = None,
    categories: options.Categories = None,
    encoder: options.Encoder = None,
    dask: options.Dask = None,
    *,
    reading: options.Keywords,
) -> None:
    """Ingest each new file of an inbox, on a Prefect schedule."""
    arguments = dict(locals())
    if not logging.getLogger("misstep").isEnabledFor(logging.INFO):
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "WARNING")
    del arguments["reading"]
    misstep.serve(**arguments, **reading)
