"""The spreadsheet of a spot check: written for a person, and read back as they left it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from misstep.corpus.formats.spreadsheet import as_csv
from misstep.corpus.sources import read_tables
from misstep.corpus.tables import ReadOptions, as_text, name_key
from misstep.corpus.vocabulary import TRUTHS, word_key
from misstep.schema.errors import MisstepError

# Each column, and its width.
COLUMNS = {
    "explanation": 70,
    "step": 45,
    "category": 26,
    "is_right": 9,
    "right_category": 26,
    "category_id": 24,
    "row_key": 24,
}
READ_BACK = ("row_key", "category_id", "is_right", "right_category")
ANSWERS = {
    **TRUTHS,
    **dict.fromkeys(["right", "correct", "ok", "pass"], True),
    **dict.fromkeys(["wrong", "incorrect", "fail"], False),
}
NO_CATEGORY = "none"


@dataclass(frozen=True)
class Answer:
    row_key: str
    category_id: str  # what the sheet showed
    is_right: bool | None
    right_category: str  # as typed, or ""


def sheet_bytes(rows: pl.DataFrame, guide: Sequence[tuple[str, str]], suffix: str) -> bytes:
    """`rows` has all COLUMNS but the two to fill in. `guide` has each name and definition."""
    blank = pl.lit(None, pl.String)
    table = rows.with_columns(is_right=blank, right_category=blank).select(*COLUMNS)
    return as_csv(table) if suffix == ".csv" else _workbook(table, guide)


def read_answers(path: Path, encoding: str | None) -> list[Answer]:
    """Of the rows that were checked. They may be in any order, and others may be deleted."""
    options = ReadOptions(frozenset(map(name_key, READ_BACK)), encoding)
    answers = []
    for raw in read_tables(path, options, []):
        columns = []
        for name in READ_BACK:
            found = [column for column in raw.frame if name_key(column.name) == name_key(name)]
            if len(found) != 1:
                raise MisstepError(
                    f"{raw.origin}: it needs one column {name!r}, as in the sheet that `sample` "
                    f"wrote, and has {len(found)}."
                )
            columns.append(as_text(found[0]).fill_null("").str.strip_chars())
        for key, shown, verdict, right in zip(*columns, strict=True):
            if (is_right := ANSWERS.get(word_key(verdict))) is None and verdict:
                raise MisstepError(
                    f"{raw.origin}: is_right is {verdict[:60]!r} for row_key {key[:60]!r}. "
                    "Write yes or no, or leave it empty."
                )
            if verdict or right:
                answers.append(Answer(key, shown, is_right, right))
    return answers


def _workbook(table: pl.DataFrame, guide: Sequence[tuple[str, str]]) -> bytes:
    from xlsxwriter import Workbook

    guide = [*guide, (NO_CATEGORY, "No category fits.")]
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        body = book.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
        check, categories = book.add_worksheet("Check"), book.add_worksheet("Categories")
        for sheet, widths, rows in (
            (check, COLUMNS, table.rows()),
            (categories, {"name": 30, "definition": 100}, guide),
        ):
            sheet.freeze_panes(1, 0)
            for x, (name, width) in enumerate(widths.items()):
                sheet.set_column(x, x, width, body)
                sheet.write_string(0, x, name, bold)
                for y, text in enumerate((row[x] for row in rows), 1):
                    if text:  # xlsxwriter takes "<r>...</r>" for its own markup
                        sheet.write_string(y, x, " " * text.startswith("<r>") + text, body)
        menus = {
            "is_right": ["yes", "no"],
            "right_category": f"=Categories!$A$2:$A${len(guide) + 1}",
        }
        for name, source in menus.items():
            x = list(COLUMNS).index(name)
            check.data_validation(1, x, len(table), x, {"validate": "list", "source": source})
    return content.getvalue()
