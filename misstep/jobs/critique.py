"""Have LLMs give a verdict and an explanation for every step of raw traces."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from misstep.corpus import Source
from misstep.corpus.traces.raw import read_raw_traces
from misstep.judges.calls import Judges, Limits, connected, make_calls, panel_of, pending_calls
from misstep.judges.panel import Panel
from misstep.judges.summary import Cost, Summary, cost_of, summarise
from misstep.runner import DIRECT, Runner
from misstep.schema.errors import MisstepError
from misstep.schema.paths import PathLike
from misstep.schema.traces import Trace
from misstep.store.critiques import CRITIQUES, stored_answers, write_critiques
from misstep.store.rubrics import read_rubric


@dataclass(frozen=True)
class Critiques:
    path: Path  # critiques.jsonl, which `discover` reads; a dry run does not write it
    summary: Summary
    owed: Cost  # what was left to ask when the run began
    calls_made: int
    notes: tuple[str, ...]


def critique(
    traces: Source,
    llm: Judges,
    out: PathLike,
    *,
    taxonomy: PathLike | Sequence[PathLike] | None = None,
    reference: bool = False,
    first_error: bool = False,
    dry_run: bool = False,
    max_calls: int | None = None,
    concurrency: int = 4,
    calls_per_minute: float | None = None,
    context_tokens: int | None = None,
    reply_tokens: int | None = None,
    trace_column: str | None = None,
    encoding: str | None = None,
    runner: Runner = DIRECT,
) -> Critiques:
    """Have one LLM, or a panel, judge each step. Running it again on `out` resumes.

    With a `taxonomy`, judges also choose a category. With `reference`, they see the right answer.
    With `first_error`, they name only the first faulty step, as in ReTraceQA.
    A failed call raises nothing: it is listed in `summary.gaps`, and its judge casts no vote.
    """
    limits = Limits(concurrency, calls_per_minute, max_calls, context_tokens, reply_tokens)
    folder, panel, rubric = Path(out).expanduser(), panel_of(llm), read_rubric(taxonomy)
    llms = {} if dry_run else connected(panel, limits)
    read, notes = runner.run(read_raw_traces, traces, trace_column, encoding, reference)
    _check_output_is_not_input(read, folder / CRITIQUES)
    with stored_answers(folder, create=not dry_run) as answers:
        judging = Panel(read, list(panel), answers, limits, rubric, reference, first_error)
        owed = pending_calls(judging.calls(), answers, limits)
        made = 0 if dry_run else runner.run(make_calls, judging.calls, llms, answers, limits)
        judged = judging.judged()
        summary = runner.run(summarise, judged)
        if parted := judging.count_in_parts():
            notes.append(f"{parted:,} run(s) are too long for one call, and are judged in parts.")
        if not dry_run and (earlier := runner.run(write_critiques, folder, judged, summary)):
            notes.append(f"{folder} held other critiques. They are now in {earlier}.")
    return Critiques(folder / CRITIQUES, summary, cost_of(owed), made, tuple(notes))


def _check_output_is_not_input(traces: Sequence[Trace], output: Path) -> None:
    """Compares with `samefile`, as paths can differ on a case-insensitive disk."""
    for origin in {trace.origin for trace in traces}:
        with suppress(OSError):  # there is no output yet, or the input was a data frame
            if output.samefile(origin):
                raise MisstepError(f"{output} is both input and output. Choose another --out.")
