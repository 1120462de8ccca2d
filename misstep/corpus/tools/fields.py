"""What the columns of a table of verdicts mean, and what to tell the user about a log."""

import polars as pl

from misstep.corpus.tables import listed
from misstep.corpus.verdicts import thresholded
from misstep.schema.rows import VERDICT_KEY, Columns

COLUMNS = {*VERDICT_KEY, "passed", "score", "explanation", "error"}
NAMES = Columns(explanation="explanation", id="case", dataset="task")
TO_CRITIQUE = "`misstep critique` has an LLM write the reasons, from the same file."


def holds_verdicts(table: pl.DataFrame) -> bool:
    """True of a log's table, and of the labels that were written for one."""
    return COLUMNS.issubset(table.columns)


def verdicts(
    table: pl.DataFrame, columns: Columns, notes: list[str]
) -> tuple[pl.Series, list[str]]:
    """Whether each row passed, and ["score"] if some graded scores still need a threshold.

    Graders have different scales. So a threshold applies only to the graders with no verdict, or to
    all if every grader has one.
    """
    passed = table["passed"].cast(pl.String).str.to_lowercase() == "true"
    graded = passed.is_null() & table["score"].is_not_null()
    if columns.has_threshold:
        met = thresholded([table["score"]], columns, notes)
        return met.zip_with(graded, passed) if graded.any() else met, []
    if not graded.any() or columns.score == "":
        return passed, []
    notes.append(
        f"the scores of {_graders(table, graded)} are graded, so none of those rows passes. "
        "Give --pass-at-least or --pass-at-most."
    )
    return passed, ["score"]


def lacks_reasons(fields: pl.DataFrame) -> bool:
    judged = fields.filter(pl.col("left_out").ne_missing("grader_error"))
    return (judged["left_out"] == "empty").any() and not judged["explanation"].count()


def remarks(table: pl.DataFrame, fields: pl.DataFrame) -> list[str]:
    found = []
    silent = fields["left_out"].eq_missing("empty") & fields["faithful"].eq_missing(False)
    if silent.any():
        found.append(
            f"{silent.sum():,} failure(s) have no reason, from {_graders(table, silent)}. "
            f"{TO_CRITIQUE}"
        )
    if unanswered := (table["grader"].is_null() & table["error"].is_not_null()).sum():
        found.append(
            f"{unanswered:,} answer(s) ended in an error before any grader saw them, and are "
            "counted with the grader's failures (see the `error` column)."
        )
    return found


def _graders(table: pl.DataFrame, rows: pl.Series) -> str:
    return listed(table["grader"].filter(rows).drop_nulls().unique().sort(), 5) or "no named grader"
