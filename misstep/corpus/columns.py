"""Which column of a table holds each field."""

from collections.abc import Iterable

import polars as pl

from misstep.corpus.column_advice import SAMPLE_ROWS, explanation_advice
from misstep.corpus.tables import listed, name_key
from misstep.corpus.vocabulary import EXPLANATION_NAMES, NAMES, SCORE_NAMES
from misstep.schema.errors import MisstepError
from misstep.schema.rows import Columns

LABELS_FILE_COLUMNS = {"taxonomy_version", "family", "category"}


def header_keys(columns: Columns) -> frozenset[str]:
    """The name keys that an explanation column could have. They also identify a header row."""
    named = [name_key(columns.explanation)] if columns.explanation else []
    return frozenset(named).union(*EXPLANATION_NAMES)


def named_columns(table: pl.DataFrame, columns: Columns) -> dict[str, list[pl.Series]]:
    """The table's column for each field that the user named. An empty name means "none"."""
    named: dict[str, list[pl.Series]] = {}
    for field, name in columns.names().items():
        if not name:
            named[field] = []
        elif found := [table[name]] if name in table else _matches(table, [name_key(name)]):
            named[field] = [_only(found, field)]
    return named


def usual_columns(table: pl.DataFrame, field: str) -> list[pl.Series]:
    """The columns that have one of the field's usual names and some value, likeliest first."""
    if LABELS_FILE_COLUMNS.issubset(table.columns):
        table = table.drop("family")  # it is misstep's own prediction, not a given family
    return [column for column in _matches(table, NAMES[field]) if column.count()]


def score_columns(table: pl.DataFrame) -> list[pl.Series]:
    """The columns that are named like a score: `score`, `judge_score`, `rating`."""
    return [c for c in table if name_key(c.name).endswith(SCORE_NAMES) and not c.dtype.is_nested()]


def explanation_column(table: pl.DataFrame, notes: list[str]) -> pl.Series:
    groups = [found for names in EXPLANATION_NAMES if (found := _matches(table, names))]
    if not groups:
        raise MisstepError(
            f"no explanation column among {listed(table.columns, 30)}. {table_advice(table)}"
        )
    column = _only(groups[0], "explanation")
    if len(groups) > 1 or name_key(column.name) not in EXPLANATION_NAMES[0]:
        notes.append(f"read explanations from {column.name!r} (see --explanation-column).")
    return column


def table_advice(table: pl.DataFrame) -> str:
    return explanation_advice(
        table.gather_every(len(table) // SAMPLE_ROWS + 1).iter_rows(named=True)
    )


def _matches(table: pl.DataFrame, keys: Iterable[str]) -> list[pl.Series]:
    names = [(name_key(name), name) for name in table.columns]
    return [table[name] for wanted in keys for key, name in names if key == wanted]


def _only(found: list[pl.Series], field: str) -> pl.Series:
    if len(found) > 1:
        raise MisstepError(
            f"the {field} could be in any of {listed(column.name for column in found)}. "
            f"Choose with --{field}-column."
        )
    return found[0]
