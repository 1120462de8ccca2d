"""Score every step of raw traces with a reward model."""

from dataclasses import dataclass
from pathlib import Path

from misstep.corpus import Source
from misstep.corpus.formats.json_files import json_lines
from misstep.corpus.traces.raw import read_raw_traces
from misstep.judges.records import scored_record
from misstep.judges.reward_model import SEPARATOR, RewardModel
from misstep.runner import with_progress
from misstep.schema.paths import PathLike
from misstep.store.files import check_writable, replace_file
from misstep.store.output_checks import check_free

SCORES = "scores.jsonl"


@dataclass(frozen=True)
class Scored:
    path: Path  # scores.jsonl, which `evaluate` reads
    step_scores: list[list[float] | None]  # None for a trace that is too long for the model
    notes: tuple[str, ...]


def score(
    traces: Source,
    reward_model: str,
    out: PathLike,
    *,
    separator: str = SEPARATOR,
    device: str = "cpu",
    overwrite: bool = False,
    trace_column: str | None = None,
    encoding: str | None = None,
) -> Scored:
    """Run a Hugging Face reward model, from the hub or a folder, over each trace's steps."""
    folder = Path(out).expanduser()
    check_free(folder, [SCORES], overwrite)
    check_writable(folder)
    read, notes = read_raw_traces(traces, trace_column, encoding, reference=False)
    model = RewardModel(reward_model, separator, device)
    scores = with_progress(map(model.step_scores, read), len(read))
    replace_file(folder / SCORES, json_lines(map(scored_record, read, scores)))
    if too_long := scores.count(None):
        notes.append(f"{too_long:,} trace(s) are too long for the model, and have no scores.")
    return Scored(folder / SCORES, scores, tuple(notes))
