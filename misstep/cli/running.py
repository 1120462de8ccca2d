"""Whether a command runs its job directly, or as a Prefect flow."""

import os
import tomllib
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any


def run_job(name: str, *, dask: str | None = None, **arguments: Any) -> Any:
    """Run it as a flow only if a server or a cluster is set. Otherwise Prefect just costs time."""
    if dask or _has_prefect_settings():
        # The command shows its own progress and errors. Prefect's log still goes to the server.
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
        from misstep import flows
        from misstep.flows.server import prefect_server, server_is_set

        if dask or server_is_set():
            _check_llms(arguments.get("llm"))
            flow = getattr(flows, f"{name}_flow")
            flow = flows.on_dask(flow, dask) if dask else flow
            with prefect_server():
                return flow(**arguments)
    return getattr(import_module("misstep"), name)(**arguments)


def _check_llms(specs: str | list[str] | None) -> None:
    """Prefect stores a flow's parameters, so a spec with a key in it must be refused first."""
    from misstep.curation.llm_choice import NO_LLM
    from misstep.llm.spec import parse_spec

    for spec in [specs] if isinstance(specs, str) else specs or []:
        if spec != NO_LLM:
            parse_spec(spec)


def _has_prefect_settings() -> bool:
    """Whether any of Prefect's sources of settings is in use. Only then is Prefect imported."""
    from dotenv import dotenv_values

    dotenv, tools = {}, {}
    with suppress(OSError, ValueError):  # absent or malformed, and not ours to report
        dotenv = dotenv_values(".env")
    with suppress(OSError, ValueError):
        tools = tomllib.loads(Path("pyproject.toml").read_text("utf-8")).get("tool", {})
    home = os.path.expanduser(os.environ.get("PREFECT_HOME", "~/.prefect"))  # noqa: PTH111
    return (
        not {"PREFECT_API_URL", "PREFECT_PROFILES_PATH"}.isdisjoint(os.environ)
        or any(name.startswith("PREFECT_") for name in dotenv)
        or "prefect" in tools
        or any(map(os.path.isfile, ("prefect.toml", f"{home}/profiles.toml")))
    )
