"""The folder that `critique` writes. One data file is at its top, so `discover` can read it."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

from pydantic_core import from_json, to_json

from misstep.corpus.folders import ANSWERS
from misstep.corpus.formats.json_files import json_lines
from misstep.judges.answers import Answers
from misstep.judges.records import grace_record, stepwise_record
from misstep.judges.summary import Summary
from misstep.judges.votes import Judged
from misstep.schema.errors import MisstepError
from misstep.store.files import first_present, locked, refusing_faults, replace_file

CRITIQUES = "critiques.jsonl"
STEPWISE = "extras/stepwise.jsonl"
SUMMARY = "extras/summary.json"
EARLIER = "extras/earlier"


@contextmanager
def stored_answers(
    folder: Path, *, create: bool = True, outputs: Sequence[str] = (CRITIQUES,)
) -> Iterator[Answers]:
    """Open the folder's answer cache under a lock, so that a concurrent run reuses its answers."""
    path = folder / ANSWERS
    resumed = first_present(folder, [ANSWERS])
    if (theirs := first_present(folder, outputs)) and not resumed:
        raise MisstepError(f"{theirs} would be overwritten. Choose another --out.")
    if not (create or resumed):
        with closing(Answers()) as answers:
            yield answers
        return
    try:
        with locked(path.with_suffix(".lock")), closing(Answers(path)) as answers:
            yield answers
    except (OSError, sqlite3.Error) as error:
        raise MisstepError(f"{path} cannot be used: {error}.") from error


def write_critiques(folder: Path, judged: Sequence[Judged], summary: Summary) -> Path | None:
    """Write the results. If that would lose a verdict, back up the old files and return where."""
    critiques, earlier = json_lines(map(grace_record, judged)), None
    with refusing_faults(folder):
        if (path := first_present(folder, [CRITIQUES])) and not _contains_all(
            critiques, path.read_bytes()
        ):
            earlier = keep_earlier(folder, (CRITIQUES, STEPWISE, SUMMARY))
    replace_file(folder / STEPWISE, json_lines(filter(None, map(stepwise_record, judged))))
    replace_file(folder / SUMMARY, to_json(summary, indent=2))
    replace_file(folder / CRITIQUES, critiques)
    return earlier


def keep_earlier(folder: Path, names: Sequence[str]) -> Path:
    """Copy these files aside, under the hash of the first."""
    kept = folder / EARLIER / sha256((folder / names[0]).read_bytes()).hexdigest()[:12]
    for name in names:
        if path := first_present(folder, [name]):
            replace_file(kept / name, path.read_bytes())
    return kept


def _contains_all(new: bytes, old: bytes) -> bool:
    lines = set(new.splitlines())
    changed = [line for line in old.splitlines() if line not in lines]
    return not changed or _only_gaps_were_filled(changed, lines)


def _only_gaps_were_filled(old: Iterable[bytes], new: Iterable[bytes]) -> bool:
    """Whether each changed trace had a missing answer, and keeps all the answers it had."""
    try:
        said = {opinion for line in new for opinion in _opinions(line)}
        return all(
            any(error for *_, error in opinions)
            and all(opinion in said for opinion in opinions if not opinion[-1])
            for opinions in map(_opinions, old)
        )
    except (ValueError, LookupError, TypeError):  # someone has edited the file
        return False


def _opinions(line: bytes) -> list[tuple[object, ...]]:
    record = from_json(line)
    keys = ("judge", "faithfulness", "explanation", "error_category", "error")
    return [
        (record.get("id"), step["text"], *(opinion[key] for key in keys))
        for step in record["steps"]
        for opinion in step["per_judge"]
    ]
