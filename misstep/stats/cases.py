"""Which case each row is about, and whether it failed."""

import polars as pl

from misstep.corpus.columns import usual_columns
from misstep.corpus.values import text
from misstep.schema.rows import LOGGED_CASE, PROMPT, Labelled

NO_TEXT = ("empty", "placeholder")
# What is read from an evaluation tool's columns, where the input has them.
LOGGED = {name: name for name in ("grader", "epoch", "input", "output")}
LOGGED |= {"prompt": PROMPT, "log": "run"}


def case_rows(rows: Labelled) -> pl.DataFrame:
    """The rows, as a comparison reads them. `failed` is null where nothing was judged."""
    nothing = pl.repeat(None, len(rows.fields), dtype=pl.String, eager=True)
    reason, verdict = pl.col("unassigned_reason"), pl.col("faithful")
    failed = (
        pl.when(reason == "grader_error")
        .then(None)
        .when(verdict.is_not_null())
        .then(~verdict)
        .when(~reason.is_in(NO_TEXT).fill_null(False))
        .then(reason.ne_missing("no_error"))
    )
    return (
        rows.fields.select("dataset", "model", "faithful", "explanation", "step")
        .hstack(rows.labels.select("category", "confidence", "unassigned_reason"))
        .with_columns(
            **{
                name: text(rows.table.get_column(column, default=nothing))
                for name, column in LOGGED.items()
            },
            in_log=rows.fields["trace"].str.starts_with(LOGGED_CASE),
            id=_ids(rows),
            evidence=rows.labels["evidence"],
            failed=failed,
        )
    )


def with_cases(rows: pl.DataFrame, within: str) -> pl.DataFrame:
    """Add `case`: the id, prefixed by its dataset if ids repeat across datasets.

    `within` names the column for a row's run or batch. A row with no id is a case by itself.
    """
    named = rows.drop_nulls("id")
    ids_repeat = named.n_unique([within, "dataset", "id"]) > named.n_unique([within, "id"])
    parts = ["dataset", "id"] if ids_repeat else ["id"]
    alone = pl.format("({} row {})", within, pl.int_range(1, pl.len() + 1).over(within))
    name = pl.concat_str(parts, separator=" / ", ignore_nulls=True)
    return rows.with_columns(case=pl.when(pl.col("id").is_null()).then(alone).otherwise(name))


def _ids(rows: Labelled) -> pl.Series:
    """Where the steps of a trace have ids of their own, the trace is the case."""
    ids = rows.fields["id"]
    for traces in map(text, usual_columns(rows.table, "trace")):
        pairs = pl.DataFrame({"id": ids, "trace": traces}).drop_nulls()
        if pairs.is_empty() or pairs.n_unique() > pairs["trace"].n_unique():
            return traces.fill_null(ids)
    return ids
