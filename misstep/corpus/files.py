"""Choose a reader by the file's suffix, and turn its failures into clear errors."""

import gzip
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import IO, cast

from misstep.corpus.formats.delimited import read_delimited
from misstep.corpus.formats.hugging_face import read_arrow
from misstep.corpus.formats.json_files import read_json
from misstep.corpus.formats.parquet import read_parquet
from misstep.corpus.limits import MAX_FILE_BYTES, check_size
from misstep.corpus.tables import ReadOptions
from misstep.corpus.tools.logs import Content, read_log
from misstep.schema.errors import MisstepError

JSON = (".jsonl", ".ndjson", ".json")
DELIMITED = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SUFFIXES = (*JSON, *DELIMITED, ".parquet", *WORKBOOKS, ".eval", ".arrow")
TIMESTAMP = r"\d{8}_\d{6}"  # older DeepEval names a run's JSON file so, with no suffix


def format_suffix(path: Path) -> str:
    if re.fullmatch(TIMESTAMP, path.name):
        return ".json"
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_file(path: Path, options: ReadOptions, notes: list[str]) -> Content:
    try:
        return _read(path, options, notes)
    except UnicodeError:
        cause = (
            f"it is not {options.encoding or 'UTF-8'} text. Name its encoding with --encoding "
            "(Excel on Windows writes cp1252 or utf-16), or save it as UTF-8."
        )
    except (gzip.BadGzipFile, zlib.error, EOFError, zipfile.BadZipFile) as error:
        cause = f"it cannot be unpacked ({error}). Copy or compress it again."
    except OSError as error:
        raise MisstepError(f"it cannot be read ({error.strerror or error}).") from error
    raise MisstepError(cause)


def _read(path: Path, options: ReadOptions, notes: list[str]) -> Content:
    suffix = format_suffix(path)
    # Spreadsheets save tab-separated text as .txt. A folder's .txt files are more often notes.
    if suffix not in (*SUFFIXES, ".txt"):
        raise MisstepError(f"its name must end in one of {', '.join(SUFFIXES)}, or that and .gz.")
    check_size(path.stat().st_size)
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as opened:
        stream = cast(IO[bytes], opened)
        if isinstance(opened, gzip.GzipFile):
            check_size(opened.seek(MAX_FILE_BYTES + 1))  # measures the unpacked size
            opened.seek(0)
        if suffix == ".parquet":
            return Content(read_parquet(stream.read()))
        if suffix == ".arrow":
            return Content(read_arrow(stream.read(), path))
        if suffix == ".eval":
            from misstep.corpus.formats.eval_archive import read_eval  # slow to import

            if (log := read_log(read_eval(io.BytesIO(stream.read())), options, notes)) is None:
                raise MisstepError("its header names no task and model, so it is no Inspect log.")
            return log
        if suffix in WORKBOOKS:
            from misstep.corpus.formats.workbooks import read_workbook  # slow to import

            return Content(read_workbook(stream.read(), options, notes))
        try:
            text = io.TextIOWrapper(stream, options.encoding or "utf-8-sig")
        except LookupError:
            raise MisstepError(f"--encoding {options.encoding} is not a known encoding.") from None
        with text:
            if suffix in JSON:
                return read_json(text, options, notes)
            return Content(read_delimited(text, DELIMITED.get(suffix, "\t"), options, notes))
