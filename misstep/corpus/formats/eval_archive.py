"""Inspect's `.eval`: a zip with a header, and one JSON file for each sample and epoch."""

import io
import sys
from typing import IO, Any

from pydantic_core import from_json

from misstep.corpus.limits import MAX_SAMPLE_BYTES, check_shape, check_size
from misstep.corpus.tables import listed
from misstep.schema.errors import MisstepError

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

HEADERS = ("header.json", "_journal/start.json")  # a run that is under way has only the second
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
# Read in small pieces: zipfile unpacks each read whole, and Zstandard can expand 32,000-fold.
PIECE_BYTES = 4096


def read_eval(stream: IO[bytes]) -> dict[str, Any]:
    """The log in the layout of Inspect's JSON format, without the samples' events."""
    try:
        with zipfile.ZipFile(stream) as archive:
            return _log(archive)
    except (zipfile.BadZipFile, ZstdError, RuntimeError, ValueError, EOFError) as error:
        raise MisstepError(
            f"it cannot be unpacked as an Inspect log ({error}). If the run is over, copy it again."
        ) from None


def _log(archive: zipfile.ZipFile) -> dict[str, Any]:
    # A sample that was run again is written again under its name, and the last one counts.
    members = {member.filename: member for member in archive.infolist()}
    header = next((members[name] for name in HEADERS if name in members), None)
    if header is None:
        raise MisstepError("it has no header.json, so it is no Inspect log.")
    samples = [m for n, m in members.items() if n.startswith("samples/") and n.endswith(".json")]
    check_shape(len(samples), 1)
    check_size(sum(member.file_size for member in (header, *samples)))
    log = {"status": "started"} | _parsed(archive, header)
    return log | {"samples": [_parsed(archive, member) for member in samples]}


def _parsed(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> dict[str, Any]:
    name = listed([member.filename])
    if member.compress_type not in METHODS:
        raise MisstepError(f"{name} in it is packed with neither Deflate nor Zstandard.")
    if member.file_size > MAX_SAMPLE_BYTES:
        raise MisstepError(f"{name} in it holds over {MAX_SAMPLE_BYTES / 1024**2:g} MiB.")
    content = io.BytesIO()
    with archive.open(member) as opened:  # which stops at the declared size
        while piece := opened.read(PIECE_BYTES):
            content.write(piece)
    if not isinstance(record := from_json(content.getvalue()), dict):
        raise MisstepError(f"{name} in it is not a JSON object.")
    # These are most of a log, and repeat its messages.
    return {key: value for key, value in record.items() if key not in ("events", "events_data")}
