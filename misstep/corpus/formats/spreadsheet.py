"""CSV that is safe to open in a spreadsheet."""

import polars as pl

from misstep.corpus.tables import as_text, unique_names

FORMULA_START = r"^(\s*[=+@-]|[\t\r])"


def as_csv(table: pl.DataFrame) -> bytes:
    """An apostrophe goes before any text that would be run as a formula. Numbers are untouched."""
    names = unique_names(_inert(pl.Series(table.columns)))
    columns = (c if c.dtype.is_numeric() else _inert(as_text(c)) for c in table)
    # Without the byte order mark, Excel does not read the file as UTF-8.
    return pl.DataFrame(dict(zip(names, columns, strict=True))).write_csv().encode("utf-8-sig")


def _inert(texts: pl.Series) -> pl.Series:
    return texts.str.replace(FORMULA_START, "'$1")
