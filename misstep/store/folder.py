"""A taxonomy's folder. Replacing taxonomy.json commits a change, so it is written last."""

import datetime
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from threading import Lock
from typing import TypeVar

import numpy as np
import polars as pl
from cachetools import LRUCache, cached
from pydantic import BaseModel, ValidationError

from misstep.corpus.tables import stack
from misstep.embeddings.encoder import Encoder
from misstep.embeddings.features import FeatureSpace
from misstep.embeddings.user_embeddings import ReadySpace
from misstep.reports.drift import batch_counts
from misstep.schema.errors import MisstepError, first_problem
from misstep.schema.rows import Columns, Corpus, Labelled
from misstep.schema.taxonomy import (
    FORMAT_VERSION,
    Batch,
    ClassifierFiles,
    Delivery,
    Taxonomy,
    Waiting,
)
from misstep.store.arrays import pack, unpack
from misstep.store.files import STORE, first_present, keep, locked, replace_file, stored
from misstep.store.latest import (
    LATEST,
    check_not_behind,
    has_committed,
    is_as_committed,
    recovery_advice,
)
from misstep.store.migrations import (
    upgrade_model,
    upgraded_corrections,
    upgraded_labels,
    upgraded_pool,
)
from misstep.taxonomy.labelling.centroids import Centroids
from misstep.taxonomy.labelling.classifier import Classifier, owners_in
from misstep.taxonomy.labelling.corrections import NO_CORRECTIONS
from misstep.taxonomy.labelling.lessons import CorrectionWeights

TAXONOMY = "taxonomy.json"
WAITING = "waiting.json"
CACHED_BYTES = 50_000_000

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


def keep_classifier(folder: Path, classifier: Classifier) -> ClassifierFiles:
    adapter, space, lessons = classifier.encoder.adapter, classifier.space, classifier.lessons
    return ClassifierFiles(
        tuning=keep(folder, adapter, "safetensors") if adapter else None,
        view=keep(folder, pack(space.emptied() if isinstance(space, ReadySpace) else space), "npz"),
        centres=keep(folder, pack(classifier.centroids), "npz"),
        lessons=keep(folder, pack(lessons), "npz") if lessons else None,
    )


def load_classifier(folder: Path, taxonomy: Taxonomy) -> Classifier:
    if not (files := taxonomy.labeller):
        raise MisstepError(f"{folder / TAXONOMY} names no classifier. Use the folder as written.")
    adapter = stored(folder, files.tuning).read_bytes() if files.tuning else None
    centroids = unpack(stored(folder, files.centres), Centroids)
    owners = owners_in(taxonomy.families)
    if set(owners) != set(centroids.ids):
        raise MisstepError(f"The patterns in {folder / TAXONOMY} were changed by hand. Restore it.")
    with np.load(view := stored(folder, files.view)) as arrays:
        kind = ReadySpace if "vectors" in arrays else FeatureSpace
    return Classifier(
        Encoder(taxonomy.made.encoder, taxonomy.made.encoder_revision, adapter),
        unpack(view, kind),
        centroids,
        owners,
        unpack(stored(folder, files.lessons), CorrectionWeights) if files.lessons else None,
    )


def keep_delivery(
    folder: Path, corpus: Corpus, date: datetime.date, files: Sequence[str] = ()
) -> Delivery:
    return Delivery(
        id=corpus.batch,
        date=date,
        rows=len(corpus.fields),
        files=list(files),
        table=keep(folder, corpus.table, "parquet"),
        fields=keep(folder, corpus.fields, "parquet"),
    )


def keep_labels(
    folder: Path, delivery: Delivery, fields: pl.DataFrame, labels: pl.DataFrame
) -> Batch:
    files = {
        "labels": keep(folder, labels, "parquet"),
        "counts": keep(folder, batch_counts(fields, labels).sort(pl.all()), "parquet"),
    }
    return Batch.model_validate(delivery.model_dump() | files)


def keep_embeddings(folder: Path, rows: pl.DataFrame) -> str:
    """Store the `embedding` of each `explanation` that has one."""
    known = rows.select("explanation", "embedding").drop_nulls().unique("explanation")
    return keep(folder, known.sort("explanation"), "parquet")


def load_frame(folder: Path, name: str) -> pl.DataFrame:
    return _read_frame(stored(folder, name)).clone()


@cached(LRUCache(CACHED_BYTES, getsizeof=pl.DataFrame.estimated_size), lock=Lock())
def _read_frame(path: Path) -> pl.DataFrame:
    """One edit reads the same files many times. They are named after their content."""
    return pl.read_parquet(path, glob=False)


def keep_corrections(folder: Path, corrections: pl.DataFrame) -> str | None:
    return keep(folder, corrections, "parquet") if len(corrections) else None


def load_corrections(folder: Path, taxonomy: Taxonomy) -> pl.DataFrame:
    name = taxonomy.corrections
    return upgraded_corrections(load_frame(folder, name)) if name else NO_CORRECTIONS


def load_labels(folder: Path, batch: Batch) -> pl.DataFrame:
    return upgraded_labels(load_frame(folder, batch.labels))


def load_pool(folder: Path, name: str) -> pl.DataFrame:
    return upgraded_pool(load_frame(folder, name))


def every_table(folder: Path, batches: Sequence[Delivery]) -> pl.DataFrame:
    return stack([load_frame(folder, batch.table) for batch in batches])


def every_field(folder: Path, batches: Sequence[Delivery]) -> pl.DataFrame:
    return pl.concat(load_frame(folder, batch.fields) for batch in batches)


def every_label(folder: Path, batches: Sequence[Batch]) -> pl.DataFrame:
    return pl.concat(load_labels(folder, batch) for batch in batches)


def load_rows(folder: Path, taxonomy: Taxonomy) -> Labelled:
    """Every batch so far, in order of arrival."""
    batches = taxonomy.batches
    return Labelled(
        every_table(folder, batches), every_field(folder, batches), every_label(folder, batches)
    )
