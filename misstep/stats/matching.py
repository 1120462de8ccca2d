"""Which rows of two runs can be compared, and in what way."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from misstep.schema.errors import MisstepError
from misstep.schema.rows import Labelled
from misstep.stats.cases import case_rows, with_cases

RUNS = ("before", "after")
# paired: the same cases. rates: different cases, passes known. shares: only failures known.
Method = Literal["paired", "rates", "shares"]
ATTEMPT = pl.struct("epoch", "log", "model", "prompt")


@dataclass(frozen=True)
class Matched:
    """Both frames are `case_rows`, with `run` and `case`."""

    method: Method
    rows: pl.DataFrame  # those that are compared
    given: pl.DataFrame
    with_passes: tuple[str, ...]  # the runs that list what passed, and not only what failed


def match_runs(before: Labelled, after: Labelled, paired: bool | None) -> Matched:
    """Unless `paired` says otherwise, runs are paired if they share half of the smaller's cases."""
    sides = zip(RUNS, (before, after), strict=True)
    given = pl.concat(case_rows(rows).with_columns(run=pl.lit(run)) for run, rows in sides)
    given = with_cases(given, "run")
    for run in RUNS:
        if not given.filter(run=run)["failed"].count():
            raise MisstepError(
                f"No row of the {run} run was judged: each is a grader's error, or has neither a "
                "verdict nor an explanation. Run it again."
            )
    # A tool's log counts as listing passes even if every case failed.
    with_passes = tuple(
        r for r in RUNS if len(given.filter(pl.any_horizontal("faithful", "in_log"), run=r))
    )
    old, new = (set(given.filter(run=run)["case"]) for run in RUNS)
    if paired and not old & new:
        raise MisstepError(
            "The runs have no id in common, so they cannot be paired. "
            "Name the column that identifies a case with --id-column."
        )
    if paired is None:
        # Real case ids of failures have gaps. Gapless ones are row numbers, and cannot be paired.
        only_numbered = not with_passes and old != new and all(map(_are_row_numbers, (old, new)))
        paired = 2 * len(old & new) >= min(len(old), len(new)) and not only_numbered

    rows = given
    if with_passes == RUNS:
        rows = _same_attempts(rows) if paired else _whole_attempts(rows)
    elif paired:
        rows = _known_cases(rows, with_passes)
    rows = rows.drop_nulls("failed")
    if rows.is_empty() or (not paired and rows["run"].n_unique() < len(RUNS)):
        raise MisstepError(
            "No case is left to compare once those that a grader failed on are set aside. "
            "Run them again."
        )
    method: Method = "paired" if paired else "rates" if with_passes == RUNS else "shares"
    return Matched(method, rows, given, with_passes)


def _are_row_numbers(ids: set[str]) -> bool:
    numbers = pl.Series(list(ids)).cast(pl.Int64, strict=False).sort().to_list()
    return numbers in (list(range(len(ids))), list(range(1, len(ids) + 1)))


def _in_both(rows: pl.DataFrame, column: str) -> pl.Series:
    """For each row, whether both runs have a judged row with its value."""
    judged_in = pl.col("run").filter(pl.col("failed").is_not_null())
    in_both = judged_in.n_unique().over(column) == len(RUNS)
    return rows.select(in_both & pl.col(column).is_not_null()).to_series()


def _same_attempts(rows: pl.DataFrame) -> pl.DataFrame:
    """Keep equally many attempts at each case in both runs, by the same graders.

    Otherwise extra epochs or graders would find more failures, and a grader's error would look like
    a fix.
    """
    # Models and prompts that only one run has get a null key, so that they pair with each other.
    keys: dict[str, pl.Expr] = {
        f"{n}_key": pl.when(_in_both(rows, n)).then(n) for n in ("model", "prompt")
    }
    if _in_both(rows, "grader").any():
        keys["grader_key"] = pl.col("grader")
    check = ["case", *keys]
    is_judged = pl.col("failed").is_not_null()
    # A grader's error drops every row of that attempt with the same keys.
    is_whole = ~pl.col("unassigned_reason").eq("grader_error").any().over("run", *check, ATTEMPT)
    attempt = pl.col("attempt")
    made = (attempt.filter(pl.col("run") == run).max().fill_null(0).over(check) for run in RUNS)
    return (
        rows.with_columns(**keys)
        .filter(is_judged, is_whole)
        .with_columns(attempt=ATTEMPT.rank("dense").over("run", *check))
        .filter(attempt <= pl.min_horizontal(made))
        .select(rows.columns)
    )


def _whole_attempts(rows: pl.DataFrame) -> pl.DataFrame:
    """The attempts that were judged in full, by the graders that both runs have."""
    if (shared := _in_both(rows, "grader")).any():
        rows = rows.filter(shared)
    has_error = pl.col("unassigned_reason").eq("grader_error").any().over("run", "case", ATTEMPT)
    return rows.filter(~has_error)


def _known_cases(rows: pl.DataFrame, with_passes: tuple[str, ...]) -> pl.DataFrame:
    """The cases whose outcome is known in both runs.

    A case missing from a list of failures passed. One missing from a full list was not run.
    """
    for run in with_passes:
        rows = rows.filter((pl.col("run") == run).any().over("case"))
    unjudged = pl.col("failed").is_null().all().over("run", "case", "grader")
    unjudged |= pl.col("unassigned_reason").eq_missing("grader_error")
    rows = rows.with_columns(unjudged=unjudged)
    return rows.filter(~pl.col("unjudged").any().over("case", "grader")).drop("unjudged")
