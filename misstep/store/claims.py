"""Whether a job may write where it was told to. Asked before the work is done."""

import os
from collections.abc import Iterable
from pathlib import Path

from misstep.schema.errors import MisstepError
from misstep.store.files import STORE, check_writable
from misstep.store.folder import TAXONOMY, WAITING
from misstep.store.views import LABELS_FILE, REPORT_FILE

STATES = (TAXONOMY, WAITING)
VIEWS = (LABELS_FILE, REPORT_FILE)


def check_free(folder: Path, names: Iterable[str], overwrite: bool, choice: str = "--out") -> None:
    """`choice` is what the user can change to have the files written elsewhere."""
    check_writable(folder)
    if not overwrite and (path := _first_present(folder, names)):
        raise MisstepError(f"{path} exists. Choose another {choice}, or give --overwrite.")


def check_free_for_taxonomy(folder: Path, overwrite: bool) -> None:
    check_free(folder, (*STATES, *_foreign_views(folder)), overwrite)


def check_free_for_labels(folder: Path, overwrite: bool) -> None:
    """Not even `overwrite` puts other rows' labels where the next batch would replace them."""
    if _first_present(folder, STATES):
        raise MisstepError(
            f"{folder} holds a taxonomy, or batches that wait for one. "
            "Choose another --out, or add rows with `misstep ingest`."
        )
    check_free(folder, VIEWS, overwrite)


def check_free_for_batch(folder: Path) -> None:
    check_writable(folder)
    if not _first_present(folder, STATES) and (
        path := _first_present(folder, _foreign_views(folder))
    ):
        raise MisstepError(f"{path} belongs to no taxonomy. Choose another --into.")


def _foreign_views(folder: Path) -> tuple[str, ...]:
    """Views beside a store are a taxonomy's own, or what an interrupted run left."""
    return () if (folder / STORE).is_dir() else VIEWS


def _first_present(folder: Path, names: Iterable[str]) -> Path | None:
    return next(filter(os.path.exists, (folder / name for name in names)), None)
