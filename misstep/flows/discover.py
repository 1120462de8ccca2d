"""`discover` and `label` as flows."""

from pathlib import Path
from typing import Any

from misstep.curation.result import Result
from misstep.flows.declaring import Paths, flow_of
from misstep.flows.runner import resuming
from misstep.jobs.discover import discover
from misstep.jobs.label import label


@flow_of(
    discover,
    source=Paths,
    out=Path | None,
    encoder=str | None,
    embeddings=None,
    codebook=Path | list[Path | dict[str, Any]] | None,
)
def discover_flow(source: Any, out: Any = None, **options: Any) -> Result:
    with resuming(out) as runner:
        return discover(source, out, **options, runner=runner)


@flow_of(label, source=Paths, taxonomy=Path, out=Path | None, encoder=None, embeddings=None)
def label_flow(source: Any, taxonomy: Any, out: Any = None, **options: Any) -> Result:
    with resuming(out) as runner:
        return label(source, taxonomy, out, **options, runner=runner)
