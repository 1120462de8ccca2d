"""Open and commit a folder's taxonomy.json. Replacing it commits a change, so it comes last."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from misstep.schema.errors import MisstepError, first_problem
from misstep.schema.rows import Columns
from misstep.schema.taxonomy import FORMAT_VERSION, Taxonomy, Waiting
from misstep.store.batches import every_label
from misstep.store.files import STORE, first_present, locked, replace_file
from misstep.store.latest import (
    LATEST,
    check_not_behind,
    has_committed,
    is_as_committed,
    recovery_advice,
)
from misstep.store.migrations import upgrade_model
from misstep.taxonomy.labelling.classifier import owners_in

TAXONOMY = "taxonomy.json"
WAITING = "waiting.json"

Model = TypeVar("Model", Taxonomy, Waiting)


class _Versioned(BaseModel):
    format_version: int


def state_file(folder: Path) -> Path | None:
    return first_present(folder, (TAXONOMY, WAITING))


def open_taxonomy(folder: Path) -> Taxonomy:
    if state_file(folder) == folder / WAITING:
        raise MisstepError(f"{folder} has too few rows for a taxonomy as yet. Ingest more.")
    check_not_lost(folder)
    taxonomy = read_model(folder / TAXONOMY, Taxonomy)
    if not is_as_committed(folder, (folder / TAXONOMY).read_bytes()):
        _check_agrees_with_labels(folder, taxonomy)
    return taxonomy


def open_state(folder: Path) -> Taxonomy | Waiting | None:
    """The folder's taxonomy, or else the batches that wait for one."""
    check_not_lost(folder)
    if not (path := state_file(folder)):
        return None
    return open_taxonomy(folder) if path.name == TAXONOMY else read_model(path, Waiting)


def check_not_lost(folder: Path) -> None:
    if has_committed(folder) and not state_file(folder):
        raise MisstepError(
            f"{folder} has stored batches, but no {TAXONOMY}: it was moved or deleted. Nothing was "
            f"changed. {recovery_advice(folder, TAXONOMY)} To start afresh, choose another folder."
        )


def check_current(folder: Path, state: Taxonomy | Waiting) -> None:
    """Refuse to write on top of an outdated taxonomy.json. The caller holds the lock."""
    if not is_as_committed(folder, (folder / _name_of(state)).read_bytes()):
        check_not_behind(folder, state)


def _check_agrees_with_labels(folder: Path, taxonomy: Taxonomy) -> None:
    """Refuse hand edits to ids or the hierarchy, which stored labels depend on."""
    if not taxonomy.batches:
        return
    owners = owners_in(taxonomy.families)
    filed = every_label(folder, taxonomy.batches).select("cluster", "category", "family")
    for cluster, category, family in filed.drop_nulls().unique("cluster", keep="first").rows():
        if owners.get(cluster, ())[:2] != (family, category):
            raise MisstepError(
                f"{folder / TAXONOMY} was changed by hand: stored rows have the category "
                f"{category!r} under {family}, with the cluster {cluster!r}, and it does not. "
                f"{recovery_advice(folder, TAXONOMY)} Ids never change, but `misstep edit` can "
                "rename, merge and move categories."
            )


def remembered_columns(state: Taxonomy | Waiting | None) -> Columns:
    if state is None:
        return Columns()
    return (state.made if isinstance(state, Taxonomy) else state).settings.columns


def read_model(path: Path, model: type[Model]) -> Model:
    try:
        content = path.read_bytes()
        if (found := _Versioned.model_validate_json(content).format_version) > FORMAT_VERSION:
            raise MisstepError(
                f"{path} has format_version {found}, and this misstep reads up to "
                f"{FORMAT_VERSION}. Upgrade misstep."
            )
        upgrade_model(state := model.model_validate_json(content))
        return state
    except OSError as error:
        raise MisstepError(
            f"Cannot read {path}: {error.strerror}. Name a folder that `misstep discover` wrote."
        ) from error
    except ValidationError as error:
        raise MisstepError(f"{path} is not a misstep taxonomy ({first_problem(error)}).") from error


def writing_to(folder: Path) -> AbstractContextManager[None]:
    return locked(folder / STORE / ".lock")


def commit(folder: Path, state: Taxonomy | Waiting) -> None:
    for name in (_name_of(state), LATEST):
        replace_file(folder / name, state.model_dump_json(indent=2).encode() + b"\n")


def _name_of(state: Taxonomy | Waiting) -> str:
    return TAXONOMY if isinstance(state, Taxonomy) else WAITING
