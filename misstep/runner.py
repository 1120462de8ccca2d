"""What runs a job's stages. Flows pass a subclass that runs them as Prefect tasks."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, ParamSpec, TypeVar

from joblib import cpu_count

log = logging.getLogger(__name__)

REPORT_SECONDS = 20
MOST_THREADS = 8  # each holds a shard in memory

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


class Runner:
    """Calls each stage in this process, and works on several shards at once in threads."""

    def run(
        self, stage: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        return stage(*args, **kwargs)

    def map(
        self,
        stage: Callable[Concatenate[Any, Arguments], Outcome],
        shards: Sequence[Any],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> list[Outcome]:
        """Run a stage on each shard. Its arguments may have to cross to another machine."""
        pool = ThreadPoolExecutor(min(cpu_count(), MOST_THREADS))
        try:
            outcomes = pool.map(lambda shard: stage(shard, *args, **kwargs), shards)
            return with_progress(outcomes, len(shards))
        finally:  # after an error or Ctrl-C, no further shard starts
            pool.shutdown(wait=False, cancel_futures=True)


def with_progress(outcomes: Iterable[Outcome], count: int) -> list[Outcome]:
    """Collect the outcomes, logging progress every REPORT_SECONDS."""
    done, reported = [], time.monotonic()
    for outcome in outcomes:
        done.append(outcome)
        if time.monotonic() > reported + REPORT_SECONDS and len(done) < count:
            log.info("  %d%% done", 100 * len(done) // count)
            reported = time.monotonic()
    return done


DIRECT = Runner()
