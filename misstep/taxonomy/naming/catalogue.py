"""The catalogue: known kinds of mistake, from which names are suggested. It is model-written."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from misstep.schema.rows import FamilyId

FOLDER = Path(__file__).with_name("kinds")
COMMON = "common"  # the kinds of every field, which the encoders were trained on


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
    within: str | None = None  # the id of a broader kind


@cache
def catalogue() -> dict[str, Kind]:
    return {
        id_: Kind(path.stem, **entry)
        for path in sorted(FOLDER.glob("*.toml"))
        for id_, entry in tomllib.loads(path.read_text("utf-8")).items()
    }
