"""`discover` and `label` as flows."""

from pathlib import Path
from typing import Any

from misstep.flows.declaring import Paths, flow_of
from misstep.flows.runner import TaskRunner
from misstep.jobs.discover import discover
from misstep.jobs.label import label
from misstep.jobs.result import Result


@flow_of(discover, source=Paths, out=Path | None)
def discover_flow(*args: Any, **options: Any) -> Result:
    return discover(*args, **options, runner=TaskRunner())


@flow_of(label, source=Paths, taxonomy=Path, out=Path | None)
def label_flow(*args: Any, **options: Any) -> Result:
    return label(*args, **options, runner=TaskRunner())
