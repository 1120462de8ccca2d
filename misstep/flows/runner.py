"""Runs a job's stages as Prefect tasks."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Concatenate

from prefect import Task
from prefect.cache_policies import NO_CACHE

from misstep.jobs.runner import Arguments, Outcome, Runner, with_progress
from misstep.schema.errors import MisstepError

RETRY_SECONDS = [1.0, 5.0]
WRONG_PATH = (
    FileExistsError,
    FileNotFoundError,
    IsADirectoryError,
    NotADirectoryError,
    PermissionError,
)


class TaskRunner(Runner):
    """For use inside a flow. Shards go to the flow's task runner, which may be a cluster's."""

    def run(
        self, stage: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        outcome: Outcome = _task(stage)(partial(stage, *args, **kwargs))
        return outcome

    def map(
        self,
        stage: Callable[Concatenate[Any, Arguments], Outcome],
        shards: Sequence[Any],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> list[Outcome]:
        task = _task(stage)
        futures = [task.submit(partial(stage, shard, *args, **kwargs)) for shard in shards]
        return with_progress((future.result() for future in futures), len(futures))


def _task(stage: Callable[..., Any]) -> Any:
    return Task(
        _call,
        name=stage.__name__.replace("_", " ").strip(),
        cache_policy=NO_CACHE,
        persist_result=False,  # results hold users' text, and would be pickled
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_may_pass,
    )


def _call(bound: Callable[[], Any]) -> Any:
    # Prefect searches a task's arguments for futures, but cannot see into a bound call.
    return bound()


def _may_pass(task: Any, task_run: Any, state: Any) -> bool:
    """Bad input stays bad, and so does a bug. A fault of the disk or the network may not."""
    error = state.data
    while isinstance(error, MisstepError):
        error = error.__cause__
    return isinstance(error, OSError | MemoryError) and not isinstance(error, WRONG_PATH)
