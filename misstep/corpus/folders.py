"""Which files of a folder hold its rows."""

import os
from pathlib import Path

from misstep.corpus.files import SUFFIXES, format_suffix
from misstep.corpus.formats.hugging_face import hub_shards, saved_shards
from misstep.corpus.tables import listed
from misstep.corpus.tools import deepeval, inspect_ai
from misstep.schema.errors import MisstepError

HIDDEN_PREFIXES = (".", "~$", "__MACOSX")  # "~$" starts the lock file of an open workbook
ANSWERS = "extras/answers.sqlite"  # what `critique` and `probe` keep beside their one data file


def files_of(given: str | os.PathLike[str], notes: list[str]) -> list[Path]:
    if given == "":  # as from an unset shell variable; Path would take it for the current folder
        raise MisstepError("An input's path is empty. Give a file or a folder.")
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (never raises)
    try:
        return [path] if path.is_file() else _files_in(path, notes)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise MisstepError(f"{str(path)[:300]}: it cannot be read ({cause}).") from None


def _files_in(folder: Path, notes: list[str]) -> list[Path]:
    entries = sorted(folder.iterdir())
    if shards := saved_shards(folder):
        return shards
    manifests = inspect_ai.manifests_among(entries)
    files = [
        entry
        for entry in entries
        if format_suffix(entry) in SUFFIXES
        and not entry.name.startswith(HIDDEN_PREFIXES)
        and entry not in manifests
        and not os.path.isdir(entry)  # noqa: PTH112 (never raises)
    ]
    if not files:
        if found := deepeval.latest_run(folder) or hub_shards(folder):
            return found
        raise MisstepError(f"{folder}: no file directly in it ends in {', '.join(SUFFIXES)}.")
    own = {(folder / ANSWERS).parent} if os.path.isfile(folder / ANSWERS) else set()  # noqa: PTH113
    if skipped := sorted(set(entries) - set(files) - own):
        notes.append(f"{folder}: skipped {listed(entry.name for entry in skipped)}.")
    return files
