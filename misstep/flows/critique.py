"""`critique` as a flow."""

from pathlib import Path
from typing import Any

from misstep.flows.declaring import Paths, flow_of
from misstep.flows.runner import TaskRunner
from misstep.jobs.critique import Critiques, critique


@flow_of(critique, traces=Paths, llm=str | list[str], out=Path, taxonomy=Paths | None)
def critique_flow(*args: Any, **options: Any) -> Critiques:
    return critique(*args, **options, runner=TaskRunner())
