"""Atomic file writes, the content-addressed store, and the folder's lock."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from secrets import token_hex

import polars as pl
from filelock import FileLock

from misstep.schema.errors import MisstepError

Content = bytes | pl.DataFrame  # a frame is written as Parquet
STORE = "store"
ROW_GROUP = 20_000  # Parquet's writer holds a few groups' texts in memory
UNFINISHED = ".unfinished-"
TRIAL = ".write-trial-"


def replace_file(path: Path, content: Content) -> None:
    _write(path.parent, content, lambda _: path.name)


def keep(folder: Path, content: Content, suffix: str) -> str:
    """Add a file to the store under the hash of its content, and return that name."""
    name = _write(folder / STORE, content, lambda path: f"{_digest(path)}.{suffix}")
    # Sync the directory too, or a power cut could lose a file that taxonomy.json refers to.
    with suppress(OSError), ExitStack() as stack:  # Windows cannot sync a folder
        stack.callback(os.close, descriptor := os.open(folder / STORE, os.O_RDONLY))
        os.fsync(descriptor)
    return name


def stored(folder: Path, name: str) -> Path:
    """The path of a file that `keep` wrote, after checking its hash."""
    path = folder / STORE / name
    if not path.is_file() or _digest(path) != path.stem:
        raise MisstepError(f"{path} is missing or damaged. Copy the whole folder again.")
    return path


def first_present(folder: Path, names: Iterable[str]) -> Path | None:
    """The first of these files that exists. Unlike `Path.exists`, this never raises."""
    return next(filter(os.path.exists, (folder / name for name in names)), None)


@contextmanager
def refusing_faults(folder: Path) -> Iterator[None]:
    """Turn a disk error while writing in `folder` into a one-line `MisstepError`."""
    try:
        yield
    except (OSError, pl.exceptions.ComputeError) as error:  # how polars reports a full disk
        cause = getattr(error, "strerror", None) or error
        raise MisstepError(f"Cannot write in {folder}: {cause}.") from error


def check_writable(folder: Path) -> None:
    """Fail before the work is done, and leave nothing behind."""
    with refusing_faults(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        # Not `TemporaryFile`: on Windows it mistakes a denial for a name clash, and keeps retrying.
        probe = nearest / f"{TRIAL}{token_hex(8)}"
        probe.touch()
        probe.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for an exclusive lock. The OS releases it if its holder dies."""
    with refusing_faults(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        held = FileLock(path).acquire()
    with held:
        yield


def _write(folder: Path, content: Content, name_for: Callable[[Path], str]) -> str:
    unfinished = folder / f"{UNFINISHED}{token_hex(8)}"
    with refusing_faults(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with unfinished.open("wb") as file:
                if isinstance(content, bytes):
                    file.write(content)
                else:
                    content.write_parquet(file, row_group_size=ROW_GROUP)
                file.flush()
                os.fsync(file.fileno())
            name = name_for(unfinished)
            unfinished.replace(folder / name)
        finally:
            unfinished.unlink(missing_ok=True)
    return name


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()[:32]
