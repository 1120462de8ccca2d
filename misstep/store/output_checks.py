"""Checks that a job may write to its output folder, made before any work is done."""

import os
from collections.abc import Iterable
from pathlib import Path

from misstep.schema.errors import MisstepError
from misstep.store.files import STORE, check_writable, first_present
from misstep.store.folder import TAXONOMY, WAITING, check_not_lost, state_file
from misstep.store.outputs import LABELS_FILE, REPORT_FILE

OUTPUTS = (LABELS_FILE, REPORT_FILE)


def check_free(folder: Path, names: Iterable[str], overwrite: bool, choice: str = "--out") -> None:
    """Refuse to replace files without `overwrite`. `choice` is the option that the error names."""
    check_writable(folder)
    if not overwrite and (path := first_present(folder, names)):
        raise MisstepError(f"{path} exists. Choose another {choice}, or give --overwrite.")


def check_free_for_taxonomy(folder: Path, overwrite: bool) -> None:
    if not overwrite:
        check_not_lost(folder)
    check_free(folder, (TAXONOMY, WAITING, *_foreign_outputs(folder)), overwrite)


def check_free_for_labels(folder: Path, overwrite: bool) -> None:
    """Refuse a taxonomy's folder even with `overwrite`: its labels.parquet is its own."""
    check_not_lost(folder)
    if state_file(folder):
        raise MisstepError(
            f"{folder} holds a taxonomy, or batches that wait for one. "
            "Choose another --out, or add rows with `misstep ingest`."
        )
    check_free(folder, OUTPUTS, overwrite)


def check_free_for_batch(folder: Path) -> None:
    check_writable(folder)
    if not state_file(folder) and (path := first_present(folder, _foreign_outputs(folder))):
        raise MisstepError(f"{path} belongs to no taxonomy. Choose another --into.")


def _foreign_outputs(folder: Path) -> tuple[str, ...]:
    """The output files that would be someone else's, which is so only if there is no store."""
    return () if os.path.isdir(folder / STORE) else OUTPUTS  # noqa: PTH112 (never raises)
