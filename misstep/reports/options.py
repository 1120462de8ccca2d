"""What the user asked the report for."""

import polars as pl

from misstep.corpus.nested import column_at
from misstep.corpus.tables import listed, name_key
from misstep.schema.errors import MisstepError
from misstep.schema.taxonomy import ReportOptions

# Compared whenever the input has them, whatever it calls them.
ALWAYS_COMPARED = ("model", "dataset")


def overlaid(remembered: ReportOptions, given: ReportOptions | None) -> ReportOptions:
    """Only what was set is replaced, so that asking for a column never brings the texts back."""
    names = given.model_fields_set if given else ()
    return remembered.model_copy(update={name: getattr(given, name) for name in names})


def column_named(table: pl.DataFrame, name: str) -> pl.Series | None:
    """In any spelling, as for the other columns, unless two could be meant. Or a path."""
    alike = [name] if name in table else [c for c in table.columns if name_key(c) == name_key(name)]
    return table[alike[0]] if len(alike) == 1 else column_at(table, name)


def check_options(options: ReportOptions, table: pl.DataFrame) -> None:
    """Raise `MisstepError` if the options do not suit the input's columns."""
    comparable = [*ALWAYS_COMPARED, *options.by]
    for name in options.by:
        if column_named(table, name) is None and name not in ALWAYS_COMPARED:
            raise MisstepError(
                f"--by {name!r} is not among the input's columns: {listed(table.columns, 30)}."
            )
    groups = [tuple(sorted(total.group.items())) for total in options.totals]
    keys = {frozenset(total.group) for total in options.totals}
    if len(keys) > 1 or len(set(groups)) < len(groups):
        raise MisstepError("--totals must name each group once, and all by the same columns.")
    if unknown := sorted(set().union(*keys).difference(comparable)):
        raise MisstepError(
            f"--totals has the column {unknown[0]!r}, which the report does not compare. "
            "Call it `model` or `dataset`, name it with --by as well, or remove it."
        )
