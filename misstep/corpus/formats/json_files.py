"""JSON and JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

from pydantic_core import from_json, to_json

from misstep.corpus.column_advice import likely_paths
from misstep.corpus.formats.label_studio import annotation_rows, is_task
from misstep.corpus.paths import EACH, first_key, is_path
from misstep.corpus.records import table_of
from misstep.corpus.tables import ReadOptions, listed, name_key
from misstep.corpus.tools.logs import Content, read_log
from misstep.corpus.tools.promptfoo import is_result
from misstep.corpus.vocabulary import FENCE
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record

PADDING = "\ufeff \t\r\n"  # concatenated files repeat the BOM


def read_json(stream: TextIO, options: ReadOptions, notes: list[str]) -> Content:
    """Read one document or one record a line, whichever it holds: the two are often misnamed."""
    by_line = _has_a_record_a_line(stream)
    stream.seek(0)
    if by_line:
        lines = (_record(_parse(text, n), "line", n) for n, text in _lines(stream))
        records = chain([first := next(lines)], lines)
        if is_result(first):
            return _document(list(records), options, notes)
        return _table(records)
    text = re.sub(FENCE, "", stream.read().removeprefix("\ufeff"), flags=re.MULTILINE).rstrip()
    document = _parse(text, 1) if text else []
    del text  # free it before building the table
    return _document(document, options, notes)


def _document(document: object, options: ReadOptions, notes: list[str]) -> Content:
    if isinstance(document, list) and document and is_result(document[0]):
        document = {"results": document}
    if isinstance(document, dict) and (log := read_log(document, options, notes)):
        return log
    return _table(_record(item, "item", n) for n, item in enumerate(_items(document, options), 1))


def _table(records: Iterator[Record]) -> Content:
    rows = (row for r in records for row in (annotation_rows(r) if is_task(r) else (r,)))
    return Content(table_of(rows))


def _lines(stream: TextIO) -> Iterator[tuple[int, str]]:
    texts = ((n, line.strip(PADDING)) for n, line in enumerate(stream, 1))
    return ((n, text) for n, text in texts if text and not re.match(FENCE, text))


def _has_a_record_a_line(stream: TextIO) -> bool:
    lines = (text for _, text in _lines(stream))
    first, second = next(lines, ""), next(lines, "")
    # The second test is for a first line that is cut short.
    return bool(second) and first[0] == "{" and (first[-1] == "}" or second.startswith('{"'))


def _parse(text: str, first_line: int) -> object:
    try:
        return from_json(text)
    except ValueError as error:
        cause = str(error).replace("recursion limit exceeded", "nested over 200 levels deep")
        cause = re.sub(r"(?<=at line )\d+", lambda n: str(int(n[0]) + first_line - 1), cause)
        raise MisstepError(f"not valid JSON: {cause}. Correct or remove that line.") from None


def _record(item: object, unit: str, number: int) -> Record:
    if not isinstance(item, dict):
        raise MisstepError(
            f'{unit} {number} is not a JSON object, such as {{"explanation": "..."}}.'
        )
    return item


def _items(document: object, options: ReadOptions) -> list[Any]:
    """A document's records: a list, one record, or a list in a wrapper like {"data": [...]}."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    lists = [k for k, v in document.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if is_path(path := options.explanation) and first_key(document, path):
        # The path is relative to the rows of a wrapper if it matches there, else to the document.
        inner = [
            k for k in lists if first_key(document[k][0], path) and not path.startswith(f"{k}[")
        ]
        return list(document[inner[0]]) if inner else [document]
    if document and not lists and all(isinstance(v, dict | list) for v in document.values()):
        raise MisstepError(
            "it is an object of columns or of rows. Save a list of rows (orient='records')."
            + _path_advice(document)
        )
    others = {name_key(name) for name in document if name not in lists}
    is_trace = "steps" in map(name_key, lists)
    # A wrapper may have notes of its own, so its list wins if the rows there have explanations.
    tables = [k for k in lists if options.header_keys.intersection(map(name_key, document[k][0]))]
    if is_trace or is_task(document) or not lists or (others & options.header_keys and not tables):
        return [document]
    if len(tables or lists) > 1:
        raise MisstepError(
            f"it holds several lists of rows ({listed(lists)}). Save each apart."
            + _path_advice(document)
        )
    return list(document[(tables or lists)[0]])


def _path_advice(document: Record) -> str:
    found = [path for path in likely_paths([document])[0] if EACH in path]
    return f" Or give --explanation-column a path: {listed(found, 4, cut=200)}." if found else ""


def json_lines(records: Iterable[object]) -> bytes:
    return b"".join(
        to_json(record, fallback=str, bytes_mode="base64", inf_nan_mode="null") + b"\n"
        for record in records
    )
