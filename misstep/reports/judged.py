"""Which rows are all the steps that were checked, and so can be the denominator of a rate.

People often add a sample of sound steps to their errors, so faithful rows alone prove nothing.
"""

import polars as pl

from misstep.corpus.tables import listed
from misstep.reports.rates import Totals
from misstep.reports.study import Study
from misstep.reports.words import NOT_GIVEN

GROUP = ("dataset", "model")
MOST_MISSING = 0.05  # of a group's steps: a few lost rows barely move its rate


def judged_steps(study: Study, totals: Totals) -> tuple[pl.DataFrame, list[str]]:
    """The steps with a verdict, in each dataset and model that has them all. Then any notes."""
    if not study.rows["faithful"].any():
        return study.rows.clear(), []
    faithful = pl.col("faithful").fill_null(False)
    # A batch with no faithful step is an export of errors, whatever the other batches hold.
    in_log = pl.col("in_log")
    rows = study.rows.filter(in_log | faithful.any().over("batch"))
    rows = rows.filter(in_log | faithful.any().over(GROUP))
    groups = _evidence(rows, _beyond_rows(rows, totals))
    whole = rows.join(groups.filter("whole"), GROUP, "semi", nulls_equal=True)
    notes = []
    if len(partial := groups.filter(~pl.col("whole"))) and study.groupings and not totals.keys:
        names = (" / ".join(filter(None, group)) or NOT_GIVEN for group in partial[GROUP].rows())
        notes.append(
            f"No rate for {listed(names, 5)}: the faithful {study.unit}s may be only a sample. "
            f"Give the number of {study.unit}s checked with --totals."
        )
    # A log's graded scores with no threshold would add their errors, and no passes.
    has_verdict = ~in_log | pl.col("faithful").is_not_null()
    return whole.filter(faithful | pl.col("faulty"), has_verdict), notes


def _evidence(rows: pl.DataFrame, beyond: pl.Series) -> pl.DataFrame:
    """For each group, whether its rows look `whole`."""
    number = pl.col("step_number")
    traces = (
        rows.filter("in_trace", number.is_not_null())
        .group_by(*GROUP, "trace")
        .agg(present=number.n_unique(), first=number.min(), last=number.max())
        .group_by(GROUP)
        .agg(
            length=pl.col("present").mean(),
            present=pl.col("present").sum(),
            expected=(pl.col("last") - pl.col("first").min() + 1).sum(),
        )
    )
    groups = (
        rows.with_columns(beyond=beyond)
        .group_by(GROUP)
        .agg(
            pl.col("faithful").sum(), pl.col("beyond").any(), pl.col("in_log").all(), size=pl.len()
        )
        .join(traces, GROUP, "left", nulls_equal=True)
    )
    size, faithful = pl.col("size"), pl.col("faithful")
    has_gaps = (pl.col("present") < (1 - MOST_MISSING) * pl.col("expected")).fill_null(False)
    has_whole_traces = (pl.col("length") >= 2) & (pl.col("present") >= (1 - MOST_MISSING) * size)
    # Models that sat one test have as many rows each, however many of them passed.
    sat_one_test = (size.n_unique() == 1) & (faithful.n_unique() > 1)
    # A sample is taken to keep a file small, so it does not outnumber the errors.
    mostly_faithful = (faithful > size / 2).all()
    signs = has_whole_traces.fill_null(False) | (sat_one_test | mostly_faithful).over("dataset")
    return groups.with_columns(
        whole=(signs | pl.col("in_log")) & ~has_gaps & ~pl.col("beyond")
    ).sort(GROUP)


def _beyond_rows(rows: pl.DataFrame, totals: Totals) -> pl.Series:
    """For each row, whether the user's total for its group counts steps that the input lacks."""
    if not totals.keys:
        return pl.repeat(False, len(rows), eager=True)
    keyed = rows.select(pl.col(totals.keys).cast(pl.String))
    given = keyed.join(totals.groups, totals.keys, "left", maintain_order="left")
    lacks = pl.len().over(totals.keys) < (1 - MOST_MISSING) * pl.col("steps")
    return given.select(lacks.fill_null(False)).to_series()
