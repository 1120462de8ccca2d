"""Runs a job's stages as Prefect tasks."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Concatenate

import joblib
import polars as pl
from prefect import Task
from prefect.cache_policies import NO_CACHE

from misstep.runner import Arguments, Outcome, Runner, with_progress
from misstep.schema.errors import MisstepError
from misstep.store.shards import drop_shards, keep_shard, kept_shard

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


class ResumingRunner(TaskRunner):
    """Keeps each finished shard in a folder, and runs none that is there already.

    The flow's own process writes them, since a cluster's workers need not see the folder.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def map(
        self,
        stage: Callable[Concatenate[Any, Arguments], Outcome],
        shards: Sequence[Any],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> list[Outcome]:
        task, work = _task(stage), joblib.hash((version("misstep"), stage.__name__, args, kwargs))
        keys = [f"{work}-{joblib.hash(pl.DataFrame(s).hash_rows().to_numpy())}" for s in shards]
        kept = {key: kept_shard(self.folder, key) for key in keys}
        futures = {
            key: task.submit(partial(stage, shard, *args, **kwargs))
            for key, shard in zip(keys, shards, strict=True)
            if kept[key] is None
        }

        def outcome(key: str) -> Any:
            if kept[key] is None:
                kept[key] = futures[key].result()
                keep_shard(self.folder, key, kept[key])
            return kept[key]

        return with_progress(map(outcome, keys), len(keys))


@contextmanager
def resuming(out: str | os.PathLike[str] | None) -> Iterator[TaskRunner]:
    """A runner that saves finished shards in `out`, and deletes them if the flow succeeds."""
    if out is None:
        yield TaskRunner()
    else:
        yield ResumingRunner(folder := Path(out).expanduser())
        drop_shards(folder)


def _task(stage: Callable[..., Any]) -> Any:
    return Task(
        _call,
        name=stage.__name__.replace("_", " ").strip(),
        cache_policy=NO_CACHE,
        persist_result=False,  # results hold users' text, and would be pickled
        retries=len(RETRY_SECONDS),
        retry_delay_seconds=RETRY_SECONDS,
        retry_condition_fn=_is_transient,
    )


def _call(bound: Callable[[], Any]) -> Any:
    # Binding the arguments stops Prefect from walking large ones in search of futures.
    return bound()


def _is_transient(task: Any, task_run: Any, state: Any) -> bool:
    """Retry disk, network and memory errors, but not bad input, wrong paths or bugs."""
    error = state.data
    while isinstance(error, MisstepError):
        error = error.__cause__
    return isinstance(error, OSError | MemoryError) and not isinstance(error, WRONG_PATH)
