"""The result of ingesting a batch."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from misstep.reports.drift import Drift, find_drift
from misstep.schema.taxonomy import Category, Taxonomy
from misstep.store.batches import load_frame
from misstep.store.folder import open_state


@dataclass(frozen=True)
class Ingested:
    """The result of `ingest`."""

    # "waiting" means that the batch is stored, but there are still too few rows for a taxonomy.
    status: Literal["added", "duplicate", "waiting"]
    folder: Path
    batch: str  # its id
    rows: int
    taxonomy: Taxonomy | None = field(repr=False)  # counted over every batch; None until found
    notes: tuple[str, ...]
    drift: Drift | None = field(default=None, repr=False)  # None with nothing to compare
    new_categories: tuple[Category, ...] = ()  # empty for the folder's first batch
    pending: tuple[Category, ...] = ()  # found in this batch, and waiting for approval


def drift_of(folder: Path, taxonomy: Taxonomy, place: int) -> Drift | None:
    """Compare the batch at index `place` with all earlier ones. None for the first batch."""
    batches = taxonomy.batches[: place + 1]
    *earlier, own = (load_frame(folder, batch.counts) for batch in batches if batch.counts)
    return find_drift(own, earlier) if earlier else None


def stored_result(folder: Path, batch: str | None, brought: list[str]) -> Ingested | None:
    """Rebuild the result of an earlier ingest. `brought` has the ids of its new categories."""
    state = open_state(folder)
    if not isinstance(state, Taxonomy) or batch not in (ids := [b.id for b in state.batches]):
        return None
    own = state.batches[place := ids.index(batch)]
    return replace(
        Ingested("added", folder, own.id, own.rows, state, ()),
        drift=drift_of(folder, state, place),
        new_categories=tuple(c for c in state.categories if c.id in brought),
        pending=tuple(p.category for p in state.pending if p.category.id in brought),
    )
