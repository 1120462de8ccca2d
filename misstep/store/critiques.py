"""The folder that `critique` writes. One data file is at its top, so `discover` can read it."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic_core import to_json

from misstep.judges.answers import Answers
from misstep.judges.records import grace_record, stepwise_record
from misstep.judges.summary import Summary
from misstep.judges.votes import Judged
from misstep.schema.errors import MisstepError
from misstep.store.files import first_present, locked, replace_file

CRITIQUES = "critiques.jsonl"
STEPWISE = "extras/stepwise.jsonl"
SUMMARY = "extras/summary.json"
ANSWERS = "extras/answers.sqlite"


@contextmanager
def stored_answers(folder: Path, *, create: bool = True) -> Iterator[Answers]:
    """A second run on the folder waits its turn, and then finds the answers paid for."""
    path = folder / ANSWERS
    resumed = first_present(folder, [ANSWERS])
    if first_present(folder, [CRITIQUES]) and not resumed:
        raise MisstepError(f"{folder / CRITIQUES} would be overwritten. Choose another --out.")
    if not (create or resumed):
        with closing(Answers()) as answers:
            yield answers
        return
    try:
        with locked(path.with_suffix(".lock")), closing(Answers(path)) as answers:
            yield answers
    except (OSError, sqlite3.Error) as error:
        raise MisstepError(f"{path} cannot be used: {error}.") from error


def write_critiques(folder: Path, judged: Sequence[Judged], summary: Summary) -> None:
    replace_file(folder / STEPWISE, _lines(filter(None, map(stepwise_record, judged))))
    replace_file(folder / SUMMARY, to_json(summary, indent=2))
    replace_file(folder / CRITIQUES, _lines(map(grace_record, judged)))


def _lines(records: Iterable[object]) -> bytes:
    return b"".join(
        to_json(record, fallback=str, bytes_mode="base64", inf_nan_mode="null") + b"\n"
        for record in records
    )
