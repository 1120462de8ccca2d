"""Which files of an inbox are ready, and the ledger of those already dealt with."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from misstep.corpus.folders import HIDDEN_PREFIXES
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns
from misstep.store.files import replace_file

# Kept outside store/, because the existence of store/ tells `ingest` that a folder is ours.
LEDGER = Path("served", "files.json")
UNFINISHED_SUFFIXES = (".part", ".partial", ".filepart", ".crdownload", ".tmp", "~")


class FileStamp(BaseModel):
    """A file's metadata. If any of it changes, the file is read again."""

    model_config = ConfigDict(frozen=True)

    name: str
    size: int
    modified: float
    mode: int  # a file may have been refused for its permissions
    changed: float | None = None  # ctime, which a copy cannot preserve


class Entry(BaseModel):
    file: FileStamp
    batch: str | None = None
    reason: str | None = None  # why it was rejected
    options: str | None = None  # a digest of the options that it was rejected under
    columns: Columns = Columns()  # the column options that it was read with
    # The ids of the batch's new categories. None once its events have been published.
    news: list[str] | None = None

    def read_with(self, columns: Columns) -> bool:
        return self.columns == columns or bool(self.batch and columns == Columns())


_ENTRIES = TypeAdapter(list[Entry])


def read_ledger(folder: Path) -> list[Entry]:
    """A lost ledger costs only time, as rows that are ingested again add nothing."""
    with suppress(FileNotFoundError, ValidationError):
        return _ENTRIES.validate_json((folder / LEDGER).read_bytes())
    return []


def write_ledger(folder: Path, entries: Sequence[Entry]) -> None:
    replace_file(folder / LEDGER, _ENTRIES.dump_json(list(entries), indent=2))


def files_in(inbox: Path) -> dict[Path, FileStamp]:
    """The files directly in it, oldest first."""
    try:
        paths = list(inbox.iterdir())
    except OSError as error:
        raise MisstepError(f"Cannot read the inbox {inbox}: {error.strerror}.") from error
    found = [
        (path, stamp)
        for path in paths
        if not (path.name.startswith(HIDDEN_PREFIXES) or path.name.endswith(UNFINISHED_SUFFIXES))
        and (stamp := stamp_of(path))
    ]
    return dict(sorted(found, key=lambda item: (item[1].modified, item[1].name)))


def stamp_of(path: Path) -> FileStamp | None:
    """None for anything but a file that is still there."""
    with suppress(OSError):
        if S_ISREG((stat := path.stat()).st_mode):
            return FileStamp(
                name=printable(path.name),
                size=stat.st_size,
                modified=stat.st_mtime,
                mode=stat.st_mode,
                changed=stat.st_ctime,
            )
    return None


def is_unchanged_for(path: Path, stamp: FileStamp, seconds: float) -> bool:
    """An mtime far in the future counts as old: it comes from another machine's wrong clock."""
    return abs(time.time() - stamp.modified) >= seconds and stamp_of(path) == stamp


def printable(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()
