"""The spreadsheet of a spot check: written for a person, and read back as they left it."""

import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from misstep.corpus.formats.spreadsheet import as_csv
from misstep.corpus.sources import read_tables
from misstep.corpus.tables import ReadOptions, as_text, blaming, name_key
from misstep.corpus.vocabulary import TRUTHS, word_key
from misstep.schema.errors import MisstepError

# Each column, and its width.
COLUMNS = {
    "explanation": 70,
    "step": 45,
    "category": 26,
    "is_right": 9,
    "right_category": 26,
    "drawn": 12,
    "version": 9,
    "category_id": 24,
    "row_key": 24,
}
AT_RANDOM, TO_TEACH = "at random", "to teach"  # how a row was drawn
# The columns that must come back: of a sheet that `sample` wrote, and of the report's download.
OF_SAMPLE = ("row_key", "category_id", "is_right", "right_category")
OF_PAGE = ("row", "explanation", "right_category")
READ_BACK = (*OF_SAMPLE, *OF_PAGE, "category", "drawn", "version")
ANSWERS = {
    **TRUTHS,
    **dict.fromkeys(["right", "correct", "ok", "pass"], True),
    **dict.fromkeys(["wrong", "incorrect", "fail"], False),
}
NO_CATEGORY = "none"


@dataclass(frozen=True)
class Answer:
    row: str  # its `row_key`, or its number in the report's download
    category_id: str  # what the sheet showed
    is_right: bool | None
    right_category: str  # as typed, or ""
    drawn: str  # AT_RANDOM, TO_TEACH, or "" in the report's download
    version: int | None  # whose label the sheet showed
    explanation: str

    @property
    def place(self) -> str:
        return f"{'row_key' if self.drawn else 'row'} {self.row[:60]!r}"


def sheet_bytes(rows: pl.DataFrame, guide: Sequence[tuple[str, str]], suffix: str) -> bytes:
    """`rows` has all COLUMNS but the two to fill in. `guide` has each name and definition."""
    blank = pl.lit(None, pl.String)
    table = rows.with_columns(is_right=blank, right_category=blank).select(*COLUMNS)
    return as_csv(table) if suffix == ".csv" else _workbook(table, guide)


def read_answers(path: Path, encoding: str | None) -> list[Answer]:
    """The answers in a sheet. Its rows may have been sorted, deleted or left unchecked."""
    options = ReadOptions(frozenset(map(name_key, READ_BACK)), encoding)
    answers = []
    for raw in read_tables(path, options, []):
        names = [name_key(column.name) for column in raw.frame]
        is_sample = name_key("row_key") in names or "row" not in names
        for name in OF_SAMPLE if is_sample else OF_PAGE:
            if (found := names.count(name_key(name))) != 1:
                raise MisstepError(
                    f"{raw.origin}: it needs one column {name!r}, as in the sheet that `sample` "
                    f"wrote or the report's download, and has {found}."
                )
        cells = pl.DataFrame(
            as_text(raw.frame[:, names.index(name_key(name))]).str.strip_chars().alias(name)
            for name in set(READ_BACK)
            if name_key(name) in names
        ).fill_null("")
        for row in cells.iter_rows(named=True):
            if row.get("is_right") or row["right_category"]:
                with blaming(raw.origin):
                    answers.append(_answer(defaultdict(str, row), is_sample))
    return answers


def _answer(cells: Mapping[str, str], is_sample: bool) -> Answer:
    """A sheet from before the `drawn` column was drawn at random."""
    drawn = TO_TEACH if cells["drawn"] == TO_TEACH else AT_RANDOM
    answer = Answer(
        row=cells["row_key" if is_sample else "row"],
        category_id=cells["category_id" if is_sample else "category"],
        is_right=ANSWERS.get(word_key(cells["is_right"])),
        right_category=cells["right_category"],
        drawn=drawn if is_sample else "",
        version=int(cells["version"]) if is_sample and cells["version"].isdecimal() else None,
        explanation=cells["explanation"],
    )
    if answer.is_right is None and cells["is_right"]:
        raise MisstepError(
            f"is_right is {cells['is_right'][:60]!r} for {answer.place}. Write yes or no, or leave "
            "it empty."
        )
    return answer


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
