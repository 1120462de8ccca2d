"""Prefect's Dask task runner, for workers that outlive the server they report to."""

from contextlib import suppress
from typing import Any

from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect_dask.task_runners import DaskTaskRunner

REPORT_SECONDS = 10


class ReportingDaskRunner(DaskTaskRunner):
    """Until a worker's reports are drained, it sends every run's to the first run's server."""

    def __exit__(self, *args: Any) -> None:
        client: Any = self._client  # None if the run had no shards
        if client:
            with suppress(OSError):  # a cluster that has gone must not fail a finished run
                client.run(_send_reports, on_error="ignore")
        super().__exit__(*args)


async def _send_reports() -> None:
    for service in (APILogWorker, EventsWorker):
        await service.drain_all(REPORT_SECONDS)  # type: ignore[misc]
