"""Extract the standard fields (explanation, step, model and so on) from an input table."""

import polars as pl

from misstep.corpus import values
from misstep.corpus.columns import explanation_column, named_columns, usual_columns
from misstep.corpus.grader_errors import are_grader_errors
from misstep.corpus.limits import MAX_TEXT_CHARS
from misstep.corpus.nested import siblings
from misstep.corpus.positions import holds_numbers, step_numbers
from misstep.corpus.tools import fields as logged
from misstep.corpus.traces import Nesting
from misstep.corpus.traces.placing import place_in_traces
from misstep.corpus.verdicts import read_verdicts
from misstep.corpus.vocabulary import PLACEHOLDER, TRUTHS, VERDICTS
from misstep.schema.errors import MisstepError
from misstep.schema.rows import FIELDS, Columns


def read_fields(
    table: pl.DataFrame, columns: Columns, nesting: Nesting | None, notes: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """The FIELDS of each row, and the names of any score columns that lacked a threshold."""
    owners = nesting.owners if nesting else None
    named = named_columns(table, columns)
    if of_verdicts := logged.holds_verdicts(table):
        named = named_columns(table, logged.NAMES) | named
    explanation = (named.get("explanation") or [explanation_column(table, notes)])[0]
    _check_is_text(explanation)
    free = table.drop(explanation.name, *(c.name for found in named.values() for c in found))
    beside = siblings(free, explanation.name)

    def candidates(field: str) -> list[pl.Series]:
        # A model or an id next to a nested explanation may be the judge's, so it is not used.
        tables = [free] if field in ("id", "model", "dataset") else [beside, free]
        usual = (column for each in tables for column in usual_columns(each, field))
        return named[field] if field in named else list(usual)

    steps = [c for c in candidates("step") if "step" in named or not holds_numbers(c)]
    found = {
        "explanation": values.text(explanation),
        # GRACE files call the step `text` or `step_text`, and joined files use both.
        "step": values.first(map(values.text, steps)),
        **{f: values.first(map(values.text, candidates(f))) for f in ("id", "model", "dataset")},
        "family": values.first(
            values.families(c, "family" in named, notes) for c in candidates("family")
        ),
        "trace": values.first(map(values.text, usual_columns(table, "trace"))),
        "step_number": values.first(
            step_numbers(c, columns.first_step, owners, notes) for c in candidates("step_number")
        ),
        "answer_correct": values.first(
            values.look_up(values.words(c), TRUTHS | VERDICTS) for c in candidates("answer_correct")
        ),
    }
    fields = pl.select(pl.lit(found.get(f), dtype).alias(f) for f, dtype in FIELDS.items())
    _check_lengths(fields)
    fields = place_in_traces(fields, owners, table)
    judging = [c.name for f in ("faithful", "unfaithful", "score") for c in named.get(f, [])]
    faithful: pl.Series | None = None
    unused_scores: list[str] = []
    if of_verdicts and judging in ([], ["score"]) and columns.faithful != "":
        faithful, unused_scores = logged.verdicts(table, columns, notes)
    elif beside.width and not judging:
        faithful, unused = read_verdicts(beside, named, columns, fields, None, notes)
        unused_scores = [f"{explanation.name.rpartition('.')[0]}.{name}" for name in unused]
    if faithful is None and not unused_scores:
        faithful, unused_scores = read_verdicts(free, named, columns, fields, nesting, notes)
    # A harness still records a verdict when its grader fails. That verdict is discarded.
    failed = are_grader_errors(fields["explanation"])
    if of_verdicts:
        errors = values.text(table["error"])
        failed |= errors.is_not_null()
        fields = fields.with_columns(pl.col("explanation").fill_null(errors))
    fields = fields.with_columns(faithful=pl.when(~failed).then(pl.lit(faithful, pl.Boolean)))
    return fields.with_columns(left_out=_left_out(failed)), unused_scores


def _left_out(grader_failed: pl.Series) -> pl.Expr:
    return (
        pl.when(grader_failed)
        .then(pl.lit("grader_error"))
        .when("faithful")
        .then(pl.lit("faithful"))
        .when(pl.col("explanation").is_null())
        .then(pl.lit("empty"))
        .when(pl.col("explanation").str.contains(PLACEHOLDER))
        .then(pl.lit("placeholder"))
    )


def _check_is_text(column: pl.Series) -> None:
    textual = (pl.String, pl.Categorical, pl.Enum, pl.List(pl.String), pl.List(pl.Null))
    if column.dtype not in textual and values.text(column).count():
        raise MisstepError(
            f"{column.name!r} holds {column.dtype.base_type()} values, not text. "
            "Name a column of text with --explanation-column."
        )


def _check_lengths(fields: pl.DataFrame) -> None:
    for field in ("explanation", "step"):
        if len(rows := (fields[field].str.len_chars() > MAX_TEXT_CHARS).arg_true()):
            raise MisstepError(
                f"the {field} in row {rows[0] + 1} is over {MAX_TEXT_CHARS:,} characters long. "
                "Shorten or remove it."
            )
