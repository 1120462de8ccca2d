"""The jobs as Prefect flows."""

import os

# Prefect reads this when it is first imported.
os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "120")

from misstep.flows.critique import critique_flow
from misstep.flows.dask_cluster import on_dask
from misstep.flows.discover import discover_flow, label_flow
from misstep.flows.inbox.passes import InboxOptions
from misstep.flows.ingest import inbox_flow, ingest_flow
from misstep.flows.runner import TaskRunner

__all__ = [
    "InboxOptions",
    "TaskRunner",
    "critique_flow",
    "discover_flow",
    "inbox_flow",
    "ingest_flow",
    "label_flow",
    "on_dask",
]
