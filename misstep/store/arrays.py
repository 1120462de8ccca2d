"""Dataclasses of arrays, as NumPy archives that hold no pickles."""

import io
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numpy as np

from misstep.store.migrations import upgraded_arrays

Record = TypeVar("Record")


def pack(record: object) -> bytes:
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, **_flat(record, ""))
    return archive.getvalue()


def unpack(path: Path, kind: type[Record]) -> Record:
    with np.load(path, allow_pickle=False) as archive:
        record: Record = _nested(upgraded_arrays(dict(archive)), kind, "")
    return record


def _flat(record: Any, prefix: str) -> dict[str, Any]:
    if not is_dataclass(record):
        return {prefix.rstrip("."): record}
    parts = (_flat(getattr(record, f.name), f"{prefix}{f.name}.") for f in fields(record))
    return {name: array for part in parts for name, array in part.items()}


def _nested(archive: Any, kind: Any, prefix: str) -> Any:
    if not (isinstance(kind, type) and is_dataclass(kind)):
        array = archive[prefix.rstrip(".")]
        return array if array.ndim else array.item()
    hints = get_type_hints(kind).items()
    return kind(**{name: _nested(archive, hint, f"{prefix}{name}.") for name, hint in hints})
