"""One pass over an inbox: each new file becomes a batch. The inbox is only ever read."""

import datetime
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from misstep.corpus import read_corpus
from misstep.jobs.critique import critique_batch, read_raw_traces
from misstep.jobs.inbox_files import (
    LEDGER,
    Entry,
    Stamp,
    files_in,
    has_settled,
    printable,
    read_ledger,
    stamp_of,
    write_ledger,
)
from misstep.jobs.ingest import Ingested, ingest
from misstep.jobs.runner import DIRECT, Runner
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns, Corpus
from misstep.schema.taxonomy import Delivery, Taxonomy, Waiting
from misstep.schema.traces import digest
from misstep.store.files import check_writable, locked
from misstep.store.folder import load_frame, open_state, remembered_columns

SETTLE_SECONDS = 10.0
JUDGED = LEDGER.with_name("judged")
SAME_BATCH = 0.5  # a changed file corrects its batch if it keeps more than this share of it


class InboxOptions(BaseModel):
    """How the inbox's files are taken. All but the first two are `ingest`'s."""

    model_config = ConfigDict(extra="forbid")

    judges: list[str] = []  # with any, the files are raw traces
    settle_seconds: float = SETTLE_SECONDS
    approval: bool | None = None
    llm: str | None = None
    seed: int | None = None
    categories: int | None = None
    encoder: str | None = None
    columns: Columns | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Unsettled:
    """It is still being written."""


@dataclass(frozen=True)
class Rejected:
    """The fault is the file's, so it is not looked at again until it changes."""

    reason: str


# Any other fault, such as a full disk or a judge that is down, leaves the file for the next pass.
Outcome = Ingested | Unsettled | Rejected | Exception


def check_inbox(inbox: Path, into: Path, options: InboxOptions) -> None:
    files_in(inbox)
    check_writable(into)
    open_state(into)
    if into.exists() and inbox.samefile(into):
        raise MisstepError("The inbox would hold misstep's own files. Choose another --into.")
    named_columns = options.columns not in (None, Columns())
    if options.judges and (named_columns or options.encoding or options.sheet):
        raise MisstepError("With --judge, traces are read as UTF-8 and by their usual columns.")


def take_inbox(
    inbox: Path, into: Path, options: InboxOptions, runner: Runner = DIRECT
) -> Iterator[tuple[str, Outcome]]:
    """Each new file's name and outcome. It is written down once the caller has taken it."""
    check_inbox(inbox, into, options)
    with locked((into / LEDGER).with_suffix(".lock")):
        # `discover --overwrite` may have begun the folder afresh.
        state = open_state(into)
        held = {None, *(batch.id for batch in state.batches), *state.replaced} if state else {None}
        ledger = [entry for entry in read_ledger(into) if entry.batch in held]
        given = digest(options.model_dump())[:16]
        seen = {entry.file for entry in ledger if entry.options in (None, given)}
        for path, stamp in files_in(inbox).items():
            if stamp in seen:
                continue
            outcome: Outcome
            try:
                outcome = _take(path, stamp, into, ledger, options, runner)
            except Exception as error:  # it must not hold up the other files
                outcome = error
            yield stamp.name, outcome
            if isinstance(outcome, Ingested):
                ledger.append(Entry(file=stamp, batch=outcome.batch))
            elif isinstance(outcome, Rejected):
                ledger.append(Entry(file=stamp, reason=outcome.reason, options=given))
            else:
                continue
            write_ledger(into, ledger)


def _take(
    path: Path,
    stamp: Stamp,
    into: Path,
    ledger: Sequence[Entry],
    options: InboxOptions,
    runner: Runner,
) -> Outcome:
    if not has_settled(path, stamp, options.settle_seconds):
        return Unsettled()
    source, state = path, open_state(into)
    if options.judges:
        if rejected := runner.run(check_traces, path):
            return rejected if stamp_of(path) == stamp else Unsettled()
        # By name, so that a file that grows pays only for its new traces.
        out = into / JUDGED / digest(stamp.name)[:16]
        source = critique_batch(path, options.judges, out, runner)
    corpus = runner.run(check_file, source, state, options)
    if stamp_of(path) != stamp:
        return Unsettled()
    if isinstance(corpus, Rejected):
        return corpus
    own = {entry.batch for entry in ledger if entry.file.name == stamp.name}
    batches = state.batches if state else []
    replaces = _corrected(corpus, [batch for batch in batches if batch.id in own], into)
    if corpus.batch in {batch.id for batch in batches}:
        replaces = None
    date = datetime.date.fromtimestamp(min(stamp.modified, time.time()))
    passed_on = {name: value for name, value in options if name not in ("judges", "settle_seconds")}
    return ingest(
        source, into, date=None if replaces else date, replaces=replaces, **passed_on, runner=runner
    )


def check_file(
    path: Path, state: Taxonomy | Waiting | None, options: InboxOptions
) -> Corpus | Rejected:
    """Read apart from `ingest`, whose other errors are no fault of the file."""
    try:
        return read_corpus(
            path,
            options.columns or Columns(),
            encoding=options.encoding,
            sheet=options.sheet,
            remembered=remembered_columns(state),
        )
    except MisstepError as error:
        return _rejected(path, error)


def check_traces(path: Path) -> Rejected | None:
    try:
        read_raw_traces(path, trace_column=None, encoding=None, reference=False)
    except MisstepError as error:
        return _rejected(path, error)
    return None


def _rejected(path: Path, error: MisstepError) -> Rejected:
    """A fault of the disk or the network is raised again. Only permissions are the file's own."""
    if isinstance(error.__cause__, OSError) and not isinstance(error.__cause__, PermissionError):
        raise error
    return Rejected(printable(str(error).removeprefix(f"{path}: ")))


def _corrected(corpus: Corpus, earlier: Sequence[Delivery], into: Path) -> str | None:
    """A file that grew or was corrected replaces its last batch. A name used again does not."""
    if not earlier:
        return None
    before = load_frame(into, earlier[-1].fields).select("explanation", "step")
    kept = before.join(corpus.fields, on=before.columns, how="semi", nulls_equal=True)
    return earlier[-1].id if len(kept) > SAME_BATCH * len(before) else None
