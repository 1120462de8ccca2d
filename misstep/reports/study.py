"""The taxonomy and its rows, in the one shape that every part of the report reads."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from misstep.corpus.tables import as_text
from misstep.corpus.values import text as tidy
from misstep.reports.counts import cluster_ids
from misstep.reports.options import ALWAYS_COMPARED, column_named
from misstep.reports.words import NOT_GIVEN, OTHER, unit_of
from misstep.schema.rows import CASE, LOGGED_CASE, PROMPT, Labelled
from misstep.schema.taxonomy import Category, ReportOptions, Taxonomy

MOST_VALUES = 30  # of one compared column; the rarer ones are pooled
MOST_NUMBERS = 12  # a numeric column with more values is cut into quarters
TEXT_FIELDS = ("explanation", "step", "id")
COUNTED = ("category", "pattern", "second_category", "runner_up", "confidence", "text", "trace")
FAULTY_REASONS = ("no_diagnosis", "other_language", "fits_nothing")


@dataclass(frozen=True)
class Study:
    taxonomy: Taxonomy
    options: ReportOptions
    # FIELDS and LABELS, with `row`, `text`, the groupings, and the flags that `prepare` adds
    rows: pl.DataFrame
    categories: dict[str, Category]  # by id: root causes first, and the largest in these rows first
    groupings: dict[str, str]  # for each compared column's name, its column in `rows`
    unit: str  # what one row is: a "step", an "answer" or a "verdict"

    @cached_property
    def assigned(self) -> pl.DataFrame:
        """The rows that have a category. It is a copy, so it has only the columns to count by."""
        return self.rows.select(*COUNTED, *self.groupings.values()).drop_nulls("category")

    @property
    def names(self) -> dict[str, str]:
        return {id_: category.name for id_, category in self.categories.items()}

    @property
    def listable(self) -> int:
        """How many rows the page could list: all but the faithful steps."""
        return len(self.rows) - int(self.rows["faithful"].sum())

    @property
    def families_fit(self) -> bool:
        """False where most categories suit neither family, as faults of prose style do."""
        present = [self.categories[id_] for id_ in self.assigned["category"].unique()]
        return 2 * sum(category.weak_family_fit for category in present) <= len(present)


def is_carried_forward(category: Category) -> bool:
    """Such an error only repeats an earlier step's mistake, so it is not a root cause."""
    return category.catalogue_kind == "carried_forward"


def prepare(taxonomy: Taxonomy, labelled: Labelled, options: ReportOptions) -> Study:
    groups = {name: labelled.fields[name] for name in ALWAYS_COMPARED}
    exact = {name for total in options.totals for name in total.group}
    private = [] if options.texts else [labelled.fields[name] for name in TEXT_FIELDS]
    for name in dict.fromkeys([*options.by, *_compared_in_logs(labelled, options)]):
        column = column_named(labelled.table, name)
        # The column may be the very one that the model, or a text to leave out, was read from.
        known = [*private, *(() if name in exact else groups.values())]
        if column is not None and not any(map(tidy(column).equals, known)):
            groups[name] = column
    groups = {name: column for name, column in groups.items() if column.count()}
    groupings = {name: f"group_{place}" for place, name in enumerate(groups)}
    failed = pl.col("faithful").eq_missing(False)
    faulty = pl.col("category").is_not_null() | failed
    rows = (
        labelled.fields.drop("family")
        .hstack(labelled.labels)
        .with_row_index("row", 1)
        .with_columns(
            *cluster_ids(),
            *(_values(groups[name], name in exact).alias(groupings[name]) for name in groups),
            in_log=pl.col("trace").str.starts_with(LOGGED_CASE).fill_null(False),
            # The verdict fails the work and the reason praises it, so one of the two is wrong.
            disputed=failed & pl.col("unassigned_reason").eq_missing("no_error"),
            in_trace=pl.col("trace").is_not_null(),
            grader_failed=pl.col("unassigned_reason").eq_missing("grader_error"),
            faulty=faulty | pl.col("unassigned_reason").is_in(FAULTY_REASONS).fill_null(False),
        )
    )
    sizes = dict(rows["category"].value_counts().iter_rows())
    ranked = sorted(
        taxonomy.categories, key=lambda c: (is_carried_forward(c), -sizes.get(c.id, 0), c.id)
    )
    categories = {category.id: category for category in ranked}
    unit = unit_of(labelled.fields, labelled.table)
    return Study(taxonomy, options, rows, categories, groupings, unit)


def _compared_in_logs(labelled: Labelled, options: ReportOptions) -> list[str]:
    if not labelled.fields["trace"].str.starts_with(CASE).any():
        return []
    # A prompt that has no label goes by its own text.
    names = [PROMPT, "grader"] if options.texts else ["grader"]
    table = labelled.table
    return [name for name in names if name in table and table[name].drop_nulls().n_unique() > 1]


def _values(column: pl.Series, exact: bool) -> pl.Series:
    """The column as few enough groups to draw, in reading order. Totals need them `exact`."""
    order = None
    if column.dtype.is_numeric() and not exact and column.n_unique() > MOST_NUMBERS:
        column, order = _quarters(column.cast(pl.Float64).fill_nan(None))
    elif column.dtype.is_numeric() or column.dtype.is_temporal():
        order = as_text(column.unique().sort()).drop_nulls().to_list()
    text = tidy(column).fill_null(NOT_GIVEN).alias("value")
    sizes = text.value_counts().sort("count", "value", descending=[True, False])
    kept = set(sizes["value"] if exact else sizes["value"].head(MOST_VALUES))
    values = [value for value in order or sorted(kept) if value in kept]
    values = [*(value for value in values if value not in (OTHER, NOT_GIVEN)), OTHER, NOT_GIVEN]
    return text.cast(pl.Enum(values), strict=False).fill_null(OTHER)


def _quarters(numbers: pl.Series) -> tuple[pl.Series, list[str]]:
    edges = sorted({numbers.quantile(part, "lower") or 0.0 for part in (0.25, 0.5, 0.75)})
    bounds = list(dict.fromkeys(f"{edge:g}" for edge in edges))
    names = [f"up to {bound}" for bound in bounds] + [f"over {bounds[-1]}"]
    places = pl.select(pl.sum_horizontal(numbers > float(bound) for bound in bounds)).to_series()
    return pl.Series(names).gather(places.set(numbers.is_null(), None)), names
