"""The reference catalogue, and where each of its kinds lies in an encoder's space."""

import tomllib
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from misstep.embeddings.encoder import Encoder
from misstep.embeddings.tuning import unpack_tuning
from misstep.schema.arrays import Floats, Words, unit
from misstep.schema.rows import NO_MISTAKE, FamilyId

NO_MISTAKE_CUES = {
    "no_diagnosis": ["This is wrong.", "Incorrect.", "The step has an error."],
    "no_error": ["This is correct.", "No error here.", "The step is fine."],
}


@dataclass(frozen=True)
class Kind:
    name: str
    family: FamilyId
    definition: str
    question: str
    cues: list[str]
    weak_family_fit: bool = False
    within: str | None = None


@dataclass(frozen=True)
class KindVectors:
    """The catalogue's kinds, and the two ways of stating no mistake."""

    ids: Words
    vectors: Floats

    @cached_property
    def mistakes(self) -> tuple[Words, Floats]:
        """The ids and vectors of the catalogue's kinds alone."""
        named = ~np.isin(self.ids, NO_MISTAKE)
        return self.ids[named], self.vectors[named]


@cache
def catalogue() -> dict[str, Kind]:
    entries = tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text("utf-8"))
    return {id_: Kind(**entry) for id_, entry in entries.items()}


def kind_vectors(encoder: Encoder) -> KindVectors:
    """Our encoders learned a vector for each kind. For any other, the kind's cues stand in."""
    if encoder.tuning:
        learned = unpack_tuning(encoder.tuning).kinds
        return KindVectors(np.array(list(learned)), np.stack(list(learned.values())))
    cues = {id_: kind.cues for id_, kind in catalogue().items()} | NO_MISTAKE_CUES
    means = np.stack([encoder.embed(texts).mean(axis=0) for texts in cues.values()])
    return KindVectors(np.array(list(cues)), unit(means - means.mean(axis=0)))
