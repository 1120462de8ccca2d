"""CSV and TSV. Python's parser is used as polars rejects bare quotes and gives no line numbers."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from typing import TextIO

import polars as pl

from misstep.corpus.formats.grids import Row, grid_table, header_of
from misstep.corpus.formats.headers import filled_count, header_rank
from misstep.corpus.limits import MAX_FILE_BYTES
from misstep.corpus.tables import ReadOptions
from misstep.schema.errors import MisstepError

DELIMITERS = ",;\t|"


class _BadQuoteError(MisstepError):
    """A cell opens with a quote, and does not end with one."""


def read_delimited(
    stream: TextIO, usual: str, options: ReadOptions, notes: list[str]
) -> pl.DataFrame:
    csv.field_size_limit(MAX_FILE_BYTES - 1)

    def header_score(delimiter: str) -> tuple[bool, int, int]:
        header = header_of(_rows_until_bad_quote(stream, delimiter), options)
        if "\0" in "".join(header):  # UTF-16 with no byte-order mark passes for UTF-8
            raise UnicodeError
        # Names are compared without punctuation, so an unsplit "explanation;;" would match.
        is_unsplit = len(header) == 1 and any(each in header[0] for each in DELIMITERS)
        rank = 0 if is_unsplit else header_rank(header, options.header_keys)
        return rank > 0 and filled_count(header) > 1, rank, filled_count(header)

    delimiter = max(usual + DELIMITERS.replace(usual, ""), key=header_score)
    quoted = delimiter != "\t" or not _is_unquoted_tsv(stream)
    stream.seek(0)
    lines = sum(1 for _ in stream)
    return grid_table(lambda: _rows(stream, delimiter, quoted), lines, options, notes)


def _is_unquoted_tsv(stream: TextIO) -> bool:
    """Google Sheets never quotes a TSV's cells, so a quote that opens one is part of its text."""
    try:
        for _ in _rows(stream, "\t"):
            pass
    except _BadQuoteError:
        return len({len(cells) for _, cells in _rows(stream, "\t", quoted=False) if cells}) == 1
    return False


def _rows_until_bad_quote(stream: TextIO, delimiter: str) -> Iterator[Row]:
    with suppress(_BadQuoteError):  # a wrong delimiter makes valid quoting look broken
        yield from _rows(stream, delimiter)


def _rows(stream: TextIO, delimiter: str, quoted: bool = True) -> Iterator[Row]:
    stream.seek(0)
    reader = csv.reader(
        (line.removeprefix("\ufeff") for line in stream),  # concatenated files repeat the BOM
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
        skipinitialspace=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise _BadQuoteError(
            f"line {line} has a quoted cell that is not closed properly. "
            'Close it, and write a quote inside a cell as "".'
        ) from None
