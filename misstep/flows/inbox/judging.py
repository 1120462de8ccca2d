"""Judging one file of an inbox, with nobody there to decide whether to try again."""

from dataclasses import replace
from pathlib import Path

from misstep.jobs.critique import Critiques, critique
from misstep.judges.calls import UNPAID, answers_at_all
from misstep.judges.summary import NOT_ASKED
from misstep.llm import LlmError, connect
from misstep.runner import DIRECT, Runner
from misstep.schema.errors import MisstepError
from misstep.schema.traces import digest
from misstep.store.call_counts import add_calls, calls_today

DAILY_CALLS = 1000
TRIES = 3  # runs in which a trace fails before the fault may be put down to it


class NothingJudgedError(MisstepError):
    """No step has an answer, and asking again would not help."""


def critique_batch(
    path: Path, name: str, judges: list[str], folder: Path, max_calls: int, runner: Runner = DIRECT
) -> Critiques:
    """Critiques that are ready to ingest. All files of `folder` share `max_calls` a day.

    It raises `LlmError` while a retry could fill a gap, and the retry pays only for the gaps.
    """
    left = max(max_calls - calls_today(folder), 0)
    # By name, so that a file that grows pays only for its new traces.
    result = critique(path, judges, folder / digest(name)[:16], max_calls=left, runner=runner)
    add_calls(folder, result.calls_made)
    left -= result.calls_made

    gaps = result.summary.gaps
    if passing := [gap for gap in gaps if gap.kind in (*UNPAID, NOT_ASKED)]:
        asked = {gap.judge for gap in passing}
        if left < len(asked):
            raise LlmError(
                f"{len(passing):,} call(s) wait for tomorrow (UTC), as the day's {max_calls:,} "
                "are used up. --max-calls raises the cap."
            )
        # A server may fail, or time out, on one trace for ever. Only an outage is worth the wait.
        hopeless = all(gap.kind == "failed" and gap.tries >= TRIES for gap in passing)
        if hopeless:
            add_calls(folder, len(asked))
            hopeless = all(answers_at_all(connect(judge)) for judge in asked)
        if not hopeless:
            cause = max(passing, key=lambda gap: gap.tries).error
            raise LlmError(f"{len(passing):,} call(s) have no answer yet: {cause}")
    if not gaps:
        return result
    if result.summary.steps["missing"] == sum(result.summary.steps.values()):
        raise NothingJudgedError(f"no trace could be judged: {gaps[0].error}")
    note = f"{len(gaps):,} answer(s) are missing, such as for {gaps[0].trace!r}: {gaps[0].error}"
    return replace(result, notes=(*result.notes, note))
