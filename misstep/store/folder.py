"""A taxonomy's folder. Replacing taxonomy.json commits a change, so it is written last."""

import datetime
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

import polars as pl
from pydantic import BaseModel, ValidationError

from misstep.corpus.tables import stack
from misstep.embeddings.encoder import Encoder
from misstep.reports.drift import batch_counts
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns, Corpus, Labelled
from misstep.schema.taxonomy import (
    FORMAT_VERSION,
    Batch,
    Delivery,
    LabellerFiles,
    Taxonomy,
    Waiting,
)
from misstep.store.arrays import pack, unpack
from misstep.store.files import STORE, UNFINISHED, first_present, keep, locked, replace_file, stored
from misstep.taxonomy.centres import Centres
from misstep.taxonomy.corrections import NO_CORRECTIONS
from misstep.taxonomy.labeller import Labeller, Lens, owners_in

TAXONOMY = "taxonomy.json"
WAITING = "waiting.json"
STORED_NAME = re.compile(r"[0-9a-f]{32}\.[a-z]+")

Model = TypeVar("Model", Taxonomy, Waiting)


class _Versioned(BaseModel):
    format_version: int


def state_file(folder: Path) -> Path | None:
    return first_present(folder, (TAXONOMY, WAITING))


def open_taxonomy(folder: Path) -> Taxonomy:
    if state_file(folder) == folder / WAITING:
        raise MisstepError(f"{folder} has too few rows for a taxonomy as yet. Ingest more.")
    return read_model(folder / TAXONOMY, Taxonomy)


def open_state(folder: Path) -> Taxonomy | Waiting | None:
    """The folder's taxonomy, or else the batches that wait for one."""
    if not (path := state_file(folder)):
        return None
    return read_model(path, Taxonomy) if path.name == TAXONOMY else read_model(path, Waiting)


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
        return model.model_validate_json(content)
    except OSError as error:
        raise MisstepError(
            f"Cannot read {path}: {error.strerror}. Name a folder that `misstep discover` wrote."
        ) from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the file"
        raise MisstepError(
            f"{path} is not a misstep taxonomy ({place}: {first['msg']})."
        ) from error


def writing_to(folder: Path) -> AbstractContextManager[None]:
    return locked(folder / STORE / ".lock")


def commit(folder: Path, state: Taxonomy | Waiting) -> None:
    name = TAXONOMY if isinstance(state, Taxonomy) else WAITING
    replace_file(folder / name, state.model_dump_json(indent=2).encode() + b"\n")


def forget_all_but(folder: Path, taxonomy: Taxonomy) -> None:
    """Delete what no version needs: an overwritten taxonomy's rows, a killed run's leavings."""
    earlier = (stored(folder, change.before) for change in taxonomy.history if change.before)
    texts = [taxonomy.model_dump_json(), *(path.read_text("utf-8") for path in earlier)]
    needed = {name for text in texts for name in STORED_NAME.findall(text)}
    for path in (folder / WAITING, *(folder / STORE).glob(f"{UNFINISHED}*")):
        path.unlink(missing_ok=True)
    for path in (folder / STORE).iterdir():
        if STORED_NAME.fullmatch(path.name) and path.name not in needed:
            path.unlink()


def keep_labeller(folder: Path, labeller: Labeller) -> LabellerFiles:
    tuning = labeller.encoder.tuning
    return LabellerFiles(
        tuning=keep(folder, tuning, "safetensors") if tuning else None,
        view=keep(folder, pack(labeller.lens), "npz"),
        centres=keep(folder, pack(labeller.centres), "npz"),
    )


def load_labeller(folder: Path, taxonomy: Taxonomy) -> Labeller:
    if not (files := taxonomy.labeller):
        raise MisstepError(f"{folder / TAXONOMY} names no labeller. Use the folder as written.")
    tuning = stored(folder, files.tuning).read_bytes() if files.tuning else None
    centres, owners = unpack(stored(folder, files.centres), Centres), owners_in(taxonomy.families)
    if set(owners) != set(centres.patterns):
        raise MisstepError(f"The patterns in {folder / TAXONOMY} were changed by hand. Restore it.")
    return Labeller(
        Encoder(taxonomy.made.encoder, taxonomy.made.encoder_revision, tuning),
        unpack(stored(folder, files.view), Lens),
        centres,
        owners,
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


def load_frame(folder: Path, name: str) -> pl.DataFrame:
    return pl.read_parquet(stored(folder, name), glob=False)


def load_corrections(folder: Path, taxonomy: Taxonomy) -> pl.DataFrame:
    return load_frame(folder, taxonomy.corrections) if taxonomy.corrections else NO_CORRECTIONS


def every_table(folder: Path, batches: Sequence[Delivery]) -> pl.DataFrame:
    return stack([load_frame(folder, batch.table) for batch in batches])


def every_field(folder: Path, batches: Sequence[Delivery]) -> pl.DataFrame:
    return pl.concat(load_frame(folder, batch.fields) for batch in batches)


def every_label(folder: Path, batches: Sequence[Batch]) -> pl.DataFrame:
    return pl.concat(load_frame(folder, batch.labels) for batch in batches)


def load_rows(folder: Path, taxonomy: Taxonomy) -> Labelled:
    """Every batch so far, in order of arrival."""
    batches = taxonomy.batches
    return Labelled(
        every_table(folder, batches), every_field(folder, batches), every_label(folder, batches)
    )
