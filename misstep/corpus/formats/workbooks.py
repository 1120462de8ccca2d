"""Excel and OpenDocument workbooks: which sheet to read, and its cells as text."""

import io
import re
import zipfile
from collections.abc import Iterator

import fastexcel
import polars as pl

from misstep.corpus.formats.grids import Row, grid_table, header_of
from misstep.corpus.formats.headers import SEARCH_ROWS, filled_count, header_rank
from misstep.corpus.limits import MAX_CELLS, check_size
from misstep.corpus.tables import ReadOptions, listed
from misstep.schema.errors import MisstepError

LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def read_workbook(content: bytes, options: ReadOptions, notes: list[str]) -> pl.DataFrame:
    _check_unpacked(io.BytesIO(content))
    try:
        book = fastexcel.read_excel(content)
        sheet = _choose_sheet(book, options)
        if len(book.sheet_names) > 1:
            notes.append(f"read the sheet {sheet!r} (see --sheet).")
        grid = _grid(book, sheet)
        return grid_table(lambda: _rows(grid), len(grid), options, notes)
    except fastexcel.FastExcelError:
        raise MisstepError("the workbook is damaged or has a password. Save it again.") from None


def _check_unpacked(stream: io.BytesIO) -> None:
    """Check sizes first: fastexcel allocates a sheet's whole range, and aborts if it is huge."""
    if not zipfile.is_zipfile(stream):
        return
    with zipfile.ZipFile(stream) as archive:
        check_size(sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as part:
                    last = LAST_CELL.search(part.read(4096))
                if last:
                    width = sum(26**i * (c - ord("A") + 1) for i, c in enumerate(last[1][::-1]))
                    # Formatting alone can widen the range, so MAX_COLUMNS is not applied here.
                    if int(last[2]) * width > MAX_CELLS:
                        raise MisstepError(
                            f"a sheet reaches to cell {(last[1] + last[2]).decode()}, which makes "
                            f"over {MAX_CELLS:,} cells. Delete its unused rows and columns."
                        )


def _choose_sheet(book: fastexcel.ExcelReader, options: ReadOptions) -> str:
    def score(sheet: str) -> tuple[int, int]:
        header = header_of(_rows(_grid(book, sheet, SEARCH_ROWS)), options)
        return header_rank(header, options.header_keys), min(filled_count(header), 2)

    names = book.sheet_names
    if options.sheet is not None:
        for name in names:
            if name.strip().casefold() == options.sheet.strip().casefold():
                return name
        raise MisstepError(f"--sheet {options.sheet!r} is not among its sheets: {listed(names)}.")
    if len(names) == 1:
        return names[0]
    scores = {name: score(name) for name in names}
    highest = max(scores.values(), default=None)
    best = [name for name in names if scores[name] == highest]
    if len(best) != 1:
        raise MisstepError(f"the rows could be on any of {listed(best)}. Choose with --sheet.")
    return best[0]


def _grid(book: fastexcel.ExcelReader, sheet: str, most: int | None = None) -> pl.DataFrame:
    def load(dtype: fastexcel.DType) -> pl.DataFrame:
        cells = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=most, dtypes=dtype)
        return cells.to_polars()

    grid = load("string")
    if most is None:
        # As text, the parser rounds a number to nine decimal places.
        grid = pl.DataFrame(map(_unrounded, grid, load("float")))
    return grid.fill_null("")


def _rows(grid: pl.DataFrame) -> Iterator[Row]:
    return enumerate(grid.iter_rows(), 1)


def _unrounded(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    is_exact = (texts.cast(pl.Float64, strict=False) == numbers).fill_null(True)
    return texts.zip_with(is_exact, numbers.cast(pl.String))
