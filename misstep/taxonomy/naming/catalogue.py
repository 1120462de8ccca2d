"""The catalogue: known kinds of mistake, from which names are suggested. It is model-written."""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from misstep.schema.arrays import Bools, Words
from misstep.schema.rows import FamilyId

FOLDER = Path(__file__).with_name("kinds")
COMMON = "common"  # the kinds that every field has


@dataclass(frozen=True)
class Kind:
    field: str  # the file that it is in
    name: str
    family: FamilyId
    definition: str
    question: str
    words: list[str]  # phrases that writers use for this fault, and seldom for others
    cues: list[str]  # typical explanations
    weak_family_fit: bool = False
    within: Sequence[str] = ()  # the ids of the next broader kinds
    vague: bool = False  # it says little about what to fix, so other names are preferred

    @property
    def texts(self) -> list[str]:
        return [self.name, self.definition, *self.cues]


@cache
def catalogue() -> dict[str, Kind]:
    return {
        id_: Kind(path.stem, **entry)
        for path in sorted(FOLDER.glob("*.toml"))
        for id_, entry in tomllib.loads(path.read_text("utf-8")).items()
    }


@cache
def fields() -> Words:
    return np.array([kind.field for kind in catalogue().values()])


def lineage(id_: str) -> list[str]:
    """The kind, and then every broader kind that holds it."""
    above = (each for broader in catalogue()[id_].within for each in lineage(broader))
    return [id_, *dict.fromkeys(above)]


@cache
def containment() -> Bools:
    """In the catalogue's order: true where the row's kind is the column's, or lies within it."""
    columns = {id_: at for at, id_ in enumerate(catalogue())}
    within = np.zeros((len(columns), len(columns)), bool)
    for id_, row in columns.items():
        within[row, [columns[broader] for broader in lineage(id_)]] = True
    return within


def held_by(ids: Iterable[str]) -> Bools:
    """In the catalogue's order: true for these kinds, and for those within them."""
    columns = np.isin(list(catalogue()), list(ids))
    return np.asarray(containment()[:, columns].any(axis=1))
