"""Whether a command runs its job directly, or as a Prefect flow."""

import os
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any


def run_job(name: str, *, dask: str | None = None, **arguments: Any) -> Any:
    """With no server to show the run, Prefect would only add seconds of start-up."""
    if dask or _server_may_be_set():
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


def _server_may_be_set() -> bool:
    """Look where Prefect looks for its settings, without the cost of importing it."""
    if os.environ.get("PREFECT_API_URL") or Path("prefect.toml").is_file():
        return True
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect"))
    signs = {
        Path(os.environ.get("PREFECT_PROFILES_PATH", home / "profiles.toml")): b"PREFECT_API_URL",
        Path(".env"): b"PREFECT_",
        Path("pyproject.toml"): b"[tool.prefect",
    }
    for path, sign in signs.items():
        with suppress(OSError, RuntimeError):  # no such file, or no home folder
            if sign in path.expanduser().read_bytes():
                return True
    return False
