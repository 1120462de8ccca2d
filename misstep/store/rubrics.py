"""Read the categories that judges choose from: a taxonomy, GRACE's track files or a codebook."""

import os
from collections.abc import Sequence
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from misstep.corpus.tables import name_key
from misstep.corpus.vocabulary import FAMILIES
from misstep.judges.rubric import Choice, rubric_of
from misstep.schema.errors import MisstepError, first_problem
from misstep.schema.paths import PathLike
from misstep.schema.taxonomy import Taxonomy
from misstep.store.folder import TAXONOMY, read_model
from misstep.taxonomy.codebooks.reading import DOCUMENTS, SHIPPED, TABLES, read_codebook
from misstep.taxonomy.codebooks.seeding import category_from

CODEBOOK_SUFFIXES = {*DOCUMENTS, *TABLES} - {".json"}


class _TrackFile(BaseModel):
    track: str = Field(default="", validation_alias=AliasChoices("track", "id"))
    categories: list[Choice] = []
    format_version: int | None = None  # set only if the file is misstep's own taxonomy.json


def read_rubric(source: PathLike | Sequence[PathLike] | None) -> list[Choice]:
    paths = [source] if isinstance(source, str | os.PathLike) else source or []
    files = [file for path in paths for file in _files(Path(path).expanduser())]
    return [choice for file in files for choice in _read(file)]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    own = path / TAXONOMY
    return [own] if own.exists() else sorted(path.glob("*.json")) or [own]


def _read(path: Path) -> list[Choice]:
    if str(path).lower() in SHIPPED or path.suffix.lower() in CODEBOOK_SUFFIXES:
        return _from_codebook(path)
    try:
        if (text := path.read_text("utf-8-sig")).lstrip().startswith("["):
            return _from_codebook(path)
        file = _TrackFile.model_validate_json(text)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "not UTF-8")
        raise MisstepError(f"{path}: it cannot be read ({cause}).") from None
    except ValidationError as error:
        raise MisstepError(f"{path}: not a taxonomy ({first_problem(error)}).") from None
    if file.format_version:
        return rubric_of(read_model(path, Taxonomy))
    if not file.categories:
        raise MisstepError(f"{path}: it has no categories.")
    family = _family_in(file.track or path.stem)
    return [choice.model_copy(update={"family": family}) for choice in file.categories]


def _from_codebook(path: Path) -> list[Choice]:
    entries = read_codebook(path)
    return [Choice(**category_from(entry).model_dump(), family=entry.family) for entry in entries]


def _family_in(name: str) -> str | None:
    """GRACE's files give their track only in the file name, such as taxonomy_logic.json."""
    named = {family for word, family in FAMILIES.items() if word in name_key(name)}
    return named.pop() if len(named) == 1 else None
