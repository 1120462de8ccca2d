"""Earlier versions. Each is a snapshot of taxonomy.json, which names the labels that it had."""

from pathlib import Path

import polars as pl

from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Taxonomy
from misstep.store.batches import every_label
from misstep.store.files import first_present, keep, stored
from misstep.store.folder import TAXONOMY, read_model
from misstep.store.latest import LATEST, latest_outline


def keep_version(folder: Path, taxonomy: Taxonomy) -> str:
    bare = taxonomy.model_copy(update={"history": [], "pool": None})
    return keep(folder, bare.model_dump_json().encode(), "json")


def keep_overwritten(folder: Path) -> str | None:
    """Back up the folder's taxonomy byte for byte, even if it is not valid."""
    if (last := latest_outline(folder)) and not last.version:  # batches that waited
        return None
    path = first_present(folder, [str(LATEST), TAXONOMY])
    return keep(folder, path.read_bytes(), "json") if path else None


def load_overwritten(folder: Path, name: str) -> Taxonomy:
    return read_model(stored(folder, name), Taxonomy).model_copy(update={"pool": None})


def moves_between(folder: Path, before: Taxonomy, after: Taxonomy) -> pl.DataFrame:
    """The `old` and the `new` category of each row that both versions have."""
    then = {(batch.id, batch.table): batch for batch in before.batches}
    if not (new := [batch for batch in after.batches if (batch.id, batch.table) in then]):
        return pl.DataFrame(schema={"old": pl.String, "new": pl.String})
    sides = {"old": [then[batch.id, batch.table] for batch in new], "new": new}
    return pl.DataFrame({name: every_label(folder, b)["category"] for name, b in sides.items()})


def load_version(folder: Path, current: Taxonomy, version: int) -> Taxonomy:
    if version == current.version:
        return current
    name = next((c.before for c in current.history if c.version == version + 1), None)
    if not name:
        raise MisstepError(f"There is no version {version}. The latest is {current.version}.")
    history = [change for change in current.history if change.version <= version]
    return read_model(stored(folder, name), Taxonomy).model_copy(update={"history": history})
