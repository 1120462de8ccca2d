"""What runs a job's stages. Flows pass a subclass that runs them as Prefect tasks."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeVar

log = logging.getLogger(__name__)

REPORT_SECONDS = 20

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


class Runner:
    """Calls each stage here and now."""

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
        return with_progress((stage(shard, *args, **kwargs) for shard in shards), len(shards))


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
