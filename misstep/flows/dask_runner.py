"""Prefect's Dask task runner, adapted to workers that outlive a Prefect server."""

from contextlib import suppress
from typing import Any

from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect_dask.task_runners import DaskTaskRunner

FLUSH_SECONDS = 10


class ReportingDaskRunner(DaskTaskRunner):
    """Flushes the workers' logs and events after each run.

    Until then, a worker keeps sending them to the server of the first run that it served.
    """

    has_submitted = False  # reading `self.client` would otherwise connect just to flush

    def submit(self, *args: Any, **kwargs: Any) -> Any:
        self.has_submitted = True
        return super().submit(*args, **kwargs)

    def __exit__(self, *args: Any) -> None:
        if self.has_submitted:
            with suppress(OSError):  # losing the cluster now must not fail a finished run
                client: Any = self.client
                client.run(_flush_logs_and_events, on_error="ignore")
        super().__exit__(*args)


async def _flush_logs_and_events() -> None:
    for service in (APILogWorker, EventsWorker):
        await service.drain_all(FLUSH_SECONDS)  # type: ignore[misc]
