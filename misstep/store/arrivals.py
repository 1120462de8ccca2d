"""Decide which rows of an incoming batch are new, and whether it replaces a stored batch."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from misstep.corpus.tables import listed
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Corpus
from misstep.schema.taxonomy import Delivery, Taxonomy, Waiting
from misstep.store.batches import load_frame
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
    """The batch's new rows and the batch that it replaces, or `Duplicate` if it adds nothing.

    A withdrawn batch is a duplicate unless `replaces` is given. A stored batch replaces itself if
    `replaces` names it, or if the given columns read it differently.
    """
    own = next((batch for batch in state.batches if batch.id == corpus.batch), None)
    if own:
        named = [batch.id for batch in _batches_named(state.batches, replaces)] if replaces else []
        if named and own.id not in named and own.id not in state.replaced.values():
            raise MisstepError(f"These rows are batch {own.id} already, so they replace no other.")
        if not (own.id in named or (columns_named and _fields_differ(folder, own, corpus))):
            return Duplicate(own.id)
    elif corpus.batch in state.replaced and not replaces:
        return Duplicate(corpus.batch)
    old = own or (_find_batch(state.batches, replaces) if replaces else None)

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
    # With other columns, rows that were dropped as repeats may no longer match, and so return.
    returned = int((~repeats.certain).sum()) - own.rows if own else 0
    if unclear := max(repeats.unclear, returned):
        notes.append(
            f"{unclear:,} row(s) may be repeats or corrections of others. As that is unclear, all "
            "are kept and counted. A row with the id and the cells of an earlier batch's counts "
            "once, and `ingest --replaces` withdraws an earlier batch."
        )
    table, fields = (frame.filter(~repeats.certain) for frame in (corpus.table, corpus.fields))
    corpus = replace(corpus, table=table, fields=fields, notes=tuple(notes))
    if own and own.rows == len(fields) and not _fields_differ(folder, own, corpus):
        return Duplicate(own.id)
    return Arrival(corpus, old)


def insertion_point(
    state: Taxonomy | Waiting, batch: str, old: Delivery | None
) -> tuple[int, datetime.date]:
    """The new batch's index and default date. The `old` batch is removed from `state`."""
    if not old:
        return len(state.batches), datetime.date.today()
    place = [known.id for known in state.batches].index(old.id)
    del state.batches[place]
    state.replaced[old.id] = batch
    state.replaced.pop(batch, None)
    return place, old.date


def _fields_differ(folder: Path, stored: Delivery, corpus: Corpus) -> bool:
    before = load_frame(folder, stored.fields)
    return not before.join(corpus.fields, READING, "anti", nulls_equal=True).is_empty()


def _find_batch(batches: Sequence[Delivery], name: str) -> Delivery:
    if len(found := _batches_named(batches, name)) != 1:
        choices = listed(" ".join([b.id, *b.files]) for b in reversed(found or batches))
        raise MisstepError(
            f"--replaces {name!r} names {len(found) or 'no'} batches. "
            f"Give the id or the file name of one: {choices or 'there are none yet'}."
        )
    return found[0]


def _batches_named(batches: Sequence[Delivery], name: str) -> list[Delivery]:
    file = name.replace("\\", "/").rsplit("/", 1)[-1]
    return [
        batch
        for batch in batches
        if file in batch.files or (len(name) >= LEAST_PREFIX and batch.id.startswith(name))
    ]
