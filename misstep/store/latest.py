"""Whether taxonomy.json is still the file that was last committed, and so safe to build on."""

import os
from contextlib import suppress
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import StoredFile, Taxonomy, Waiting
from misstep.store.files import STORE

LATEST = Path(STORE, "latest.json")  # a copy of the state file, replaced just after it
NEXT = Path(STORE, "next")  # it outlasts a run only if that run was cut short
LABELS_FILE = "labels.parquet"


class _Batch(BaseModel):
    id: str


class Outline(BaseModel):
    """What is needed of a committed state, in any format."""

    version: int = 0  # none while batches wait
    batches: list[_Batch] = []
    pool: StoredFile | None = None


def latest_outline(folder: Path) -> Outline | None:
    with suppress(FileNotFoundError, ValueError):
        return Outline.model_validate_json((folder / LATEST).read_bytes())
    return None


def is_as_committed(folder: Path, content: bytes) -> bool:
    """A run that was killed as it committed leaves its copy in `NEXT`."""
    for copy in (folder / NEXT / LATEST, folder / LATEST):
        with suppress(OSError):
            if copy.read_bytes() == content:
                return True
    return False


def has_committed(folder: Path) -> bool:
    """A folder from before `LATEST` shows it by outputs that no interrupted run explains."""
    exists = os.path.exists  # it never raises
    outputs = exists(folder / LABELS_FILE) and exists(folder / STORE)
    return exists(folder / LATEST) or (outputs and not exists(folder / NEXT))


def how_to_recover(folder: Path, name: str) -> str:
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
            f"{how_to_recover(folder, 'taxonomy.json')} `misstep edit DIR undo` takes changes back."
        )


def _outline_from_labels(folder: Path) -> Outline | None:
    with suppress(OSError, pl.exceptions.PolarsError):  # outputs that are harmed are only rebuilt
        if not (folder / NEXT).exists():
            columns = ["batch", "taxonomy_version"]
            labels = pl.read_parquet(folder / LABELS_FILE, columns=columns, glob=False).unique()
            return Outline(
                version=max(labels["taxonomy_version"], default=0),
                batches=[_Batch(id=id_) for id_ in labels["batch"].unique().sort()],
            )
    return None
