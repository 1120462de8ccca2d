"""Normalise a column's cells: as text, as words to look up, or as families."""

from collections.abc import Callable, Iterable, Mapping

import polars as pl

from misstep.corpus.tables import as_text, listed
from misstep.corpus.vocabulary import FAMILIES, MISSING, family_key, word_key
from misstep.schema.errors import MisstepError
from misstep.schema.texts import sharing_memory

TIDYING = {
    r"\r+\n?": "\n",
    r"[\xa0\u202f]": " ",
    r"[\u200b\ufeff\x00]|\x1b\[[\d;]*m": "",  # invisible marks, and a terminal's colours
}


def text(column: pl.Series) -> pl.Series:
    """Text with line ends, spaces and accents normalised. Empty text becomes null."""
    if column.dtype == pl.List(pl.String):
        column = column.list.join("\n")
    column = (given := as_text(column)).str.strip_chars()
    # Rewriting copies the column, even where nothing changes, so look first.
    for pattern, replacement in TIDYING.items():
        if column.str.contains(pattern).any():
            column = column.str.replace_all(pattern, replacement).str.strip_chars()
    if column.str.contains(r"\p{Mn}").any():
        column = column.str.normalize("NFC")  # macOS may save an accent apart from its letter
    return sharing_memory(column.replace("", None), given)


def words(column: pl.Series, key: Callable[[str], str] = word_key) -> pl.Series:
    """Values in one spelling, for looking up, and null for "N/A" and the like."""
    texts = text(column)
    distinct = texts.drop_nulls().unique()  # usually few, and the steps below are slow
    plain = pl.Series(map(key, distinct), dtype=pl.String)
    return texts.replace(distinct, plain.set(plain.str.contains(MISSING), None))


def filled(column: pl.Series) -> pl.Series:
    """The texts, and null for "N/A" and the like. Quicker than `words` if most cells differ."""
    texts = text(column)
    return texts.set(texts.str.contains(MISSING), None)


def first(columns: Iterable[pl.Series | None]) -> pl.Series | None:
    """For each row, the value in the first column that has one."""
    merged = None
    for column in columns:
        if column is not None:
            merged = column if merged is None else merged.zip_with(merged.is_not_null(), column)
            if not merged.has_nulls():
                break
    return merged


def look_up(values: pl.Series, meanings: Mapping[str, object]) -> pl.Series:
    return values.replace_strict(meanings, default=None)


def unknown(values: pl.Series, meanings: Mapping[str, object]) -> pl.Series:
    return values.filter(~values.is_in(list(meanings)))


def families(column: pl.Series, named: bool, notes: list[str]) -> pl.Series | None:
    values = words(column, family_key)
    unrecognised = unknown(values, FAMILIES)
    if len(unrecognised) >= values.count() / 2 and len(unrecognised):
        reject_column(unrecognised, "a family (inference or grounding)", named, notes)
        return None
    note_unknown_values(unrecognised, "family", notes)
    return look_up(values, FAMILIES)


def note_unknown_values(unrecognised: pl.Series, field: str, notes: list[str]) -> None:
    if len(unrecognised):
        notes.append(
            f"{len(unrecognised):,} row(s) of {unrecognised.name!r} hold {_samples(unrecognised)}, "
            f"and were read as having no {field}."
        )


def reject_column(unrecognised: pl.Series, expected: str, named: bool, notes: list[str]) -> None:
    """Raise if the user named the column. If it was only auto-detected, add a note."""
    problem = f"{unrecognised.name!r} holds {_samples(unrecognised)}, which is not {expected}"
    if named:
        raise MisstepError(f"{problem}. Correct those values, or name another column.")
    notes.append(f"{problem}, so that column is only carried along.")


def _samples(values: pl.Series) -> str:
    return listed(values.unique().sort(), 3)
