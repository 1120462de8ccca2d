"""Build a balanced training set and a hard test set from judged traces."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from misstep.corpus import Source
from misstep.corpus.formats.json_files import json_lines
from misstep.corpus.traces.read import read_traces
from misstep.evaluation.answers import answer_is_right
from misstep.judges.assembly import balanced, candidate_of, hardest
from misstep.judges.records import trace_record
from misstep.schema.errors import MisstepError
from misstep.schema.paths import PathLike
from misstep.store.files import replace_file
from misstep.store.output_checks import check_free

FILES = ("train.jsonl", "test.jsonl")


@dataclass(frozen=True)
class Assembled:
    train: Path
    test: Path
    counts: dict[str, int]  # traces in `test`, and faulty and clean ones in `train`
    categories: dict[str, int]  # training traces that have a step of each
    notes: tuple[str, ...]


def assemble(
    judged: Source,
    out: PathLike,
    *,
    per_category: int = 500,
    test_size: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    encoding: str | None = None,
) -> Assembled:
    """Choose GRACE's two sets. No question is in both.

    `test_size` is a tenth of the faulty traces unless given.
    """
    if per_category < 1 or (test_size or 0) < 0:
        raise MisstepError("--per-category must be above 0, and --test-size 0 or more.")
    folder, notes = Path(out).expanduser(), list[str]()
    check_free(folder, FILES, overwrite)
    traces = read_traces(judged, notes, encoding=encoding)
    candidates = [c for trace in traces if (c := candidate_of(trace, answer_is_right(trace)))]
    if not (faulty := sum(bool(c.categories) for c in candidates)):
        raise MisstepError(
            "No trace has an unfaithful step and a verdict on every step. See `critique`."
        )
    if lacking := len(traces) - len(candidates):
        notes.append(f"{lacking:,} trace(s) have a step with no verdict, and were left out.")
    test = hardest(candidates, -(-faulty // 10) if test_size is None else test_size, seed)
    tested = {c.question for c in test}
    train = balanced([c for c in candidates if c.question not in tested], per_category, seed)
    for name, chosen in zip(FILES, (train, test), strict=True):
        own = {"split": Path(name).stem}
        records = (trace_record(c.trace) | own | {"difficulty": c.difficulty} for c in chosen)
        replace_file(folder / name, json_lines(records))
    clean = sum(not c.categories for c in train)
    counts = {"test": len(test), "train_faulty": len(train) - clean, "train_clean": clean}
    if clean < counts["train_faulty"]:
        notes.append("There are too few clean traces to match the faulty ones.")
    categories = Counter(name for c in train for name in sorted(c.categories))
    return Assembled(
        folder / FILES[0], folder / FILES[1], counts, dict(categories.most_common()), tuple(notes)
    )
