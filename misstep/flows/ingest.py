"""`ingest` as a flow, for one batch or for all that is new in an inbox."""

import logging
from pathlib import Path
from typing import Any

from prefect import get_run_logger

from misstep.curation.ingested import Ingested
from misstep.flows.declaring import Paths, flow_of, job_flow
from misstep.flows.inbox.passes import InboxOptions, Outcome, Rejected, StillWriting, take_inbox
from misstep.flows.publishing import publish_batch, publish_rejection, shareable_result
from misstep.flows.runner import resuming
from misstep.jobs.ingest import ingest
from misstep.schema.errors import MisstepError

STATUSES = {
    "added": "was added",
    "duplicate": "was there already",
    "waiting": "is stored, until there are enough rows for a taxonomy",
}


@flow_of(ingest, source=Paths, into=Path)
def ingest_flow(source: Any, into: Any, **options: Any) -> Ingested:
    with resuming(into) as runner:
        result = ingest(source, into, **options, runner=runner)
    publish_batch(result)
    return result


@job_flow
def inbox_flow(inbox: Path, into: Path, options: InboxOptions | None = None) -> dict[str, Outcome]:
    """Ingest each new file of an inbox as one batch."""
    outcomes = {}
    with resuming(into) as runner:
        for name, outcome in take_inbox(inbox, into, options or InboxOptions(), runner):
            _report(into, name, outcome)
            outcomes[name] = outcome
        if failed := [f"{name} ({o})" for name, o in outcomes.items() if isinstance(o, Exception)]:
            raise MisstepError(f"Left for the next run: {'; '.join(failed)}")
    return outcomes


def _report(into: Path, name: str, outcome: Outcome) -> None:
    log = get_run_logger()
    match outcome:
        case StillWriting():
            log.info("%s is still being written, and waits.", name)
        case Rejected(reason):
            log.warning("%s is skipped until it changes: %s", name, reason)
            publish_rejection(into, name, reason)
        case Ingested(batch=batch, rows=rows, status=status):
            log.info("%s: batch %s (%d rows) %s.", name, batch, rows, STATUSES[status])
            # The run's log goes to the server. Notes that may quote rows stay on the console.
            shared = shareable_result(outcome)
            for note in outcome.notes:
                (log if shared.notes else logging.getLogger(__name__)).warning("%s", note)
            for category in shared.new_categories:
                log.info("New category: %s", category.name)
            publish_batch(outcome)
        case _:
            trace = None if isinstance(outcome, MisstepError) else outcome
            log.error("%s is left for the next run: %s", name, outcome, exc_info=trace)
