"""Read a checked sheet back. Its random rows measure precision, and all its rows teach."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from misstep.corpus.check_sheet import AT_RANDOM, NO_CATEGORY, Answer, read_answers
from misstep.corpus.tables import blaming
from misstep.curation.changes import changing, save
from misstep.curation.precision import overall, precision_table, precisions
from misstep.curation.spot_check_rows import keyed_rows
from misstep.curation.teaching import new_corrections, taught_version
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Change, Precision, Taxonomy
from misstep.store.classifiers import load_corrections
from misstep.store.folder import open_taxonomy
from misstep.taxonomy.editing import find_category
from misstep.taxonomy.labelling.corrections import DRAWN, PICKED

COMPARED_LETTERS = 60  # the page cuts long explanations, and a spreadsheet may change their marks
CHECKED = pl.Schema(
    {
        **dict.fromkeys(("row_key", "shown", "category", "drawn"), pl.String()),
        "version": pl.Int64(),
        "is_bare_no": pl.Boolean(),
    }
)


@dataclass(frozen=True)
class SpotCheck:
    """What a checked sample showed."""

    # `category`, `name`, `checked`, `right`, `precision`, and its 95% interval `low` to `high`.
    precision: pl.DataFrame
    change: Change | None  # None if nothing was to be kept, or it had been already
    taxonomy: Taxonomy = field(repr=False)
    overall: Precision | None = None  # of all those categories, weighted by their rows


def read_back(folder: Path, sheet: Path, encoding: str | None, dry_run: bool) -> SpotCheck:
    if not (answers := read_answers(sheet, encoding)):
        raise MisstepError(f"{sheet}: no row is checked. Write yes or no under is_right.")
    with nullcontext(open_taxonomy(folder)) if dry_run else changing(folder) as before:
        with blaming(str(sheet)):
            checked = _checked(answers, before, keyed_rows(folder, before))
        found = precisions(checked.filter(drawn=AT_RANDOM), before)
        table, whole = precision_table(found, before), overall(found, before)
        news = new_corrections(folder, before, checked.filter(~_is_outdated_yes(folder, before)))
        if dry_run or news.is_empty():
            return SpotCheck(table, None, before, whole)

        wrong = len(news.filter(~pl.col("is_right")))
        summary = f"A spot check corrected {wrong} rows and confirmed {len(news) - wrong}."
        after = taught_version(folder, before, news, summary)
        after.precision = whole or after.precision
        for category in after.categories:
            category.precision = found.get(category.id, category.precision)
        save(folder, after)
        return SpotCheck(table, after.history[-1], after, whole)


def _is_outdated_yes(folder: Path, taxonomy: Taxonomy) -> pl.Expr:
    """Whether a "yes" is about a row that a later edit or correction has moved.

    A row that only followed other corrections, as when a sheet is read in parts, is not outdated.
    """
    last_edit = max(change.version for change in taxonomy.history if change.action != "correct")
    is_set = pl.col("explanation").is_in(
        load_corrections(folder, taxonomy)["explanation"].implode()
    )
    moved = pl.col("shown").ne_missing(pl.col("category_id"))
    return pl.col("is_right") & moved & (is_set | (pl.col("version").fill_null(0) < last_edit))


def _checked(answers: list[Answer], taxonomy: Taxonomy, rows: pl.DataFrame) -> pl.DataFrame:
    """Each checked row, with the category `shown` and the `category` that it should have."""
    keys = set(rows.drop_nulls("explanation")["row_key"])
    verdicts: dict[str, tuple[str | None, str | None]] = {}
    records = {}
    for answer in answers:
        with blaming(answer.place):
            if not (key := _key(answer, rows)) or key not in keys:
                raise MisstepError("this taxonomy has no such row. Was its batch replaced?")
            verdict = _verdict(answer, taxonomy)
            if verdicts.setdefault(key, verdict) != verdict:
                raise MisstepError("it is there twice, with different answers.")
        is_bare_no = not answer.is_right and not answer.right_category
        records[key] = (key, *verdict, answer.drawn, answer.version, is_bare_no)
    is_right = pl.col("shown").eq_missing(pl.col("category"))
    # A sheet in which only the errors are marked is no fair sample, whoever drew it.
    is_fair = (pl.col("drawn") != "") & is_right.any()
    origin = pl.when(is_fair).then(pl.lit(DRAWN)).otherwise(pl.lit(PICKED))
    return (
        pl.DataFrame(list(records.values()), CHECKED, orient="row")
        .join(rows, "row_key", maintain_order="left")
        # A "no" alone does not say that rows like this one fit no category.
        .with_columns(is_right=is_right, origin=pl.when(~pl.col("is_bare_no")).then(origin))
    )


def _key(answer: Answer, rows: pl.DataFrame) -> str | None:
    """The row's key. A row number from the report's CSV is accepted if its explanation matches."""
    if answer.drawn:
        return answer.row.lower()
    if not (answer.row.isdecimal() and 1 <= int(answer.row) <= len(rows)):
        return None
    row = rows.row(int(answer.row) - 1, named=True)
    same = _letters(row["explanation"] or "") == _letters(answer.explanation)
    return str(row["row_key"]) if same else None


def _letters(text: str) -> list[str]:
    return [letter for letter in text if letter.isalnum()][:COMPARED_LETTERS]


def _verdict(answer: Answer, taxonomy: Taxonomy) -> tuple[str | None, str | None]:
    shown = _living(answer.category_id, taxonomy) if answer.category_id else None
    if not answer.right_category:
        return shown, shown if answer.is_right else None
    right = _living(answer.right_category, taxonomy)
    if answer.is_right and right != shown:
        raise MisstepError("is_right says yes, and right_category names another. Clear one.")
    return shown, right


def _living(asked: str, taxonomy: Taxonomy) -> str | None:
    """The id of the named category, or of its successor if it has since been merged or deleted."""
    known = {
        key.casefold(): retired.successor
        for retired in taxonomy.retired
        for key in (retired.category.name, retired.category.id)
    }
    try:
        return find_category(taxonomy, asked).id
    except MisstepError:
        if asked.casefold() not in (*known, NO_CATEGORY):
            raise
        return known.get(asked.casefold())
