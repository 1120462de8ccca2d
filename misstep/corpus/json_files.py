"""JSON and JSON Lines: where in the file the records are."""

import re
from collections.abc import Iterator
from typing import Any, TextIO

import polars as pl
from pydantic_core import from_json

from misstep.corpus.label_studio import annotation_rows, is_task
from misstep.corpus.records import table_of
from misstep.corpus.tables import ReadOptions, listed, name_key
from misstep.corpus.vocabulary import FENCE
from misstep.schema.errors import MisstepError
from misstep.schema.traces import Record

PADDING = "\ufeff \t\r\n"  # joined files keep a byte-order mark at each joint


def read_json(stream: TextIO, options: ReadOptions) -> pl.DataFrame:
    """Read one document or one record a line, whichever it holds: the two are often misnamed."""
    by_line = _has_a_record_a_line(stream)
    stream.seek(0)
    if by_line:
        records = (_record(_parse(text, n), "line", n) for n, text in _lines(stream))
    else:
        text = re.sub(FENCE, "", stream.read().removeprefix("\ufeff"), flags=re.MULTILINE).rstrip()
        items = _items(_parse(text, 1), options) if text else []
        del text  # as large as the file
        records = (_record(item, "item", n) for n, item in enumerate(items, 1))
    return table_of(row for r in records for row in (annotation_rows(r) if is_task(r) else (r,)))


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
    if document and not lists and all(isinstance(v, dict | list) for v in document.values()):
        raise MisstepError(
            "it is an object of columns or of rows. Save a list of rows (orient='records')."
        )
    others = {name_key(name) for name in document if name not in lists}
    is_trace = "steps" in map(name_key, lists)
    # A wrapper may have notes of its own, so its list wins if the rows there have explanations.
    tables = [k for k in lists if options.landmarks.intersection(map(name_key, document[k][0]))]
    if is_trace or is_task(document) or not lists or (others & options.landmarks and not tables):
        return [document]
    if len(tables or lists) > 1:
        raise MisstepError(f"it holds several lists of rows ({listed(lists)}). Save each apart.")
    return list(document[(tables or lists)[0]])
