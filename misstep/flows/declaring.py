"""What every flow shares: its name, its task runner, and its job's parameters."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any

from prefect import Flow
from prefect.task_runners import ThreadPoolTaskRunner

from misstep.runner import Arguments, Outcome

Paths = Path | list[Path]


def job_flow(body: Callable[Arguments, Outcome]) -> Flow[Arguments, Outcome]:
    """`label_flow` appears in Prefect as misstep-label."""
    # One shard already keeps every core busy.
    one_at_a_time: Any = ThreadPoolTaskRunner(max_workers=1)
    name = f"misstep-{body.__name__.removesuffix('_flow')}"
    return Flow(body, name=name, task_runner=one_at_a_time, persist_result=False)


def flow_of(
    job: Callable[Arguments, Outcome], **narrowed: object
) -> Callable[[Callable[..., Outcome]], Flow[Arguments, Outcome]]:
    """Declare a flow with the docstring and the parameters of `job`, except `runner`.

    Prefect stores parameters as JSON, so `narrowed` overrides the types of those that also accept
    live objects. A type of None drops the parameter.
    """
    own = signature(job)
    parameters = [
        parameter.replace(annotation=narrowed.get(name, parameter.annotation))
        for name, parameter in own.parameters.items()
        if name != "runner" and narrowed.get(name, Any) is not None
    ]

    def declare(body: Any) -> Flow[Arguments, Outcome]:
        body.__signature__, body.__doc__ = own.replace(parameters=parameters), job.__doc__
        return job_flow(body)

    return declare
