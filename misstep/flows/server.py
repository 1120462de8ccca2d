"""The Prefect server that runs report to: the configured one, or else our own on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prefect import get_client
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import get_current_settings, temporary_settings
from prefect.utilities.services import ServiceErrorThresholdExceeded, is_transient_http_error

from misstep.schema.errors import MisstepError

LOOPBACK = "127.0.0.1"
STOP_SECONDS = 15


def server_is_set() -> bool:
    return bool(get_current_settings().api.url)


def is_outage(error: BaseException) -> bool:
    """Whether the server was unreachable, as opposed to refusing a key or a request."""
    if isinstance(error, BaseExceptionGroup):
        return all(map(is_outage, error.exceptions))
    if isinstance(error, ServiceErrorThresholdExceeded) or is_transient_http_error(error):
        return True
    return error.__cause__ is not None and is_outage(error.__cause__)


@contextmanager
def prefect_server(port: int = 0) -> Iterator[str | None]:
    """Gives the address of the server's UI. `port` is for our own; 0 takes any that is free."""
    settings = get_current_settings()
    if server_is_set():
        _check_reachable("Start it, check its key, or unset PREFECT_API_URL.")
        yield settings.ui_url
        return
    with own_server(port) as address, reporting_to(f"{address}/api"):
        _check_reachable(f"If you use a proxy, add {LOOPBACK} to NO_PROXY.")
        yield address


@contextmanager
def reporting_to(api_url: str) -> Iterator[None]:
    """Use this server, and flush background logs and events to it on exit."""
    with temporary_settings({"api.url": api_url}):
        try:
            yield
        finally:
            APILogWorker.drain_all()
            EventsWorker.drain_all()


@contextmanager
def own_server(port: int = 0) -> Iterator[str]:
    """Start a server on loopback. Unlike Prefect's temporary one, it has a scheduler and a UI."""
    port, settings = free_port(port), get_current_settings()
    address = f"http://{LOOPBACK}:{port}"
    environment = {
        # By default Prefect copies its UI into its own package, which may be read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(settings.home / "ui"),
        **os.environ,
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_UI_API_URL": "/api",
        # By default any web page that the user opens may call the server.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,
    }
    command = [sys.executable, "-P", str(Path(__file__).with_name("server_process.py")), str(port)]
    # In a group of its own it outlasts Ctrl-C, and so can record how the runs ended.
    server = subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        env=environment,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
    )
    try:
        deadline = time.monotonic() + settings.server.ephemeral.startup_timeout_seconds
        while not _listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise MisstepError("Prefect's server did not start. Try `prefect server start`.")
            time.sleep(0.2)
        yield address
    finally:
        try:
            server.communicate(timeout=STOP_SECONDS)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


def _check_reachable(remedy: str) -> None:
    """Make a real API call, since Prefect's health check passes even with a wrong key."""
    try:
        with get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except Exception as error:  # Prefect's, its HTTP client's and pydantic's share no base class
        url, cause = get_current_settings().api.url, str(error).partition("\n")[0]
        raise MisstepError(
            f"The Prefect server at {url} does not answer ({cause}). {remedy}"
        ) from error


def free_port(port: int) -> int:
    """`port` if nothing listens on it, or for 0 any port that is free."""
    try:
        with socket.create_server((LOOPBACK, port)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise MisstepError(f"Port {port} cannot be used ({error}). Choose another.") from error


def _listening(port: int) -> bool:
    """Uvicorn opens its port only once the application has started."""
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
