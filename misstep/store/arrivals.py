"""What a batch brings that a folder lacks, and where it goes among the folder's batches."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from misstep.corpus.tables import listed
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Corpus
from misstep.schema.taxonomy import Delivery, Taxonomy, Waiting
from misstep.store.folder import load_frame
from misstep.store.repeats import find_repeats

LEAST_PREFIX = 4
READING = ("explanation", "step", "id", "model", "dataset", "family", "faithful", "step_number")


@dataclass(frozen=True)
class Arrival:
    corpus: Corpus  # less the rows that are stored already
    replaces: Delivery | None


@dataclass(frozen=True)
class Duplicate:
    batch: str  # the one that has its rows, or the last of several


def admit(
    folder: Path,
    state: Taxonomy | Waiting,
    corpus: Corpus,
    files: Sequence[str],
    replaces: str | None,
    columns_named: bool,
) -> Arrival | Duplicate:
    """A withdrawn batch comes back only if it is named as replacing another.

    A stored batch replaces itself if the user names it, or names columns that read it differently.
    """
    own = next((batch for batch in state.batches if batch.id == corpus.batch), None)
    if own:
        named = [batch.id for batch in _named(state.batches, replaces)] if replaces else []
        if named and own.id not in named and own.id not in state.replaced.values():
            raise MisstepError(f"These rows are batch {own.id} already, so they replace no other.")
        if not (own.id in named or (columns_named and _read_otherwise(folder, own, corpus))):
            return Duplicate(own.id)
    elif corpus.batch in state.replaced and not replaces:
        return Duplicate(corpus.batch)
    old = own or (_the_one_named(state.batches, replaces) if replaces else None)

    others = [batch for batch in state.batches if batch is not old]
    repeats = find_repeats(folder, others, corpus, files)
    if repeats.certain.all():
        if old and not own:
            raise MisstepError(
                f"These rows are in batch {repeats.batches[-1]} already, so they replace no other."
            )
        return Duplicate(repeats.batches[-1])
    notes = list(corpus.notes)
    if repeats.batches:
        notes.append(
            f"{repeats.certain.sum():,} row(s) are stored already, and were not added again "
            f"(see batch {listed(repeats.batches, 3)})."
        )
    # Rows that were left out as repeats no longer look so once they are read differently.
    returned = int((~repeats.certain).sum()) - own.rows if own else 0
    if unclear := max(repeats.unclear, returned):
        notes.append(
            f"{unclear:,} row(s) may be repeats or corrections of others. As that is unclear, all "
            "are kept and counted. A row with the id and the cells of an earlier batch's counts "
            "once, and `ingest --replaces` withdraws an earlier batch."
        )
    table, fields = (frame.filter(~repeats.certain) for frame in (corpus.table, corpus.fields))
    corpus = replace(corpus, table=table, fields=fields, notes=tuple(notes))
    if own and own.rows == len(fields) and not _read_otherwise(folder, own, corpus):
        return Duplicate(own.id)
    return Arrival(corpus, old)


def make_room(
    state: Taxonomy | Waiting, batch: str, old: Delivery | None
) -> tuple[int, datetime.date]:
    """The new batch's place and default date. The `old` one is taken out of `state`."""
    if not old:
        return len(state.batches), datetime.date.today()
    place = [known.id for known in state.batches].index(old.id)
    del state.batches[place]
    state.replaced[old.id] = batch
    state.replaced.pop(batch, None)
    return place, old.date


def _read_otherwise(folder: Path, stored: Delivery, corpus: Corpus) -> bool:
    before = load_frame(folder, stored.fields)
    return not before.join(corpus.fields, READING, "anti", nulls_equal=True).is_empty()


def _the_one_named(batches: Sequence[Delivery], name: str) -> Delivery:
    if len(found := _named(batches, name)) != 1:
        choices = listed(" ".join([b.id, *b.files]) for b in reversed(found or batches))
        raise MisstepError(
            f"--replaces {name!r} names {len(found) or 'no'} batches. "
            f"Give the id or the file name of one: {choices or 'there are none yet'}."
        )
    return found[0]


def _named(batches: Sequence[Delivery], name: str) -> list[Delivery]:
    file = name.replace("\\", "/").rsplit("/", 1)[-1]
    return [
        batch
        for batch in batches
        if file in batch.files or (len(name) >= LEAST_PREFIX and batch.id.startswith(name))
    ]
