"""Compare two of a folder's versions."""

import os
from pathlib import Path

from pydantic import BaseModel, Field

from misstep.schema.taxonomy import Change, Taxonomy
from misstep.store.folder import open_taxonomy
from misstep.store.history import load_version, moves_between

COMPARED = {"name", "definition", "annotator_question"}


class Entry(BaseModel):
    """A category that only one of the two versions has."""

    id: str
    name: str
    family: str
    count: int
    successor: str | None = Field(default=None, description="For one that was removed.")


class Difference(BaseModel):
    """One field of a category that both versions have."""

    id: str
    field: str
    old: str
    new: str


class Move(BaseModel):
    """Rows that went from one category to another. Null stands for unassigned."""

    old: str | None
    new: str | None
    rows: int


class Diff(BaseModel):
    """What changed between two versions."""

    old_version: int
    new_version: int
    changes: list[Change] = Field(description="The history between them, oldest first.")
    added: list[Entry]
    removed: list[Entry]
    changed: list[Difference]
    rows_compared: int = Field(description="The rows of the batches that both versions have.")
    moves: list[Move]
    batches_added: list[str]
    batches_removed: list[str]


def diff(folder: str | os.PathLike[str], old: int | None = None, new: int | None = None) -> Diff:
    """Compare two versions. By default `new` is the latest, and `old` the one before it."""
    home = Path(folder).expanduser()
    current = open_taxonomy(home)
    after = load_version(home, current, current.version if new is None else new)
    before = load_version(home, current, max(1, after.version - 1) if old is None else old)
    first, last = sorted((before.version, after.version))
    was, now = _compared_fields(before), _compared_fields(after)
    moves = moves_between(home, before, after).group_by("old", "new").len("rows")
    moves = moves.sort("rows", "old", "new", descending=[True, False, False])
    old_batches, new_batches = ([batch.id for batch in side.batches] for side in (before, after))
    return Diff(
        old_version=before.version,
        new_version=after.version,
        changes=[change for change in current.history if first < change.version <= last],
        added=_only_in(after, before),
        removed=_only_in(before, after),
        changed=[
            Difference(id=id_, field=name, old=was[id_][name], new=value)
            for id_, values in now.items()
            for name, value in values.items()
            if id_ in was and was[id_][name] != value
        ],
        rows_compared=int(moves["rows"].sum()),
        moves=[Move(**move) for move in moves.to_dicts() if move["old"] != move["new"]],
        batches_added=[id_ for id_ in new_batches if id_ not in old_batches],
        batches_removed=[id_ for id_ in old_batches if id_ not in new_batches],
    )


def _compared_fields(taxonomy: Taxonomy) -> dict[str, dict[str, str]]:
    return {
        category.id: category.model_dump(include=COMPARED) | {"family": family.id}
        for family in taxonomy.families
        for category in family.categories
    }


def _only_in(one: Taxonomy, other: Taxonomy) -> list[Entry]:
    """Only the later of two versions can know of a successor."""
    present = {category.id for category in other.categories}
    successors = {r.category.id: r.successor for r in other.retired if other.version > one.version}
    return [
        Entry(
            id=c.id,
            name=c.name,
            family=one.family_of(c.id),
            count=c.count,
            successor=successors.get(c.id),
        )
        for c in one.categories
        if c.id not in present
    ]
