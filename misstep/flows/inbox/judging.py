"""Judge one file of an inbox, and decide unattended whether to retry its failures."""

from dataclasses import replace
from pathlib import Path

from misstep.jobs.critique import Critiques, critique
from misstep.judges.calls import UNBILLED, is_reachable
from misstep.judges.summary import NOT_ASKED
from misstep.llm import LlmError, connect
from misstep.runner import DIRECT, Runner
from misstep.schema.errors import MisstepError
from misstep.schema.traces import digest
from misstep.store.call_counts import add_calls, calls_today

DAILY_CALLS = 1000
TRIES = 3  # failed runs after which a trace is given up, if its judge is otherwise working


class NothingJudgedError(MisstepError):
    """No step has an answer, and asking again would not help."""


def critique_batch(
    path: Path, name: str, judges: list[str], folder: Path, max_calls: int, runner: Runner = DIRECT
) -> Critiques:
    """Judge a file, within the `max_calls` a day that all files of `folder` share.

    Raises `LlmError` if a later run could get the missing answers. That run pays only for those.
    """
    left = max(max_calls - calls_today(folder), 0)
    # By name, so that a file that grows pays only for its new traces.
    result = critique(path, judges, folder / digest(name)[:16], max_calls=left, runner=runner)
    add_calls(folder, result.calls_made)
    left -= result.calls_made

    gaps = result.summary.gaps
    if retriable := [gap for gap in gaps if gap.kind in (*UNBILLED, NOT_ASKED)]:
        asked = {gap.judge for gap in retriable}
        if left < len(asked):
            raise LlmError(
                f"{len(retriable):,} call(s) wait for tomorrow (UTC), as the day's {max_calls:,} "
                "are used up. --max-calls raises the cap."
            )
        # One trace may always fail. A trial call tells that from an outage, which we wait out.
        trace_at_fault = all(gap.kind == "failed" and gap.tries >= TRIES for gap in retriable)
        if trace_at_fault:
            add_calls(folder, len(asked))
            trace_at_fault = all(is_reachable(connect(judge)) for judge in asked)
        if not trace_at_fault:
            cause = max(retriable, key=lambda gap: gap.tries).error
            raise LlmError(f"{len(retriable):,} call(s) have no answer yet: {cause}")
    if not gaps:
        return result
    if result.summary.steps["missing"] == sum(result.summary.steps.values()):
        raise NothingJudgedError(f"no trace could be judged: {gaps[0].error}")
    note = f"{len(gaps):,} answer(s) are missing, such as for {gaps[0].trace!r}: {gaps[0].error}"
    return replace(result, notes=(*result.notes, note))
