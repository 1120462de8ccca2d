"""One real Prefect server for the whole test run. Import this before Prefect."""

import atexit
import os
import shutil
import tempfile
import time
from contextlib import suppress

import pytest

# No test may reach the developer's own server, profiles or database, or report to anyone.
for name in [name for name in os.environ if name.startswith("PREFECT_")]:
    del os.environ[name]
HOME = tempfile.mkdtemp(prefix="misstep-prefect-")
atexit.register(shutil.rmtree, HOME, ignore_errors=True)
os.environ.update(
    PREFECT_HOME=HOME,
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS="600",
)
PATIENCE = 600  # seconds; only a failing test waits this long


@pytest.fixture(scope="session")
def prefect_url():
    from misstep.flows.server import own_server

    with own_server() as address:
        yield f"{address}/api"


@pytest.fixture
def prefect_client(prefect_url, monkeypatch):
    """Makes the server the configured one, for this process and for those that it starts."""
    from prefect import get_client

    from misstep.flows.server import reporting_to

    monkeypatch.setenv("PREFECT_API_URL", prefect_url)
    with reporting_to(prefect_url), get_client(sync_client=True) as client:
        yield client


def eventually(found):
    """Task runs and events reach the server in the background."""
    deadline = time.monotonic() + PATIENCE
    while not (value := found()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.3)
    return value


def read(url, what, **filters):
    """What the server's API holds: flow_runs, task_runs, artifacts, deployments, events or logs."""
    import httpx

    def answer():
        """None while the server is restarting, or its database is locked."""
        with suppress(httpx.TransportError):
            reply = httpx.post(f"{url}/{what}/filter", json=filters, timeout=PATIENCE)
            return None if reply.status_code == 503 else reply.raise_for_status()

    found = eventually(answer).json()
    return found["events"] if what == "events" else found


def runs_on(url, path):
    """The flow runs that have `path` in a parameter, oldest first."""
    runs = read(url, "flow_runs", sort="START_TIME_ASC")
    return [run for run in runs if str(path) in str(run["parameters"])]


def of_run(url, what, run):
    return read(url, what, flow_runs={"id": {"any_": [run["id"]]}})
