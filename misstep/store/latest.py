"""Detect a taxonomy.json that was deleted, edited or rolled back since the last commit."""

import os
from contextlib import suppress
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import StoredFile, Taxonomy, Waiting
from misstep.store.files import STORE

LATEST = Path(STORE, "latest.json")  # a copy of the state file, replaced just after it
NEXT = Path(STORE, "next")  # while it exists, the outputs may not match taxonomy.json
LABELS_FILE = "labels.parquet"


class _Batch(BaseModel):
    id: str


class Outline(BaseModel):
    """The few fields of a committed state that these checks need. All formats have them."""

    version: int = 0  # none while batches wait
    batches: list[_Batch] = []
    pool: StoredFile | None = None


def latest_outline(folder: Path) -> Outline | None:
    with suppress(FileNotFoundError, ValueError):
        return Outline.model_validate_json((folder / LATEST).read_bytes())
    return None


def is_as_committed(folder: Path, content: bytes) -> bool:
    """Whether `content` equals the last commit's copy, which a killed run leaves in `NEXT`."""
    for copy in (folder / NEXT / LATEST, folder / LATEST):
        with suppress(OSError):
            if copy.read_bytes() == content:
                return True
    return False


def has_committed(folder: Path) -> bool:
    """Format 1 has no `LATEST`. There, labels with no `NEXT` beside them show a commit."""
    exists = os.path.exists  # it never raises
    outputs = exists(folder / LABELS_FILE) and exists(folder / STORE)
    return exists(folder / LATEST) or (outputs and not exists(folder / NEXT))


def recovery_advice(folder: Path, name: str) -> str:
    if outline := latest_outline(folder):
        name = name if outline.version else "waiting.json"
        return f"To recover, copy {folder / LATEST} to {folder / name}."
    return (
        f"To recover, put the latest {name} back. If it is gone, move {LABELS_FILE}, which has "
        "every row, out of the folder, and ingest those rows again."
    )


def check_not_behind(folder: Path, state: Taxonomy | Waiting) -> None:
    """A commit on top of an older copy would drop the batches and versions that came after it."""
    if not (latest := latest_outline(folder) or _outline_from_labels(folder)):
        return
    known = {*(batch.id for batch in state.batches), *state.replaced}
    lacks = [f"batch {batch.id}" for batch in latest.batches if batch.id not in known]
    if latest.version > (state.version if isinstance(state, Taxonomy) else 0):
        lacks.insert(0, f"version {latest.version}")
    if lacks:
        raise MisstepError(
            f"The taxonomy in {folder} is older than its store: it lacks {lacks[0]}"
            f"{f' and {len(lacks) - 1} more' if lacks[1:] else ''}. Nothing was changed. "
            f"{recovery_advice(folder, 'taxonomy.json')} "
            "`misstep edit DIR undo` takes changes back."
        )


def _outline_from_labels(folder: Path) -> Outline | None:
    with suppress(OSError, pl.exceptions.PolarsError):  # damaged outputs are simply rebuilt
        if not (folder / NEXT).exists():
            columns = ["batch", "taxonomy_version"]
            labels = pl.read_parquet(folder / LABELS_FILE, columns=columns, glob=False).unique()
            return Outline(
                version=max(labels["taxonomy_version"], default=0),
                batches=[_Batch(id=id_) for id_ in labels["batch"].unique().sort()],
            )
    return None
