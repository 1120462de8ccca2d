"""The categories that judges choose from: misstep's taxonomy.json, or GRACE's track files."""

import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from misstep.corpus.tables import name_key
from misstep.corpus.vocabulary import FAMILIES
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import FORMAT_VERSION

PathLike = str | os.PathLike[str]


class SubFlag(BaseModel):
    id: str
    name: str = ""


class Choice(BaseModel):
    id: str
    name: str = ""
    definition: str
    annotator_question: str = ""
    family: str | None = None
    sub_flags: list[SubFlag] | None = None


class _Track(BaseModel):
    id: str = Field(default="", validation_alias=AliasChoices("track", "id"))
    categories: list[Choice] = []


class _File(_Track):
    format_version: int = FORMAT_VERSION
    families: list[_Track] = []


# ReTraceQA's classes, in its order of priority.
FIRST_ERROR_CLASSES = [
    Choice(id=name.lower(), name=name, definition=definition)
    for name, definition in {
        "Misinterpretation": "The step mistakes what the question or an option means or asks.",
        "Hallucination": "It reads the question rightly, but brings in a false or made-up fact.",
        "Reasoning": "Its facts are right, but the conclusion does not follow from them.",
    }.items()
]


def read_rubric(source: PathLike | Sequence[PathLike] | None) -> list[Choice]:
    paths = [source] if isinstance(source, str | os.PathLike) else source or []
    files = [file for path in paths for file in _files(Path(path).expanduser())]
    return [choice for file in files for choice in _read(file)]


def choices_for(rubric: Sequence[Choice], family: str | None) -> list[Choice]:
    """A trace with a track is held to that track's categories, if there are any."""
    own = [choice for choice in rubric if family and choice.family in (family, None)]
    return list({choice.id: choice for choice in own or rubric}.values())


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    own = path / "taxonomy.json"
    return [own] if own.exists() else sorted(path.glob("*.json")) or [own]


def _read(path: Path) -> list[Choice]:
    try:
        file = _File.model_validate_json(path.read_text("utf-8-sig"))
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "not UTF-8")
        raise MisstepError(f"{path}: it cannot be read ({cause}).") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise MisstepError(f"{path}: not a taxonomy ({place} {first['msg']}).") from None
    if file.format_version > FORMAT_VERSION:
        raise MisstepError(f"{path}: a newer misstep wrote it. Upgrade misstep.")
    choices = [
        choice.model_copy(update={"family": _family(track.id or path.stem)})
        for track in file.families or [file]
        for choice in track.categories
    ]
    if not choices:
        raise MisstepError(f"{path}: it has no categories.")
    return choices


def _family(name: str) -> str | None:
    """GRACE's files tell their track only by their names, such as taxonomy_logic.json."""
    named = {family for word, family in FAMILIES.items() if word in name_key(name)}
    return named.pop() if len(named) == 1 else None
