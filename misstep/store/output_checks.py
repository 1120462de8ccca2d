"""Whether a job may write where it was told to. Asked before the work is done."""

import os
from collections.abc import Iterable
from pathlib import Path

from misstep.schema.errors import MisstepError
from misstep.store.files import STORE, check_writable, first_present
from misstep.store.folder import TAXONOMY, WAITING, check_not_lost, state_file
from misstep.store.outputs import LABELS_FILE, REPORT_FILE

OUTPUTS = (LABELS_FILE, REPORT_FILE)


def check_free(folder: Path, names: Iterable[str], overwrite: bool, choice: str = "--out") -> None:
    """`choice` is what the user can change to have the files written elsewhere."""
    check_writable(folder)
    if not overwrite and (path := first_present(folder, names)):
        raise MisstepError(f"{path} exists. Choose another {choice}, or give --overwrite.")


def check_free_for_taxonomy(folder: Path, overwrite: bool) -> None:
    if not overwrite:
        check_not_lost(folder)
    check_free(folder, (TAXONOMY, WAITING, *_foreign_outputs(folder)), overwrite)


def check_free_for_labels(folder: Path, overwrite: bool) -> None:
    """Not even `overwrite` puts other rows' labels where the next batch would replace them."""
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
    """Outputs beside a store are a taxonomy's own, or what an interrupted run left."""
    return () if os.path.isdir(folder / STORE) else OUTPUTS  # noqa: PTH112 (never raises)
