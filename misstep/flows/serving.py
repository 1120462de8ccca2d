"""Watch an inbox on a Prefect schedule."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect import Flow, get_client
from prefect.client.schemas.schedules import CronSchedule
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from misstep.curation.llm_choice import NO_LLM
from misstep.curation.settings import check_settings, settings_conflict
from misstep.flows.dask_cluster import on_dask
from misstep.flows.inbox.judging import DAILY_CALLS
from misstep.flows.inbox.passes import SETTLE_SECONDS, InboxOptions, check_inbox
from misstep.flows.ingest import inbox_flow
from misstep.flows.publishing import name_for
from misstep.flows.server import free_port, is_outage, prefect_server, server_is_set
from misstep.judges.calls import connected, panel_of
from misstep.llm import connect
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns
from misstep.schema.taxonomy import Settings
from misstep.store.folder import open_state

log = logging.getLogger(__name__)


def serve(
    inbox: str | os.PathLike[str],
    into: str | os.PathLike[str],
    cron: str,
    *,
    timezone: str = "UTC",
    port: int = 0,
    dask: str | None = None,
    judges: str | Sequence[str] | None = None,
    max_calls: int = DAILY_CALLS,
    settle_seconds: float = SETTLE_SECONDS,
    approval: bool | None = None,
    llm: str | None = None,
    seed: int | None = None,
    categories: int | None = None,
    encoder: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> None:
    """Ingest each new file of `inbox` on a schedule, until the process is stopped.

    It uses the configured Prefect server, or starts one on loopback at `port`. With `judges`, the
    files are raw traces. Each run is a spawned process, so a script needs a `__main__` guard.
    """
    judges = [judges] if isinstance(judges, str) else list(judges or [])
    given = locals()
    options = InboxOptions(**{name: given[name] for name in InboxOptions.model_fields})
    source, folder = (Path(path).expanduser().absolute() for path in (inbox, into))
    schedule = _schedule(cron, timezone)
    check_inbox(source, folder, options)
    _check_options(options)
    if conflict := settings_conflict(open_state(folder), seed, categories, encoder):
        raise MisstepError(conflict)
    flow = on_dask(inbox_flow, dask) if dask else inbox_flow
    parameters = {"inbox": str(source), "into": str(folder), "options": options.model_dump()}
    if not server_is_set():  # chosen once, so that the UI keeps its address after a restart
        port = free_port(port)
    started = is_down = False
    # Prefect's runner gives up after three failed polls, so a new one takes over after an outage.
    while True:
        try:
            with prefect_server(port) as address, _pause_on_exit(flow, name_for(folder)):
                started, is_down = True, False
                print(f"Prefect's UI: {address}", flush=True)
                print(f"Watching {source} on {cron!r} ({timezone}). Ctrl-C stops it.", flush=True)
                flow.serve(
                    name_for(folder),
                    schedules=[schedule],
                    parameters=parameters,
                    limit=1,
                    paused=False,
                    # If its own pause fails, the runner abandons the run that is under way.
                    pause_on_shutdown=False,
                    print_starting_message=False,
                    entrypoint_type=EntrypointType.MODULE_PATH,
                )
            return
        except Exception as error:
            if not (started and is_outage(error)):
                raise
            log.debug("The outage's cause", exc_info=True)
        if not is_down:
            log.warning("The Prefect server does not answer. Files wait until it is back.")
        is_down = True
        try:
            time.sleep(get_current_settings().runner.poll_frequency)
        except KeyboardInterrupt:
            return


@contextmanager
def _pause_on_exit(flow: Flow[..., Any], name: str) -> Iterator[None]:
    """Pause the schedule when serving stops, so that scheduled runs do not pile up."""
    yield
    try:
        with get_client(sync_client=True) as client:
            client.pause_deployment(client.read_deployment_by_name(f"{flow.name}/{name}").id)
    except Exception as error:  # `serve` would treat it as an outage, and restart
        log.warning("The schedule could not be paused: %s", error)


def _schedule(cron: str, timezone: str) -> CronSchedule:
    try:
        return CronSchedule(cron=cron, timezone=timezone)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("timezone",):
            problem = f"--timezone {timezone!r} is not a time zone, such as Europe/Paris."
        else:
            problem = f'--cron {cron!r} is not a cron expression, such as "0 * * * *" (hourly).'
        raise MisstepError(problem) from None


def _check_options(options: InboxOptions) -> None:
    """Fail at start-up on a missing key, or on a key in a spec, which Prefect would store."""
    check_settings(Settings(seed=options.seed or 0, categories=options.categories))
    if options.llm and options.llm != NO_LLM:
        connect(options.llm)
    if options.judges:
        connected(panel_of(options.judges))
