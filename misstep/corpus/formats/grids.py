"""Build a table from rows of text cells, whose header may be below a title."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import polars as pl

from misstep.corpus.formats import non_data_rows
from misstep.corpus.formats.headers import SEARCH_ROWS, Cells, filled_count, header_index
from misstep.corpus.limits import check_shape, most_rows
from misstep.corpus.tables import ReadOptions, chunks, unique_names
from misstep.schema.errors import MisstepError

Row = tuple[int, Cells]  # the line that it starts on, and its cells


def header_of(rows: Iterable[Row], options: ReadOptions) -> Cells:
    top = [cells for _, cells in islice(rows, SEARCH_ROWS)]
    return top[header_index(top, options.header_keys)] if top else []


def grid_table(
    read: Callable[[], Iterator[Row]], lines: int, options: ReadOptions, notes: list[str]
) -> pl.DataFrame:
    """`read` restarts the rows each time it is called. `lines` is an upper bound on them."""
    rows = read()
    top = list(islice(rows, SEARCH_ROWS))
    if not any(filled_count(cells) for _, cells in top):
        if any(filled_count(cells) for _, cells in rows):
            raise MisstepError(f"its first {SEARCH_ROWS} rows are empty. Move the header up.")
        return pl.DataFrame()
    index = header_index([cells for _, cells in top], options.header_keys)
    line, header = top[index]
    if any(filled_count(cells) for _, cells in top[:index]):
        notes.append(f"took line {line} as the header, and skipped the text above it.")

    def body(remarks: list[str]) -> Iterator[Cells]:
        return _body(islice(read(), index + 1, None), header, remarks)

    check_shape(0, len(header))
    if lines > (most := most_rows(len(header))):  # count before loading, to save memory
        check_shape(sum(1 for _ in islice(body([]), most + 1)), len(header))
    given = [cell.strip() for cell in header]
    schema = pl.Schema(dict.fromkeys(unique_names(given), pl.String))
    frames = [schema.to_frame()]
    for chunk in chunks(body(notes)):
        frames.append(pl.DataFrame(chunk, schema, orient="row").select(pl.all().replace("", None)))
    columns = zip(pl.concat(frames), given, strict=True)
    # Spreadsheets pad a table with columns that have neither a name nor a value.
    return pl.DataFrame([column for column, name in columns if name or column.count()])


def _body(rows: Iterable[Row], header: Cells, notes: list[str]) -> Iterator[Cells]:
    """The rows that hold data, each as wide as the header."""
    width = len(header)
    named = max((n for n, name in enumerate(header, 1) if name.strip()), default=0)
    short_lines = []
    for line, cells in rows:
        # In a table of one column, an empty cell is a row with no explanation.
        is_blank = not cells or (width > 1 and not any(map(str.strip, cells)))
        if is_blank or cells == header:  # joined files repeat their header
            continue
        if len(cells) != width:
            if filled_count(cells[width:]):
                raise MisstepError(
                    f"line {line} has {len(cells)} cells, but the header has {width}. "
                    "Put quotes around any cell that holds the separator."
                )
            if len(cells) < named and not re.match(non_data_rows.MARKER, cells[0]):
                short_lines.append(line)
            cells = [*cells, *[""] * width][:width]
        yield cells
    if short_lines:
        notes.append(
            f"{len(short_lines):,} row(s) have fewer cells than the header, first on line "
            f"{short_lines[0]}. The missing cells were read as empty."
        )
