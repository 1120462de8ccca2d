"""One pass over an inbox: each new file becomes a batch. The inbox is only ever read."""

import datetime
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from misstep.corpus import read_corpus
from misstep.curation.ingested import Ingested, stored_result
from misstep.curation.ingestion import ingest_corpus
from misstep.flows.inbox.files import (
    LEDGER,
    Entry,
    FileStamp,
    files_in,
    is_unchanged_for,
    printable,
    read_ledger,
    stamp_of,
    write_ledger,
)
from misstep.flows.inbox.judging import DAILY_CALLS, NothingJudgedError, critique_batch
from misstep.runner import DIRECT, Runner
from misstep.schema.errors import BadTracesError, MisstepError
from misstep.schema.rows import Columns, Corpus
from misstep.schema.taxonomy import Taxonomy, Waiting
from misstep.schema.traces import digest
from misstep.store.files import check_writable, locked
from misstep.store.folder import open_state, remembered_columns
from misstep.store.output_checks import check_free_for_batch

SETTLE_SECONDS = 10.0
JUDGED = LEDGER.with_name("judged")


class InboxOptions(BaseModel):
    """Options for an inbox. All but the first three are passed to `ingest`."""

    model_config = ConfigDict(extra="forbid")

    judges: list[str] = []  # with any, the files are raw traces
    max_calls: int = DAILY_CALLS  # to the judges, in a day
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
class StillWriting:
    """The file changed too recently, and waits for the next pass."""


@dataclass(frozen=True)
class Rejected:
    """The file is invalid, and is skipped until it changes."""

    reason: str


# Any other fault, such as a full disk or a judge that is down, leaves the file for the next pass.
Outcome = Ingested | StillWriting | Rejected | Exception


def check_inbox(inbox: Path, into: Path, options: InboxOptions) -> None:
    files_in(inbox)
    check_writable(into)
    open_state(into)
    if into.exists() and inbox.samefile(into):
        raise MisstepError("The inbox would hold misstep's own files. Choose another --into.")
    if options.max_calls < 0:
        raise MisstepError("--max-calls must be 0 or more.")
    named_columns = options.columns not in (None, Columns())
    if options.judges and (named_columns or options.encoding or options.sheet):
        raise MisstepError("With --judge, traces are read as UTF-8 and by their usual columns.")


def take_inbox(
    inbox: Path, into: Path, options: InboxOptions, runner: Runner = DIRECT
) -> Iterator[tuple[str, Outcome]]:
    """Ingest each new file, and yield its name and outcome.

    If the caller fails while handling an added batch, the next pass yields that batch again.
    """
    check_inbox(inbox, into, options)
    with locked((into / LEDGER).with_suffix(".lock")):
        # `discover --overwrite` may have begun the folder afresh.
        state = open_state(into)
        held = {None, *(batch.id for batch in state.batches), *state.replaced} if state else {None}
        ledger = [entry for entry in read_ledger(into) if entry.batch in held]
        given, columns = digest(options.model_dump())[:16], options.columns or Columns()
        # Changed options retry rejected files, and changed columns re-read every file.
        seen = {e.file for e in ledger if e.options in (None, given) and e.read_with(columns)}
        stored = {entry.file for entry in ledger if entry.batch}
        for path, stamp in files_in(inbox).items():
            # Older ledgers have no `changed`, and their files must not be judged again.
            stamps = {stamp, stamp.model_copy(update={"changed": None})}
            if stamps & seen:
                continue
            outcome: Outcome
            try:
                outcome = _ingest_file(path, stamp, into, options, runner)
            except Exception as error:  # it must not hold up the other files
                outcome = error
            entry = Entry(file=stamp, columns=columns)
            if isinstance(outcome, Ingested):
                entry.batch = outcome.batch
                if outcome.status == "added":  # recorded first, in case publishing fails
                    news = [category.id for category in (*outcome.new_categories, *outcome.pending)]
                    write_ledger(into, [*ledger, entry.model_copy(update={"news": news})])
            elif isinstance(outcome, Rejected):
                entry.reason, entry.options = outcome.reason, given
            # A stored file that lacks the columns now named stays as it was read.
            if not (entry.reason and stamps & stored):
                yield stamp.name, outcome
            if entry.batch or entry.reason:
                ledger.append(entry)
                write_ledger(into, ledger)
        yield from _unannounced(into, ledger)  # last, so that it never holds up a new file


def _unannounced(into: Path, ledger: list[Entry]) -> Iterator[tuple[str, Outcome]]:
    for entry in (entry for entry in ledger if entry.news is not None):
        if missed := stored_result(into, entry.batch, entry.news or []):
            yield entry.file.name, missed
        entry.news = None
        write_ledger(into, ledger)


def _ingest_file(
    path: Path, stamp: FileStamp, into: Path, options: InboxOptions, runner: Runner
) -> Outcome:
    if not is_unchanged_for(path, stamp, options.settle_seconds):
        return StillWriting()
    check_free_for_batch(into)
    source, state = path, open_state(into)
    notes: tuple[str, ...] = ()
    if options.judges:
        try:
            judged = critique_batch(
                path, stamp.name, options.judges, into / JUDGED, options.max_calls, runner
            )
        except BadTracesError as error:
            return _rejected(path, error) if stamp_of(path) == stamp else StillWriting()
        except NothingJudgedError as error:
            return Rejected(printable(str(error)))
        source, notes = judged.path, judged.notes
    corpus = runner.run(read_batch, source, state, options)
    if stamp_of(path) != stamp:
        return StillWriting()
    if isinstance(corpus, Rejected):
        return corpus
    ingested = ingest_corpus(
        corpus,
        [stamp.name],
        into,
        date=datetime.date.fromtimestamp(min(stamp.modified, time.time())),
        approval=options.approval,
        llm=options.llm,
        seed=options.seed,
        categories=options.categories,
        encoder=options.encoder,
        columns=options.columns or Columns(),
        runner=runner,
    )
    return replace(ingested, notes=(*notes, *ingested.notes))


def read_batch(
    path: Path, state: Taxonomy | Waiting | None, options: InboxOptions
) -> Corpus | Rejected:
    """Read the file. Errors here reject it, whereas errors in later stages are retried."""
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


def _rejected(path: Path, error: MisstepError) -> Rejected:
    """Reject the file, but re-raise disk and network errors other than a denied permission."""
    if isinstance(error.__cause__, OSError) and not isinstance(error.__cause__, PermissionError):
        raise error
    return Rejected(printable(str(error).removeprefix(f"{path}: ")))
