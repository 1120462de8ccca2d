"""A codebook's entries, from files, a shipped codebook's name or a list."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from misstep.corpus.files import DELIMITED, WORKBOOKS, read_file
from misstep.corpus.tables import ReadOptions, blaming, name_key
from misstep.corpus.vocabulary import FAMILIES, family_key, word_key
from misstep.schema.errors import MisstepError
from misstep.schema.rows import FamilyId
from misstep.schema.taxonomy import Severity
from misstep.taxonomy.drafts import slug, unused
from misstep.taxonomy.editing import LONGEST_NAME, family_named, one_line, severity_named

File: TypeAlias = str | os.PathLike[str]
Codebook: TypeAlias = File | Sequence[File | Mapping[str, Any]]

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
DOCUMENTS, TABLES = (".json", ".yaml", ".yml"), (".jsonl", *DELIMITED, *WORKBOOKS)
MOST_ENTRIES = 100


class Entry(BaseModel):
    """One category as it was given. Its keys are spelled as `name_key` gives them."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    name: str = Field(max_length=LONGEST_NAME)
    id: str = Field(default="", pattern=r"^\w*$")
    definition: str = Field(default="", validation_alias=AliasChoices("definition", "description"))
    question: str = Field(default="", validation_alias="annotatorquestion")
    family: FamilyId | None = Field(default=None, validation_alias=AliasChoices("family", "track"))
    examples: list[str] = []
    severity: Severity | None = None
    remedy: str = ""

    @field_validator("name", "definition", "question", "remedy")
    @classmethod
    def _on_one_line(cls, text: str) -> str:
        return " ".join(text.split())

    @field_validator("severity", mode="before")
    @classmethod
    def _in_any_case(cls, given: object) -> Severity | None:
        return severity_named(str(given))

    @field_validator("family", mode="before")
    @classmethod
    def _by_any_alias(cls, given: object) -> FamilyId:
        return family_named(FAMILIES.get(family_key(str(given)), str(given)))


def read_codebook(codebook: Codebook) -> list[Entry]:
    """Each entry has an id. In a list, a string that is no file's name is a category's."""
    items = [Path(codebook)] if isinstance(codebook, str | os.PathLike) else codebook
    if not isinstance(items, Sequence):
        raise MisstepError("A codebook is a file, or a list of categories.")
    entries: list[Entry] = []
    for number, item in enumerate(items, 1):
        if isinstance(item, os.PathLike) or (
            isinstance(item, str) and item.lower().endswith((*DOCUMENTS, *TABLES))
        ):
            with blaming(f"The codebook {item}"):
                records = enumerate(_records(Path(item)), 1)
                entries += [_entry(record, at) for at, record in records]
        else:
            with blaming("The codebook"):
                entries.append(_entry(item, number))
    if not 1 <= len(entries) <= MOST_ENTRIES:
        raise MisstepError(f"A codebook has 1 to {MOST_ENTRIES} categories, not {len(entries)}.")
    for entry in entries:
        entry.id = entry.id or unused(slug(entry.name), [other.id for other in entries], "_")
    for field in ("name", "id"):
        values = [getattr(entry, field).casefold() for entry in entries]
        if twice := [value for value in values if values.count(value) > 1]:
            raise MisstepError(f"The codebook has two categories with the {field} {twice[0]!r}.")
    return entries


def _records(path: Path) -> Iterator[object]:
    import yaml

    path = SHIPPED.get(str(path).lower()) or path.expanduser()
    if (suffix := path.suffix.lower()) not in (*DOCUMENTS, *TABLES):
        raise MisstepError(
            f"it is neither {' nor '.join(SHIPPED)}, nor a file that ends in one of "
            f"{', '.join((*DOCUMENTS, *TABLES))}."
        )
    if suffix in TABLES:
        return read_file(path, ReadOptions(frozenset({"name"})), []).table.iter_rows(named=True)
    try:
        document = (json.loads if suffix == ".json" else yaml.safe_load)(path.read_bytes())
    except OSError as error:
        raise MisstepError(f"it cannot be read ({error.strerror}).") from None
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise MisstepError(f"not valid {suffix[1:].upper()}: {error}") from None
    return _listed(document, path)


def _listed(document: object, path: Path) -> Iterator[object]:
    """From a bare list, a GRACE track file, or the families of a taxonomy.json."""
    match document:
        case list():
            yield from document
        case {"families": list(families)}:
            for family in families:
                yield from _listed(family, path)
        case {"categories": list(categories)}:
            track = _track(document, path)
            yield from ({"family": track} | c if isinstance(c, dict) else c for c in categories)
        case _:
            raise MisstepError("it must be a list of categories, or have one under `categories`.")


def _track(document: Any, path: Path) -> object:
    """GRACE's files may tell their track only by their names, such as taxonomy_logic.json."""
    words = [str(document.get("id")), *word_key(path.stem).split()]
    return document.get("track") or next((word for word in words if word in FAMILIES), None)


def _entry(record: object, number: int) -> Entry:
    record = {"name": record} if isinstance(record, str) else record
    if not isinstance(record, Mapping):
        raise MisstepError(f'category {number} must be a name, or such as {{"name": "..."}}.')
    given: dict[str, Any] = {"examples": []}
    for key, value in record.items():
        if value is None or not str(value).strip():
            continue
        if not name_key(str(key)).startswith("example"):
            given[name_key(str(key))] = value
        elif isinstance(value, list | tuple):
            given["examples"] += value
        else:  # a spreadsheet's cell has one a line
            given["examples"] += str(value).splitlines()
    with blaming(f"category {number}"):
        try:
            entry = Entry.model_validate(given)
        except ValidationError as error:
            field, cause = error.errors()[0]["loc"][0], error.errors()[0]["msg"].lower()
            if field == "id":
                cause = "it may have only letters, digits and underscores"
            raise MisstepError(f"its `{field}` is amiss ({cause}).") from None
        one_line(entry.name, "name")
    return entry
