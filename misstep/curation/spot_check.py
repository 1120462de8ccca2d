"""A person checks some rows of each category. That measures it, and corrects those rows."""

from contextlib import nullcontext
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

import polars as pl

from misstep.corpus.check_sheet import NO_CATEGORY, Answer, read_answers, sheet_bytes
from misstep.corpus.tables import blaming
from misstep.curation.changes import changing, save
from misstep.curation.teaching import taught_version, unsettled
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import Change, Taxonomy
from misstep.store.files import replace_file
from misstep.store.folder import (
    every_field,
    every_label,
    load_corrections,
    open_taxonomy,
)
from misstep.store.output_checks import check_free
from misstep.taxonomy.editing import find_category

SUFFIXES = (".xlsx", ".csv")


@dataclass(frozen=True)
class SpotCheck:
    """What a checked sample showed."""

    # `category`, `name`, `checked`, `right`, `precision`, and its 95% interval `low` to `high`.
    precision: pl.DataFrame
    change: Change | None  # None if nothing was to be kept, or it had been already
    taxonomy: Taxonomy = field(repr=False)


def write_sample(folder: Path, sheet: Path, per_category: int, seed: int, overwrite: bool) -> int:
    """Distinct explanations, less those that a person has set, which would flatter the result."""
    if sheet.suffix.lower() not in SUFFIXES:
        raise MisstepError(f"The sheet's name must end in {' or '.join(SUFFIXES)}.")
    if per_category < 1:
        raise MisstepError("--per-category must be 1 or more.")
    check_free(sheet.parent, [sheet.name], overwrite, "name")
    taxonomy = open_taxonomy(folder)
    rows = (
        _keyed_rows(folder, taxonomy)
        .drop_nulls("category_id")
        .unique("explanation", keep="first")
        .join(load_corrections(folder, taxonomy), "explanation", "anti")
    )
    lots = [sha256(f"{seed} {text}".encode()).digest() for text in rows["explanation"]]
    names = {category.id: category.name for category in taxonomy.categories}
    drawn = (
        rows.sort(pl.Series(lots, dtype=pl.Binary))
        .filter(pl.int_range(pl.len()).over("category_id") < per_category)
        .with_columns(category=pl.col("category_id").replace(names))
        .sort("category", maintain_order=True)
    )
    if drawn.is_empty():
        raise MisstepError("Every row that has a category has been checked already.")
    guide = sorted((category.name, category.definition) for category in taxonomy.categories)
    replace_file(sheet, sheet_bytes(drawn, guide, sheet.suffix.lower()))
    return len(drawn)


def read_back(folder: Path, sheet: Path, encoding: str | None, dry_run: bool) -> SpotCheck:
    if not (answers := read_answers(sheet, encoding)):
        raise MisstepError(f"{sheet}: no row is checked. Write yes or no under is_right.")
    with nullcontext(open_taxonomy(folder)) if dry_run else changing(folder) as before:
        with blaming(str(sheet)):
            checked = _checked(answers, before, _keyed_rows(folder, before))
        precision = _precision(checked, before)
        # A "yes" says nothing of a row that a later edit has moved.
        moved = pl.col("shown").ne_missing(pl.col("category_id"))
        news = checked.filter(~(pl.col("is_right") & moved))
        news = unsettled(folder, before, news)
        if dry_run or news.is_empty():
            return SpotCheck(precision, None, before)

        wrong = len(news.filter(~pl.col("is_right")))
        summary = f"A spot check corrected {wrong} rows and confirmed {len(news) - wrong}."
        after = taught_version(folder, before, news, summary)
        save(folder, after)
        return SpotCheck(precision, after.history[-1], after)


def _keyed_rows(folder: Path, taxonomy: Taxonomy) -> pl.DataFrame:
    """A key is a batch and a position. Its letters keep a spreadsheet from seeing a number."""
    key = pl.format("{}-row{}", "batch", pl.int_range(1, pl.len() + 1).over("batch"))
    labels = every_label(folder, taxonomy.batches).select(category_id="category", row_key=key)
    return every_field(folder, taxonomy.batches).select("explanation", "step").hstack(labels)


def _checked(answers: list[Answer], taxonomy: Taxonomy, rows: pl.DataFrame) -> pl.DataFrame:
    """Each checked row, with the category `shown` and the `category` that it should have."""
    keys = set(rows.drop_nulls("explanation")["row_key"])
    verdicts: dict[str, tuple[str | None, str | None]] = {}
    for answer in answers:
        with blaming(f"row_key {answer.row_key[:60]!r}"):
            if (key := answer.row_key.lower()) not in keys:
                raise MisstepError("this taxonomy has no such row. Was its batch replaced?")
            verdict = _verdict(answer, taxonomy)
            if verdicts.setdefault(key, verdict) != verdict:
                raise MisstepError("it is there twice, with different answers.")
    schema = dict.fromkeys(("row_key", "shown", "category"), pl.String)
    given = pl.DataFrame(
        [(key, *verdict) for key, verdict in verdicts.items()], schema, orient="row"
    )
    return given.join(rows, "row_key").with_columns(
        is_right=pl.col("shown").eq_missing(pl.col("category"))
    )


def _verdict(answer: Answer, taxonomy: Taxonomy) -> tuple[str | None, str | None]:
    shown = _living(answer.category_id, taxonomy)
    if not answer.right_category:
        return shown, shown if answer.is_right else None
    right = _living(answer.right_category, taxonomy)
    if answer.is_right and right != shown:
        raise MisstepError("is_right says yes, and right_category names another. Clear one.")
    return shown, right


def _living(asked: str, taxonomy: Taxonomy) -> str | None:
    """Categories may have been merged since the sheet was written."""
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


def _precision(checked: pl.DataFrame, taxonomy: Taxonomy) -> pl.DataFrame:
    from scipy.stats import binomtest

    rows = []
    for category in taxonomy.categories:
        if count := len(own := checked.filter(shown=category.id)):
            right = int(own["is_right"].sum())
            low, high = binomtest(right, count).proportion_ci(method="wilson")
            rows.append((category.id, category.name, count, right, right / count, low, high))
    names = ["category", "name", "checked", "right", "precision", "low", "high"]
    return pl.DataFrame(rows, names, orient="row")
